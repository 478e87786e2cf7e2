// A form's fields as boxes over its sheet, which are drawn, moved and resized by pointer or keyboard.

import { el } from "../dom.js";
import { div } from "./widgets.js";

const SMALLEST = 0.008; // of the sheet's width
const STEP = 0.004;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.round(Math.min(Math.max(value, low), high));

export function fieldBoxes({ onSelect, onChange, onDraw, onDelete }) {
  const image = el("img", { alt: "The sheet", draggable: false });
  const [layer, sketch] = [div(""), el("div", { className: "field-box selected", hidden: true })];
  const element = div("sheet", image, layer, sketch);
  let boxes = new Map();
  let size = null;
  let drag = null;

  const least = () => Math.max(4, SMALLEST * size.width);

  function moved([left, top, right, bottom], dx, dy, resizing) {
    if (resizing) {
      return [left, top, clamp(right + dx, left + least(), size.width), clamp(bottom + dy, top + least(), size.height)];
    }
    [dx, dy] = [clamp(dx, -left, size.width - right), clamp(dy, -top, size.height - bottom)];
    return [left + dx, top + dy, right + dx, bottom + dy];
  }

  function place(box, [left, top, right, bottom]) {
    const [x, y] = [size.width, size.height].map((whole) => (part) => `${(100 * part) / whole}%`);
    Object.assign(box.style, { left: x(left), top: y(top), width: x(right - left), height: y(bottom - top) });
  }

  function pointOf(event) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [(event.clientX - left) / width, (event.clientY - top) / height];
    return [clamp(x * size.width, 0, size.width), clamp(y * size.height, 0, size.height)];
  }

  element.onpointerdown = (event) => {
    if (!event.isPrimary || event.button || !size) return;
    const [field] = [...boxes].find(([, box]) => box.contains(event.target)) ?? [];
    drag = { field, box: field?.box, from: pointOf(event), resizing: event.target.matches(".handle") };
    element.setPointerCapture(event.pointerId);
    onSelect(field ?? null);
  };
  element.onpointermove = (event) => {
    if (!drag || !event.isPrimary) return;
    const [[x0, y0], [x, y]] = [drag.from, pointOf(event)];
    if (drag.field) return onChange(drag.field, moved(drag.box, x - x0, y - y0, drag.resizing));
    drag.box = [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
    sketch.hidden = false;
    place(sketch, drag.box);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (!drag || !event.isPrimary) return;
    const { field, box } = drag;
    [drag, sketch.hidden] = [null, true];
    if (event.type === "pointerup" && !field && box && Math.min(box[2] - box[0], box[3] - box[1]) >= least()) onDraw(box);
  };

  function boxFor(field) {
    const box = el("button", { type: "button", className: "field-box" }, el("span"), el("i", { className: "handle" }));
    box.onfocus = () => onSelect(field);
    box.onkeydown = (event) => {
      const step = ARROWS[event.key]?.map((each) => each * STEP * size.width);
      if (step) onChange(field, moved(field.box, ...step, event.shiftKey));
      else if (["Delete", "Backspace"].includes(event.key)) onDelete(field);
      else return;
      event.preventDefault();
    };
    return box;
  }

  function render({ url, page, fields, selected }) {
    size = page;
    element.style.aspectRatio = `${size.width} / ${size.height}`;
    image.hidden = !url;
    if (url && image.src !== url) image.src = url;
    if (fields.length !== boxes.size || !fields.every((field) => boxes.has(field))) {
      boxes = new Map(fields.map((field) => [field, boxes.get(field) ?? boxFor(field)]));
      layer.replaceChildren(...boxes.values());
    }
    for (const [field, box] of boxes) {
      box.firstChild.textContent = field.name;
      box.classList.toggle("selected", field === selected);
      place(box, field.box);
    }
  }

  return { element, render };
}
