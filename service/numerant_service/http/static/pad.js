/** A canvas to draw on with a mouse, a finger or a pen, which can also show a chosen image. */
export class Pad {
  #last = null; // where the pen is, while it is down
  #file = null;

  constructor(canvas, onChange) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    canvas.onpointerdown = (event) => {
      if (this.#file) this.clear();
      canvas.setPointerCapture(event.pointerId);
      this.#last = this.#position(event);
      canvas.onpointermove(event);
    };
    canvas.onpointermove = (event) => {
      if (!this.#last) return;
      this.context.beginPath();
      this.context.moveTo(...this.#last);
      this.#last = this.#position(event);
      this.context.lineTo(...this.#last);
      this.context.stroke();
      onChange();
    };
    canvas.onpointerup = canvas.onpointercancel = () => (this.#last = null);
  }

  clear(width = this.canvas.width, height = this.canvas.height, pen = this.context.lineWidth) {
    Object.assign(this.canvas, { width, height });
    Object.assign(this.context, { lineWidth: pen, lineCap: "round", lineJoin: "round", strokeStyle: "#1b2440" });
    this.#file = null;
    this.placement = { scale: 1, x: 0, y: 0 }; // of the image's own pixels on the canvas
  }

  async show(file) {
    this.clear();
    this.#file = file;
    const { width, height } = this.canvas;
    // The service reads formats that a browser may not, such as HEIC; those get a name in place of a preview.
    const image = await createImageBitmap(file).catch(() => null);
    if (!image) {
      Object.assign(this.context, { font: "20px system-ui", textAlign: "center", fillStyle: "#6f7582" });
      this.context.fillText(file.name, width / 2, height / 2, width - 20);
      this.placement = null;
      return;
    }
    const scale = Math.min(width / image.width, height / image.height);
    const [x, y] = [(width - scale * image.width) / 2, (height - scale * image.height) / 2];
    this.context.drawImage(image, x, y, scale * image.width, scale * image.height);
    this.placement = { scale, x, y };
  }

  /** The chosen file as it is, or the drawing as a PNG. */
  async image() {
    return this.#file ?? new Promise((resolve) => this.canvas.toBlob(resolve));
  }

  #position(event) {
    const zoom = this.canvas.width / this.canvas.clientWidth;
    return [event.offsetX * zoom, event.offsetY * zoom];
  }
}
