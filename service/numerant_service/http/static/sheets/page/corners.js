// Four corners that are dragged onto a sheet or a table. They go clockwise from its top left.

import { outline, shape } from "../paper.js";
import { button, clamp } from "../widgets.js";

export const MARGIN = 0.04; // of the page's longer side: room for a corner or a line that the picture cut off
const HANDLE = 0.018; // its radius, likewise
const NAMES = ["top left", "top right", "bottom right", "bottom left"];

export function startingCorners([width, height]) {
  return [
    [0.1, 0.1],
    [0.9, 0.1],
    [0.9, 0.9],
    [0.1, 0.9],
  ].map(([x, y]) => [x * width, y * height]);
}

export function cornerEditor(size, start, onChange) {
  const longer = Math.max(...size);
  let [corners, dragged] = [start, null];

  function turn() {
    corners = [...corners.slice(1), corners[0]];
    onChange();
  }

  function handle([x, y], at) {
    const circle = shape(
      "circle",
      { cx: x, cy: y, r: HANDLE * longer, "data-corner": at },
      shape("title", {}, `The ${NAMES[at]} corner`),
    );
    const number = shape("text", { x, y }, at + 1);
    number.style.fontSize = `${1.2 * HANDLE * longer}px`;
    return shape("g", { class: "corner" }, circle, number);
  }

  return {
    corners: () => corners,
    turning: button("Turn", turn, { title: "For a page that lies on its side or upside down" }),
    shapes: () => [outline(corners, "selected"), ...corners.map(handle)],
    down(_point, target) {
      dragged = target.dataset.corner ?? null;
    },
    move(point) {
      if (dragged === null) return;
      corners = corners.with(
        Number(dragged),
        point.map((at, axis) => clamp(at, -MARGIN * longer, size[axis] + MARGIN * longer)),
      );
      onChange();
    },
    up() {
      dragged = null;
    },
  };
}
