// Some pages of a stack as a table: a row to a page with a form, and otherwise the page's own tables.

import { el, note } from "../dom.js";
import { placeOf, titleOf } from "./cells.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export function resultTables(pages, { isForm, page: shown, selected, onSelect, onEdit, onPage }) {
  const tabStop = selected ?? pages.flatMap((page) => page.cells)[0];

  function cellView(cell) {
    if (!cell || cell.span?.[0] === 0) return el("td");
    const words = cell.picture ? el("img", { src: cell.picture, alt: "words" }) : "words";
    const control = el("button", { type: "button", id: `cell-${cell.id}` }, cell.status === "words" ? words : cell.text);
    control.className = `is-${cell.corrected ? "corrected" : cell.status} ${cell.id === selected?.id ? "selected" : ""}`;
    control.title = `${titleOf(cell)}${cell.status === "uncertain" ? ", in doubt" : ""}`;
    control.tabIndex = cell.id === tabStop.id ? 0 : -1;
    control.onclick = () => (cell.id === selected?.id ? onEdit() : onSelect(cell));
    return el("td", {}, control);
  }

  function pageRow(page, names) {
    const cells = new Map(page.cells.map((cell) => [cell.name, cell]));
    const number = el("button", { type: "button", tabIndex: page.cells.length ? -1 : 0, id: `page-${page.page_number}` }, page.page_number);
    Object.assign(number, { title: `${page.file}, page ${page.page}`, onclick: () => onPage(page) });
    const fault = el("td", { colSpan: names.length || 1, className: "fault" }, `${page.file}: ${page.detail ?? "It has no fields."}`);
    const rest = page.cells.length ? names.map((name) => cellView(cells.get(name))) : [fault];
    return el("tr", { className: page.page_number === shown?.page_number ? "shown" : "" }, el("th", { scope: "row" }, number), ...rest);
  }

  if (isForm) {
    const names = [...new Set(pages.flatMap((page) => page.cells.map((cell) => cell.name)))];
    return [table(["Page", ...names], pages.map((page) => pageRow(page, names)))];
  }
  return pages.flatMap((page) => {
    if (!page.cells.length) return note(`${page.file}: ${page.detail ?? "It has no ruled table."}`, "empty");
    const tables = [];
    for (const cell of page.cells) {
      const [at, row, column] = placeOf(cell);
      ((tables[at - 1] ??= [])[row - 1] ??= [])[column - 1] = cell;
    }
    return tables.map((rows, at) => {
      const body = rows.map((cells, row) => el("tr", {}, el("th", { scope: "row" }, row + 1), ...Array.from(cells, cellView)));
      return table([`Table ${at + 1}`, ...rows[0].map((_, column) => column + 1)], body);
    });
  });
}

function table(titles, rows) {
  const head = el("thead", {}, el("tr", {}, ...titles.map((title) => el("th", { scope: "col" }, title))));
  return el("table", { onkeydown: moveByArrow }, head, el("tbody", {}, ...rows));
}

function moveByArrow(event) {
  const [step, from] = [ARROWS[event.key], event.target.closest("td")];
  if (!step || !from) return;
  event.preventDefault();
  let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
  for (const { rows } = event.currentTarget; ; ) {
    [row, column] = [row + step[0], column + step[1]];
    if (!rows[row] || column < 1 || column >= rows[0].cells.length) return;
    const next = rows[row].cells[column]?.querySelector("button");
    if (!next) continue;
    next.focus();
    return next.click();
  }
}
