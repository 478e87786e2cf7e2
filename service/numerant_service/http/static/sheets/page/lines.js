// Adding, moving and removing the lines of a page's tables, where the finder was wrong.

import { count, el, note } from "../../dom.js";
import { shape } from "../paper.js";
import { button, checkbox, clamp, div, labelled, ticked } from "../widgets.js";
import { cornerEditor, MARGIN, startingCorners } from "./corners.js";
import { added, evenGrid, lineAt, linesOf, moved, nearestTable, placeOf, removed } from "./grids.js";

const NUDGE = 0.05; // of a cell
const NUDGES = { ArrowUp: -NUDGE, ArrowLeft: -NUDGE, ArrowDown: NUDGE, ArrowRight: NUDGE };
const MOST_LINES = 200; // each way, in a new table

const drawn = (line, className, more = {}) => shape("polyline", { points: line.join(" "), class: className, ...more });

export function lineEditor(view, { place, cancel }) {
  const { placing, page } = view.state;
  const found = page?.tables.map(({ grid }) => grid) ?? [];
  const history = [];
  let grids = found;
  let picked = null; // {table, axis, at}
  let adding = null; // the axis of the line that a click adds
  let pointer = null;
  let dragFrom = null; // the grids as they were when a drag began
  let newTable = null;

  function change(next, keeps = false) {
    history.push(grids);
    grids = next;
    if (!keeps) picked = null;
    view.update();
  }

  const withPicked = (from, edit) => from.with(picked.table, edit(from[picked.table], picked.axis, picked.at));
  const canRemove = () => Boolean(picked) && linesOf(grids[picked.table], picked.axis).length > 2;
  const removeLine = () => canRemove() && change(withPicked(grids, removed));

  function undo() {
    [grids, picked] = [history.pop() ?? grids, null];
    view.update();
  }

  function toggleAdding(axis) {
    [adding, picked] = [adding === axis ? null : axis, null];
    view.update();
  }

  function beginTable() {
    [newTable, adding, picked] = [
      cornerEditor(placing.size, startingCorners(placing.size), () => view.update()),
      null,
      null,
    ];
    turning.replaceChildren(newTable.turning);
    view.update();
  }

  function endTable(isKept) {
    const grid = evenlyRuled();
    newTable = null;
    if (isKept) change([...grids, grid]);
    else if (grids.length) view.update();
    else cancel();
  }

  const counter = (value) =>
    el("input", { type: "number", min: 1, max: MOST_LINES, value, oninput: () => view.update() });
  const [rows, columns, turning] = [counter(10), counter(4), el("span")];
  const counted = (input) => clamp(Math.floor(Number(input.value)), 1, MOST_LINES);
  const evenlyRuled = () => evenGrid(newTable.corners(), counted(rows), counted(columns));
  const tablePanel = div(
    "choices",
    el("h2", {}, "Add a table"),
    note("Drag 1 to the table’s top left corner, and the others to theirs. You can move each line afterwards."),
    div("pairs", labelled("Rows", rows), labelled("Columns", columns)),
    div(
      "row",
      button("Add it", () => endTable(true), { className: "primary" }),
      turning,
      button("Cancel", () => endTable(false)),
    ),
  );

  const adders = ["Add a row line", "Add a column line"].map((text, axis) => button(text, () => toggleAdding(axis)));
  const [lineRemover, undoer, hint, alike] = [
    button("Remove the line", removeLine),
    button("Undo", undo),
    note(""),
    checkbox(),
  ];
  const tableRemover = button("Remove its table", () => change(grids.toSpliced(picked.table, 1)));
  const likePages = ticked(alike, `Do the same on ${count(placing.like_pages, "like page")}`);
  const apply = button("Read it so", () => place({ grids, like_pages: alike.checked && !likePages.hidden }), {
    className: "primary writes",
  });
  const linePanel = div(
    "choices",
    el("h2", {}, "Fix the lines"),
    hint,
    div("pairs", ...adders, lineRemover, tableRemover, button("Add a table", beginTable), undoer),
    likePages,
    div("row", apply, button("Cancel", cancel)),
  );

  /** It also brings the panel up to date. */
  function shapes() {
    [tablePanel.hidden, linePanel.hidden] = [!newTable, Boolean(newTable)];
    for (const [axis, each] of adders.entries()) each.ariaPressed = String(adding === axis);
    lineRemover.disabled = !canRemove();
    tableRemover.disabled = !picked || grids.length < 2;
    undoer.disabled = !history.length;
    apply.disabled = grids === found;
    likePages.hidden = !placing.like_pages || grids.length !== found.length;
    hint.textContent =
      adding === null ? "Drag a line to move it, or pick it to remove it." : "Now press where the line belongs.";

    const own = grids.flatMap((grid, table) =>
      [0, 1].flatMap((axis) =>
        linesOf(grid, axis).flatMap((line, at) => {
          const isPicked = picked?.table === table && picked.axis === axis && picked.at === at;
          const grip = adding === null && !newTable && drawn(line, "grip", { "data-line": [table, axis, at] });
          return [drawn(line, isPicked ? "line selected" : "line"), grip];
        }),
      ),
    );
    if (newTable)
      own.push(
        ...[0, 1].flatMap((axis) => linesOf(evenlyRuled(), axis).map((line) => drawn(line, "line"))),
        ...newTable.shapes(),
      );
    if (adding !== null && pointer) {
      const lines = linesOf(grids[nearestTable(grids, pointer)], adding);
      own.push(drawn(lineAt(lines, placeOf(lines, pointer)), "line selected"));
    }
    return own.filter(Boolean);
  }

  function down(point, target) {
    if (newTable) return newTable.down(point, target);
    if (adding !== null) {
      const [table, axis] = [nearestTable(grids, point), adding];
      adding = null;
      return change(grids.with(table, added(grids[table], axis, placeOf(linesOf(grids[table], axis), point))));
    }
    const [table, axis, at] = target.dataset.line?.split(",").map(Number) ?? [];
    picked = table === undefined ? null : { table, axis, at };
    dragFrom = picked && grids;
    view.update();
  }

  function move(point) {
    if (newTable) return newTable.move(point);
    pointer = point;
    if (dragFrom && picked) {
      if (grids === dragFrom) history.push(grids);
      grids = withPicked(dragFrom, (grid, axis, at) => moved(grid, axis, at, placeOf(linesOf(grid, axis), point)));
    }
    if (dragFrom || adding !== null) view.update();
  }

  function up() {
    newTable?.up();
    dragFrom = null;
  }

  function key(event) {
    if (!picked || event.target.matches("input[type=number]")) return;
    if (NUDGES[event.key])
      change(
        withPicked(grids, (grid, axis, at) => moved(grid, axis, at, at + NUDGES[event.key])),
        true,
      );
    else if (event.key === "Delete" || event.key === "Backspace") removeLine();
    else return;
    event.preventDefault();
  }

  if (!grids.length) beginTable();
  return { panel: [linePanel, tablePanel], shapes, down, move, up, key, margin: MARGIN };
}
