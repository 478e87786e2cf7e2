// Placing a page that its form did not match, by the corners of the sheet.

import { el, note } from "../../dom.js";
import { outline } from "../paper.js";
import { button, div, labelled } from "../widgets.js";
import { cornerEditor, MARGIN, startingCorners } from "./corners.js";
import { projection } from "./grids.js";

export function formPageChoice({ placing, page }) {
  const options = placing.form_sizes.map(
    (_, at) => new Option(`Page ${at + 1}`, String(at + 1), false, at + 1 === page?.form_page),
  );
  const select = el("select", {}, ...options);
  return { select, element: options.length > 1 && labelled("Which page of the form is it?", select) };
}

/** The form's fields follow the corners, so that the person sees when they sit on the writing. */
export function formCorners(view, { place, cancel }) {
  const { placing, fields } = view.state;
  const editor = cornerEditor(placing.size, placing.corners ?? startingCorners(placing.size), () => view.update());
  const which = formPageChoice(view.state);
  which.select.onchange = () => view.update();
  const apply = () => place({ corners: editor.corners(), form_page: Number(which.select.value) });

  function shapes() {
    const [number, project] = [Number(which.select.value), projection(editor.corners())];
    const [width, height] = placing.form_sizes[number - 1];
    const boxOf = ({ box: [left, top, right, bottom] }) =>
      [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ].map(([x, y]) => project([x / width, y / height]));
    return [
      ...fields.filter(({ page = 1 }) => page === number).map((field) => outline(boxOf(field), "is-uncertain")),
      ...editor.shapes(),
    ];
  }

  const panel = [
    el("h2", {}, "Place it by its corners"),
    note("Drag 1 to the sheet’s top left corner, and the others to theirs, until the boxes sit on the writing."),
    which.element,
    div("row", button("Read it so", apply, { className: "primary writes" }), editor.turning, button("Cancel", cancel)),
  ];
  return { ...editor, shapes, panel, margin: MARGIN };
}
