// The fields of a page that is typed in, as a list to go down with Enter.

import { el, note } from "../../dom.js";
import { cellInput, keyboardSwitch, keypadFor } from "../cell-input.js";
import * as outbox from "../outbox.js";
import { button, div, labelled, onLeaving } from "../widgets.js";

export function typingList(view, stack, typed) {
  const list = div("members");
  const restIsEmpty = button("The rest are empty", () =>
    save(shown.filter((own) => isChanged(own) || !isAnswered(own.cell))),
  );
  const element = div(
    "choices",
    el("h2", {}, "Type it in"),
    note("Enter goes to the next field."),
    list,
    div("row", restIsEmpty, keyboardSwitch()),
  );
  let shown = [];

  const isAnswered = (cell) => cell.corrected || Boolean(typed.editOf(cell));
  const isChanged = ({ input, saved }) => input.value !== saved;
  onLeaving(view, () => save(shown.filter(isChanged)));

  function save(entries) {
    for (const own of entries) own.saved = own.input.value;
    outbox.put(
      stack,
      entries.map(({ cell, input }) => [cell, input.value.trim()]),
    );
  }

  function build(cell, at) {
    const input = cellInput({
      value: typed.textOf(cell),
      inputMode: keypadFor(cell),
      enterKeyHint: "next",
      placeholder: "",
    });
    const own = { cell, input, saved: input.value };
    input.onblur = () => isChanged(own) && save([own]);
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      save([own]);
      shown[at + 1]?.input.focus();
    };
    return own;
  }

  function render(cells) {
    element.hidden = !cells.length;
    if (cells.map(({ id }) => id).join() !== shown.map(({ cell }) => cell.id).join()) {
      shown = cells.map(build);
      list.replaceChildren(...shown.map(({ cell, input }) => labelled(cell.label, input)));
      shown.find(({ cell }) => !isAnswered(cell))?.input.focus();
    }
    for (const [at, own] of shown.entries()) {
      own.cell = cells[at];
      own.input.classList.toggle("is-held", Boolean(typed.editOf(own.cell)?.held));
      own.input.classList.toggle("is-uncertain", !isAnswered(own.cell));
    }
    restIsEmpty.hidden = cells.every(isAnswered);
  }

  return { element, render };
}
