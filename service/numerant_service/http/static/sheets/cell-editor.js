// The bar in which the selected cell is seen as it is written, and corrected. What is typed there is never lost.

import { el, note, paint } from "../dom.js";
import { cellInput, keepingFocus, keyboardSwitch, keypadFor, meant, otherReadings } from "./cell-input.js";
import * as outbox from "./outbox.js";
import { closeUp } from "./paper.js";
import { address, button, div, form, onLeaving, quiet, sourceOf } from "./widgets.js";

/**
 * @param {import("../view.js").View} view
 * @param {string} stack Its id.
 * @param {object} options
 * @param {(path: string) => string | null} options.pictureOf
 * @param {(step: number[]) => void} options.onDone Given the rows and columns to move on by.
 * @param {() => void} options.onClose
 */
export function cellEditor(view, stack, { pictureOf, onDone, onClose }) {
  const [picture, input] = [closeUp(), cellInput({ id: "sheets-cell", aria: "What it says" })];
  const [title, where, reason, others] = [el("strong"), el("a", { className: "note" }), note("", "reason"), div("")];
  const undo = quiet("Undo my correction", () => answer(null));
  const line = div("row answer", input, keyboardSwitch(), el("button", { className: "primary" }, "Save"));
  const about = div("about", div("row", title, where), reason, undo);
  const close = button("×", onClose, { className: "quiet close-bar", aria: "Close" });
  const save = () => finish([1, 0]);
  const element = keepingFocus(form("cell-editor", save, picture.element, about, div("choices", line, others), close));
  let cell = null;
  let offered = null; // the text that the input was given, and so whether the person has changed it

  function answer(text) {
    offered = input.value;
    outbox.put(stack, [[cell, text === null ? null : meant(cell, text)]]);
  }

  function keepTyping() {
    if (cell && input.value !== offered) answer(input.value);
  }

  function finish(step) {
    answer(input.value);
    onDone(step);
  }

  // Going to another window is no end of typing.
  input.onblur = () => document.hasFocus() && keepTyping();
  onLeaving(view, keepTyping);
  input.onkeydown = (event) => {
    const steps = { Tab: [0, event.shiftKey ? -1 : 1], ArrowDown: [1, 0], ArrowUp: [-1, 0], Escape: [0, 0] };
    if (event.isComposing || !steps[event.key]) return;
    event.preventDefault();
    if (event.key === "Escape") input.value = offered;
    keepTyping();
    onDone(steps[event.key]);
  };

  /** With `afresh`, the key that is being pressed replaces the text. */
  function edit(afresh = false) {
    input.focus({ preventScroll: true });
    if (afresh) input.value = "";
    else input.select();
  }

  /** `text` is what to show for it, which is not its own while a correction is on its way. */
  function render(selected, text) {
    if (selected?.id !== cell?.id) {
      const [left, typed, isChanged] = [cell, input.value, cell && input.value !== offered];
      offered = input.value;
      // Later, since saving renders.
      if (isChanged) queueMicrotask(() => outbox.put(stack, [[left, meant(left, typed)]]));
    }
    cell = selected;
    element.hidden = !cell;
    if (!cell) return;
    if (offered === null || input.value === offered) {
      if (input.value !== text) input.value = text;
      offered = input.value;
    }
    const held = outbox.waiting(stack, cell.id)?.held;
    input.inputMode = keypadFor(cell);
    picture.render(pictureOf(`stacks/${stack}/pages/${cell.page_number}.jpg`), cell);
    title.textContent = cell.label;
    where.textContent = sourceOf(cell);
    where.href = address("page", stack, cell.page_number, cell.id);
    reason.textContent = held ?? cell.note;
    reason.classList.toggle("doubted", Boolean(held || cell.detail) || cell.status === "uncertain");
    undo.hidden = !cell.corrected;
    paint(others, [cell.id, cell.others], () => [otherReadings(cell, pick)]);
  }

  function pick(text) {
    input.value = text;
    finish([0, 0]);
  }

  return { element, render, edit, clear: () => pick("") };
}

/**
 * What the person has typed into a stack's cells, for as long as the screen's copy of them is older.
 * `onSaved` should load them again, and call `caughtUp` when it has.
 */
export function typedTexts(view, stack, onSaved) {
  const sent = new Map();
  outbox.watch((saved) => {
    const own = saved.filter((edit) => edit.stack === stack);
    for (const edit of own) sent.set(edit.cell, edit);
    if (own.length) onSaved();
    view.update();
  }, view.signal);
  const editOf = (cell) => outbox.waiting(stack, cell.id) ?? sent.get(cell.id);
  const textOf = (cell) => {
    const text = editOf(cell)?.text ?? cell.text;
    return text === cell.text ? cell.shown : text;
  };
  return { editOf, textOf, caughtUp: () => sent.clear() };
}
