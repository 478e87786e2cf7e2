// A form's fields as boxes over its sheet, which are picked, drawn, moved and resized by pointer or keyboard.

import { el } from "../../dom.js";
import { clamp, div } from "../widgets.js";
import { pageOf } from "./draft.js";

// Of the sheet's width.
const SMALLEST = 0.008;
const STEP = 0.004;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const holdsMiddle = ([left, top, right, bottom], { box }) => {
  const [x, y] = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
  return left <= x && x <= right && top <= y && y <= bottom;
};

/**
 * @param {object} handlers
 * @param {(selected: number[], suggestions?: any[]) => void} handlers.onSelect
 * @param {(boxes: Map<number, number[]>, gesture: any) => void} handlers.onMove
 * @param {(box: number[]) => void} handlers.onDraw
 * @param {() => void} handlers.onDelete
 */
export function fieldBoxes({ onSelect, onMove, onDraw, onDelete }) {
  const image = el("img", { alt: "The sheet", draggable: false });
  const [faint, layer, sketch] = [div(""), div(""), el("div", { className: "field-box selected", hidden: true })];
  const element = el(
    "div",
    { className: "sheet", tabIndex: 0, aria: "The form’s fields" },
    image,
    faint,
    layer,
    sketch,
  );
  let shown = null; // what was last rendered
  let drag = null;

  const least = () => Math.max(4, SMALLEST * shown.size.width);
  const isHere = (field) => pageOf(field) === shown.page;
  const boxesOf = (selected) =>
    new Map(selected.filter((at) => isHere(shown.draft.members[at])).map((at) => [at, shown.draft.members[at].box]));

  function moved(boxes, dx, dy, isResizing) {
    const [{ width, height }, all] = [shown.size, [...boxes.values()]];
    const side = (at, most) => most(...all.map((box) => box[at]));
    const x = clamp(dx, -side(0, Math.min), width - side(2, Math.max));
    const y = clamp(dy, -side(1, Math.min), height - side(3, Math.max));
    const each = ([left, top, right, bottom]) =>
      isResizing
        ? [left, top, clamp(right + dx, left + least(), width), clamp(bottom + dy, top + least(), height)]
        : [left + x, top + y, right + x, bottom + y];
    return new Map([...boxes].map(([at, box]) => [at, each(box).map(Math.round)]));
  }

  function place(box, [left, top, right, bottom]) {
    const [x, y] = [shown.size.width, shown.size.height].map((whole) => (part) => `${(100 * part) / whole}%`);
    Object.assign(box.style, { left: x(left), top: y(top), width: x(right - left), height: y(bottom - top) });
    return box;
  }

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return [
      clamp((clientX - left) / width, 0, 1) * shown.size.width,
      clamp((clientY - top) / height, 0, 1) * shown.size.height,
    ].map(Math.round);
  }

  element.onpointerdown = (event) => {
    if (!event.isPrimary || event.button) return;
    const target = /** @type {HTMLElement} */ (event.target);
    const { field, suggestion } = /** @type {HTMLElement} */ (target.closest(".field-box"))?.dataset ?? {};
    const [at, adds] = [field && Number(field), event.shiftKey || event.ctrlKey || event.metaKey];
    element.focus({ preventScroll: true }); // so that a name which is being typed goes to its own field
    drag = { at, suggestion, adds, from: pointOf(event), isResizing: target.matches(".handle"), hasMoved: false };
    element.setPointerCapture(event.pointerId);
    if (at === undefined || adds) return;
    if (!shown.selected.includes(at)) onSelect([at]);
    drag.boxes = boxesOf(shown.selected);
  };
  element.onpointermove = (event) => {
    if (!drag || !event.isPrimary) return;
    const [[x0, y0], [x, y]] = [drag.from, pointOf(event)];
    drag.hasMoved ||= Math.hypot(x - x0, y - y0) > least() / 2;
    if (!drag.hasMoved) return;
    if (drag.boxes) return onMove(moved(drag.boxes, x - x0, y - y0, drag.isResizing), drag);
    drag.box = [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
    place(sketch, drag.box).hidden = false;
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (!drag || !event.isPrimary) return;
    const ended = drag;
    [drag, sketch.hidden] = [null, true];
    if (event.type !== "pointerup") return;
    if (ended.box) enclose(ended);
    else if (!ended.hasMoved) press(ended);
  };

  function press({ at, suggestion, adds }) {
    const kept = adds ? shown.selected : [];
    if (suggestion !== undefined) onSelect(kept, [shown.draft.suggested[Number(suggestion)]]);
    else if (at === undefined) onSelect(kept);
    else onSelect(kept.includes(at) ? kept.filter((each) => each !== at) : [...kept, at]);
  }

  /** A frame around several fields or suggestions picks them. Any other is a new field. */
  function enclose({ box, adds }) {
    const isInside = (field) => isHere(field) && holdsMiddle(box, field);
    const inside = [...shown.draft.members.keys()].filter((at) => isInside(shown.draft.members[at]));
    const suggestions = shown.draft.suggested.filter(isInside);
    if (adds || inside.length + suggestions.length > 1)
      onSelect([...new Set([...(adds ? shown.selected : []), ...inside])], suggestions);
    else if (Math.min(box[2] - box[0], box[3] - box[1]) >= least()) onDraw(box);
  }

  element.onkeydown = (event) => {
    const [dx, dy] = ARROWS[event.key]?.map((each) => each * STEP * shown.size.width) ?? [];
    if (event.key === "a" && (event.ctrlKey || event.metaKey))
      onSelect([...boxesOf([...shown.draft.members.keys()]).keys()]);
    else if (!shown.selected.length) return;
    else if (ARROWS[event.key]) onMove(moved(boxesOf(shown.selected), dx, dy, event.shiftKey), "keys");
    else if (event.key === "Delete" || event.key === "Backspace") onDelete();
    else return;
    event.preventDefault();
  };

  function render(next) {
    const [before, { url, size, draft, selected, page }] = [shown, next];
    shown = next;
    element.style.aspectRatio = `${size.width} / ${size.height}`;
    image.hidden = !url;
    if (url && image.src !== url) image.src = url;
    if (before?.draft.suggested !== draft.suggested || before.page !== page) {
      faint.replaceChildren(
        ...draft.suggested.flatMap((field, at) => {
          const box = el("div", { className: "field-box suggested", title: "Press to make it a field" });
          box.dataset.suggestion = at;
          return isHere(field) ? [place(box, field.box)] : [];
        }),
      );
    }
    // Boxes are used again, since a touch ends when the element under it is replaced.
    while (layer.childElementCount > draft.members.length) layer.lastChild.remove();
    while (layer.childElementCount < draft.members.length)
      layer.append(div("field-box", el("span"), el("i", { className: "handle" })));
    for (const [at, field] of draft.members.entries()) {
      const box = place(layer.children[at], field.box);
      box.dataset.field = at;
      box.hidden = !isHere(field);
      box.firstChild.textContent = field.name;
      box.classList.toggle("selected", selected.includes(at));
    }
  }

  return { element, render };
}
