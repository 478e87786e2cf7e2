// A page's picture, turned upright, with cells outlined on it.

import { titleOf } from "./cells.js";

function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const degreesOf = ({ corners: [[x0, y0], [x1, y1]] }) => (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

function whole([width, height], cell) {
  const turns = cell ? Math.round(degreesOf(cell) / 90) : 0;
  return { middle: [width / 2, height / 2], degrees: 90 * turns, extent: turns % 2 ? [height, width] : [width, height] };
}

function around(cell) {
  const [topLeft, topRight, bottomRight] = cell.corners;
  const [width, height] = [distance(topLeft, topRight), distance(topRight, bottomRight)];
  const middle = [0, 1].map((axis) => (topLeft[axis] + bottomRight[axis]) / 2);
  return { middle, degrees: degreesOf(cell), extent: [width + 2 * Math.min(width / 3, height), 2.4 * height] };
}

/** With `close`, it shows the selected cell and what is around it. The <image> stays, so that nothing flickers. */
export function paper({ close = false, onSelect } = {}) {
  const [image, outlines] = [shape("image", { preserveAspectRatio: "none" }), shape("g")];
  const turned = shape("g", {}, image, outlines);
  const element = shape("svg", { class: close ? "paper close" : "paper", role: "img" }, turned);

  function render({ url, size, cells, selected }) {
    const { middle: [x, y], degrees, extent: [width, height] } = close ? around(selected) : whole(size, cells[0]);
    element.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    element.ariaLabel = close ? `${titleOf(selected)}, as it is written` : "The page";
    turned.setAttribute("transform", `rotate(${-degrees} ${x} ${y})`);
    if (!url) image.removeAttribute("href");
    else if (image.getAttribute("href") !== url) image.setAttribute("href", url);
    image.setAttribute("width", size[0]);
    image.setAttribute("height", size[1]);
    const outline = (cell) => {
      const kind = `is-${cell.status} ${cell.id === selected?.id ? "selected" : ""}`;
      const polygon = shape("polygon", { points: cell.corners.join(" "), class: kind }, shape("title", {}, titleOf(cell)));
      if (onSelect) polygon.onclick = () => onSelect(cell);
      return polygon;
    };
    outlines.replaceChildren(...cells.map(outline));
  }

  return { element, render };
}
