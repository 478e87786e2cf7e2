// A joined table, worked as a spreadsheet is: arrows move, and typing corrects the selected cell.

import { count, el, note, paint } from "../../dom.js";
import { membersOf } from "../definitions.js";
import { lookOf } from "../paper.js";
import { summaryOf } from "../rules.js";
import { button, div, fill, linkTo, sourceOf } from "../widgets.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** It shows `table`, `rows`, `open` and `selected` of the view's state. */
export function joinedTable(view, stack, { typed, editor, onColumn, onEscape }) {
  const { state } = view;
  const [head, body] = [el("tr"), el("tbody")];
  const element = div("tables", el("table", { role: "grid" }, el("thead", {}, head), body));
  /** @type {Map<string, {cell: any, box: HTMLElement, row: number, column: number, drawn?: string}>} */
  let places = new Map();
  let drawnRows;
  let isTouch = false;
  let isLinkedTo = Boolean(state.selected);

  const idOf = ({ target }) => target.closest("[data-cell]")?.dataset.cell;
  body.addEventListener(
    "focusin",
    (event) => idOf(event) && idOf(event) !== state.selected && view.update({ selected: idOf(event) }),
  );
  body.addEventListener("dblclick", (event) => idOf(event) && editor.edit());
  body.addEventListener("pointerdown", (event) => {
    isTouch = event.pointerType === "touch";
  });
  // Not on the click, which is lost if the editor opens over the cell.
  body.addEventListener("mousedown", (event) => {
    if (!idOf(event)) return;
    view.update({ selected: idOf(event) });
    addEventListener("mouseup", reveal, { once: true });
    if (!isTouch) return;
    event.preventDefault();
    editor.edit();
  });
  body.addEventListener("keydown", (event) => {
    if (!idOf(event) || (event.ctrlKey && !event.altKey) || event.metaKey) return;
    if (event.key !== "Escape" && event.key !== "Tab") view.update({ selected: idOf(event) });
    if (event.key.length === 1) return editor.edit(true);
    const actions = {
      Enter: editor.edit,
      F2: editor.edit,
      Delete: editor.clear,
      Backspace: () => editor.edit(true),
      Escape: onEscape,
    };
    if (!ARROWS[event.key] && !actions[event.key]) return;
    event.preventDefault();
    if (ARROWS[event.key]) move(ARROWS[event.key]);
    else actions[event.key]();
  });

  function reveal() {
    places.get(state.selected)?.box.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @type {(step: number[]) => void} To the next cell that way, if there is one. */
  function move([down, across]) {
    let next = places.get(state.selected);
    if (!next) return;
    const width = membersOf(state.table.definition).length;
    for (let { row, column } = next; (down || across) && state.rows[row] && column >= 0 && column < width; ) {
      [row, column] = [row + down, column + across];
      const found = places.get(state.rows[row]?.cells[column]?.id);
      if (!found) continue;
      next = found;
      break;
    }
    next.box.focus({ preventScroll: true });
    reveal();
  }

  function heading(member, at, doubts) {
    const picture = state.table.headings[at] && el("img", { src: state.table.headings[at], alt: "" });
    const control = button(picture, () => onColumn(at), { id: `column-${at}`, title: "Set its name, kind and rules" });
    control.append(el("b", {}, member.name), el("small", {}, summaryOf(member)));
    const review =
      doubts && linkTo(`${doubts.toLocaleString()} in doubt`, ["review", stack, state.table.key, at], "doubts");
    return el("th", { scope: "col", className: member.kind === "skip" ? "skipped" : "" }, control, review || null);
  }

  function lines(row, at, members) {
    const place = ["page", stack, row.page_number];
    const problems = el("td", { className: "fault" }, row.problems.join(" "));
    const boxes = row.cells.map((cell, column) => {
      if (!cell) return el("td");
      if (members[column]?.kind === "skip") return el("td", { className: "skipped" });
      const box = el("td", { id: `cell-${cell.id}`, tabIndex: -1 });
      box.dataset.cell = cell.id;
      places.set(cell.id, { cell, box, row: at, column });
      return box;
    });
    if (row.row === null) {
      const isRead = row.cells.some(Boolean);
      problems.colSpan = isRead ? 1 : members.length + 1;
      const source = Object.assign(linkTo(`${row.page_number} · ${row.file}`, place), {
        tabIndex: -1,
        title: sourceOf(row),
      });
      return [el("tr", {}, el("th", { scope: "row" }, source), ...(isRead ? boxes : []), problems)];
    }
    const line = el("tr", {}, el("th", { scope: "row" }, row.row), ...boxes, problems);
    if (state.rows[at - 1]?.page_number === row.page_number) return [line];
    const source = el("span", {}, `${sourceOf(row)} · `, linkTo("See the page, or fix its lines", place));
    return [el("tr", { className: "page-start" }, el("th", { colSpan: members.length + 2 }, source)), line];
  }

  function drawCell(place, isTabStop) {
    const { cell, box } = place;
    const [edit, text, isSelected] = [typed.editOf(cell), typed.textOf(cell), cell.id === state.selected];
    const look = edit?.held ? "is-held" : edit && edit.text !== null ? "is-corrected" : lookOf(cell);
    const drawn = `${look} ${isSelected} ${isTabStop} ${text}`;
    if (drawn === place.drawn) return;
    place.drawn = drawn;
    box.className = `${look} ${isSelected ? "selected" : ""} ${cell.is_numeric ? "" : "wordy"}`;
    box.tabIndex = isTabStop ? 0 : -1;
    box.title = look === "is-uncertain" ? `In doubt. ${cell.note}` : "";
    const isPictured = cell.status === "words" && cell.picture && text === cell.shown;
    box.replaceChildren(isPictured ? el("img", { src: cell.picture, alt: "words" }) : text);
  }

  function render() {
    const { table, rows, open } = state;
    const members = membersOf(table.definition);
    const doubts = members.map(
      (_, at) => open?.doubts.find((each) => each.table === table.key && each.column === at)?.cells.length,
    );
    paint(head, [table.key, members, doubts], () => [
      el("th", { scope: "col" }, table.definition.fields?.length ? count(table.pages.length, "sheet") : "Row"),
      ...members.map((member, at) => heading(member, at, doubts[at])),
      el("th", { scope: "col", aria: "Problems" }),
    ]);
    if (rows !== drawnRows) {
      [drawnRows, places] = [rows, new Map()];
      const waiting = el(
        "td",
        { colSpan: members.length + 2 },
        note(rows ? "These pages have no rows." : "Loading…", "empty"),
      );
      fill(body, rows?.length ? rows.flatMap((row, at) => lines(row, at, members)) : [el("tr", {}, waiting)]);
    }
    const tabStop = places.get(state.selected) ?? places.values().next().value;
    for (const place of places.values()) drawCell(place, place === tabStop);
    if (isLinkedTo && rows) {
      isLinkedTo = false;
      move([0, 0]);
    }
  }

  return { element, render, move };
}
