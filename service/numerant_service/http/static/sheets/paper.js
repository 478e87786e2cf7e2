// A page's picture, turned upright, with cells outlined on it.

export function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {(one: number[], other: number[]) => number} */
export const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
const degreesOf = ([[x0, y0], [x1, y1]]) => (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;

/** The class that colours a cell, in the table and on the paper alike. */
export const lookOf = (cell) => `is-${cell.corrected ? (cell.detail ? "held" : "corrected") : cell.status}`;

function whole([width, height], upright, margin) {
  const turns = upright ? Math.round(degreesOf(upright) / 90) : 0;
  const extent = (turns % 2 ? [height, width] : [width, height]).map(
    (side) => side + 2 * margin * Math.max(width, height),
  );
  return { middle: [width / 2, height / 2], degrees: 90 * turns, extent };
}

function around(corners) {
  const [topLeft, topRight, bottomRight] = corners;
  const [width, height] = [distance(topLeft, topRight), distance(topRight, bottomRight)];
  const middle = [0, 1].map((axis) => (topLeft[axis] + bottomRight[axis]) / 2);
  return { middle, degrees: degreesOf(corners), extent: [width + 2 * Math.min(width / 3, height), 2.2 * height] };
}

/** The <image> stays from one render to the next, so that nothing flickers. What is drawn goes in `overlay`. */
function canvas(className) {
  const [image, overlay] = [shape("image", { preserveAspectRatio: "none" }), shape("g")];
  const turned = shape("g", {}, image, overlay);
  const element = shape("svg", { class: className, role: "img" }, turned);

  /** @type {(url: string, size: number[], view: {middle: number[], degrees: number, extent: number[]}) => void} */
  function frame(url, size, { middle: [x, y], degrees, extent: [width, height] }) {
    element.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    turned.setAttribute("transform", `rotate(${-degrees} ${x} ${y})`);
    if (!url) image.removeAttribute("href");
    else if (image.getAttribute("href") !== url) image.setAttribute("href", url);
    image.setAttribute("width", size[0]);
    image.setAttribute("height", size[1]);
  }

  /** In the page's own pixels. */
  function pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(turned.getScreenCTM().inverse());
    return [x, y];
  }

  return { element, overlay, frame, pointOf };
}

export const outline = (corners, className, ...children) =>
  shape("polygon", { points: corners.join(" "), class: className }, ...children);

/** `upright` is the corners of anything that stands as the writing does. `margin` is a share of the longer side. */
export function wholePage() {
  const { frame, ...parts } = canvas("paper");
  parts.element.ariaLabel = "The page";
  return { ...parts, render: (url, size, upright, margin = 0) => frame(url, size, whole(size, upright, margin)) };
}

/** A cell and what is around it. */
export function closeUp() {
  const { element, overlay, frame } = canvas("paper close");

  function render(url, cell) {
    element.ariaLabel = `${cell.label}, as it is written`;
    frame(url, cell.page_size, around(cell.corners));
    overlay.replaceChildren(outline(cell.corners, "selected"));
  }

  return { element, render };
}
