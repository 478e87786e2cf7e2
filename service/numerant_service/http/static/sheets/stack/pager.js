// Only a few pages of a table are fetched and drawn at a time, however long the stack is.

import { el } from "../../dom.js";
import { button, clamp, div } from "../widgets.js";

const PAGES_OF_ROWS = 3;
const MOST_SHEETS = 50;
const CELLS = 1500; // about as many as three dense pages have

function partOf({ definition, pages }, page) {
  const size = definition.fields?.length
    ? clamp(Math.floor(CELLS / definition.fields.length), 1, MOST_SHEETS)
    : PAGES_OF_ROWS;
  const at = Math.max(
    0,
    pages.findLastIndex((each) => each <= page),
  );
  const start = at - (at % size);
  return { start, stop: Math.min(start + size, pages.length) };
}

/** Those of the table's pages that are shown along with `page`. */
export function shownPages(table, page) {
  const { start, stop } = partOf(table, page);
  return table.pages.slice(start, stop);
}

export function pager(turnTo) {
  const [earlier, later] = [button("←", null, { aria: "Earlier pages" }), button("→", null, { aria: "Later pages" })];
  const number = el("input", { type: "number", min: 1, aria: "Go to page", placeholder: "Go to" });
  const range = el("span", { className: "note" });
  const element = div("row pager", range, number, earlier, later);
  number.onchange = () => {
    if (number.value) turnTo(Math.max(1, Math.floor(Number(number.value))));
    number.value = "";
  };

  function render(table, page) {
    const [{ start, stop }, { pages }] = [partOf(table, page), table];
    element.hidden = stop - start === pages.length;
    range.textContent = `${table.definition.fields?.length ? "Sheets" : "Pages"} ${(start + 1).toLocaleString()} to ${stop.toLocaleString()} of ${pages.length.toLocaleString()}`;
    earlier.disabled = start === 0;
    later.disabled = stop === pages.length;
    earlier.onclick = () => turnTo(pages[start - 1]);
    later.onclick = () => turnTo(pages[stop]);
  }

  return { element, render };
}
