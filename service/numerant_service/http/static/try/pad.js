const PEN_WIDTHS = { digit: 17, number: 11 };

/** Report strokes of a mouse, a finger or a pen, in the canvas's own pixels. One pointer writes at a time. */
export function listen(canvas, { mayDraw, onStart, onMove, onEnd }) {
  let writer = null;
  const position = (event) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((offset) => (offset * canvas.width) / width);
  };
  canvas.onpointerdown = (event) => {
    if (writer !== null || event.button !== 0 || !mayDraw()) return;
    writer = event.pointerId;
    canvas.setPointerCapture(writer);
    onStart(position(event));
  };
  canvas.onpointermove = (event) => event.pointerId === writer && onMove(position(event));
  canvas.onpointerup =
    canvas.onpointercancel =
    canvas.onlostpointercapture =
      (event) => {
        if (event.pointerId !== writer) return;
        writer = null;
        onEnd();
      };
}

/** A copy that fits the canvas, and where its pixels land. Null for formats that only the service reads, such as HEIC. */
export async function previewOf(file, { width, height }) {
  const image = await createImageBitmap(file).catch(() => null);
  if (!image) return null;
  const scale = Math.min(width / image.width, height / image.height);
  const [x, y] = [(width - scale * image.width) / 2, (height - scale * image.height) / 2];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, x, y, scale * image.width, scale * image.height);
  image.close();
  return { canvas, scale, x, y };
}

export function drawPad(canvas, { strokes, preview, mode }) {
  const context = cleared(canvas);
  if (preview) context.drawImage(preview.canvas, 0, 0);
  const pen = PEN_WIDTHS[mode];
  Object.assign(context, {
    lineWidth: pen,
    lineCap: "round",
    lineJoin: "round",
    strokeStyle: "#1b2440",
    fillStyle: "#1b2440",
  });
  for (const points of strokes) {
    const [[x, y]] = points;
    context.beginPath();
    // A tap is a decimal point. It is a little wider than the pen, so that it is not taken for a speck.
    if (points.every((point) => Math.hypot(point[0] - x, point[1] - y) < pen / 2)) {
      context.arc(x, y, 0.8 * pen, 0, 2 * Math.PI);
      context.fill();
    } else {
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  }
}

/** Outline the digits that were found, on a canvas of its own so that the boxes are never sent as ink. */
export function drawBoxes(canvas, digits, { scale, x, y }) {
  const context = Object.assign(cleared(canvas), { strokeStyle: "#2f5bea99", lineWidth: 2 });
  for (const {
    box: [left, top, right, bottom],
  } of digits) {
    context.strokeRect(x + scale * left, y + scale * top, scale * (right - left), scale * (bottom - top));
  }
}

function cleared(canvas) {
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  return context;
}
