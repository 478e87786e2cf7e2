// How a cell's text is typed, in the table, on the page and in the review alike.

import { el } from "../dom.js";
import { button, div } from "./widgets.js";

export const WORDS = "?";
let wantsLetters = false;

export function cellInput(more = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: false, enterKeyHint: "done" };
  return el("input", { className: "cell-text", maxLength: 200, placeholder: "empty", ...plain, ...more });
}

export const keypadFor = (cell) => (cell.is_numeric && !wantsLetters ? "decimal" : "text");

/** Text that was left as it was shown confirms the cell's own, with any fillers or ditto mark. */
export const meant = (cell, typed) => (typed.trim() === cell.shown ? cell.text : typed.trim());

/** Pressing something in `element` leaves the focus in the text, and so a phone keeps its keyboard. */
export function keepingFocus(element) {
  element.addEventListener("mousedown", (event) => event.target.matches("input") || event.preventDefault());
  return element;
}

/** A phone's number keypad has no letters, and may have no minus. */
export function keyboardSwitch() {
  const toggle = () => {
    wantsLetters = !wantsLetters;
    control.textContent = title();
    const focused = document.activeElement;
    for (const input of document.querySelectorAll(".cell-text"))
      input.setAttribute("inputmode", wantsLetters ? "text" : "decimal");
    if (!(focused instanceof HTMLInputElement)) return;
    focused.blur(); // the keyboard changes only when it opens
    focused.focus();
  };
  const title = () => (wantsLetters ? "123" : "abc");
  const control = keepingFocus(button(title(), toggle, { className: "with-touch", aria: "Switch keyboard" }));
  return control;
}

export function otherReadings(cell, onPick) {
  const offers = [...cell.others.map((text) => [text, text]), ["Empty", ""], ["Words", WORDS]];
  const buttons = offers.map(([title, text]) => button(title, () => onPick(text), { tabIndex: -1 }));
  return keepingFocus(div("row others", el("span", { className: "note" }, "Or"), ...buttons));
}
