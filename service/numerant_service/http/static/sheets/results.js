// The table beside the page. Only a few pages are fetched and drawn at a time, however long the stack is.

import { el, note } from "../dom.js";
import { cellInput, reasonOf, textOf, titleOf } from "./cells.js";
import * as outbox from "./outbox.js";
import { paper } from "./paper.js";
import { pictures } from "./requests.js";
import { resultTables } from "./results-table.js";
import { button, div, fill } from "./widgets.js";

export const pagesAtOnce = (stack) => (stack.form ? 25 : 1);

/** It shows `start`, `pages`, `page` and `selected` of the stack screen's state. */
export function results(id, state, set, signal, turnTo) {
  const pictureOf = pictures(signal, set);
  const select = (cell) => set({ selected: cell.id, page: cell.page_number });
  const sheet = paper({ onSelect: (cell) => (select(cell), buttonOf(cell)?.focus()) });
  const closeUp = paper({ close: true });
  const { input, show } = cellInput("sheets-cell");
  const buttonOf = (cell) => document.getElementById(`cell-${cell.id}`);
  let selected = null;
  let typedFor = null;
  let drawn = null;

  const number = el("input", { type: "number", min: 1, aria: "Go to page", onchange: () => turnTo(Number(number.value)) });
  const turn = (way) => () => turnTo(state.start + way * pagesAtOnce(state.stack));
  const [earlier, later] = [button("←", turn(-1), { aria: "Earlier pages" }), button("→", turn(1), { aria: "Later pages" })];
  const [range, tables, caption, title, reason] = [el("span", { className: "note" }), div("tables"), note(""), el("strong"), note("")];
  const pager = div("row pager", el("span", { className: "note" }, "Page"), number, range, earlier, later);
  const key = div("row key", el("span", { className: "is-uncertain" }, "in doubt"), el("span", { className: "is-corrected" }, "checked"));
  const takeBack = button("Undo", () => correct(null));
  const line = div("row", input, el("button", { className: "primary" }, "Save"), takeBack);
  const editor = el("form", { className: "cell-editor" }, div("", title, reason), closeUp.element, line);
  editor.onsubmit = (event) => (event.preventDefault(), correct(input.value.trim()));
  editor.addEventListener("keydown", (event) => event.key === "Escape" && buttonOf(selected)?.focus());
  const side = div("card side", editor, caption, sheet.element);
  const element = div("results", div("card", div("row above", key, pager), tables), side);

  function correct(text) {
    // The server's copy replaces this when it has answered.
    const cell = state.pages.flatMap((page) => page.cells).find((each) => each.id === selected.id);
    if (text !== null) Object.assign(cell, corrected(text));
    outbox.put(id, cell, text);
    buttonOf(cell)?.focus();
  }

  function withEdits(page) {
    const cells = page.cells.map((cell) => {
      const text = outbox.waiting(id, cell.id)?.text ?? null;
      return text === null ? cell : { ...cell, ...corrected(text) };
    });
    return { ...page, cells };
  }

  function render() {
    const { stack, start } = state;
    const [pages, last] = [(state.pages ?? []).map(withEdits), Math.min(stack.pages, start + pagesAtOnce(stack) - 1)];
    const page = pages.find((each) => each.page_number === state.page) ?? pages[0];
    selected = page?.cells.find((cell) => cell.id === state.selected);
    const url = page?.size && pictureOf(`stacks/${id}/pages/${page.page_number}.jpg`);
    // Progress renders every second, and must not replace a cell in the middle of a click on it.
    const showing = JSON.stringify([state.pages && pages, start, page?.page_number, selected?.id, url]);
    if (showing === drawn) return;
    drawn = showing;

    pager.hidden = stack.pages <= pagesAtOnce(stack);
    number.value = start;
    range.textContent = `${last > start ? `to ${last.toLocaleString("en")} ` : ""}of ${stack.pages.toLocaleString("en")}`;
    [earlier.disabled, later.disabled] = [start === 1, last === stack.pages];
    const onPage = (each) => set({ page: each.page_number, selected: null });
    const view = { isForm: Boolean(stack.form), page, selected, onSelect: select, onPage, onEdit: () => (input.focus(), input.select()) };
    fill(tables, pages.length ? resultTables(pages, view) : [note(state.pages ? "These pages have not been read yet." : "Loading…", "empty")]);

    side.hidden = !page?.size;
    editor.hidden = !selected;
    if (side.hidden) return;
    const failed = page.failed_checks.map((check) => ` · does not hold: ${check}`).join("");
    caption.textContent = `${page.file}, page ${page.page}${failed}`;
    sheet.render({ url, size: page.size, cells: page.cells, selected });
    if (!selected) return;
    closeUp.render({ url, size: page.size, cells: [selected], selected });
    [title.textContent, reason.textContent, takeBack.hidden] = [titleOf(selected), reasonOf(selected), !selected.corrected];
    const subject = `${selected.id} ${textOf(selected)}`;
    if (typedFor !== subject) show(textOf(selected));
    typedFor = subject;
  }

  return { element, render };
}

const corrected = (text) => ({ text, corrected: true, status: text === "?" ? "words" : text ? "ok" : "blank" });
