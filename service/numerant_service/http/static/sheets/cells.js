// How a cell is named, explained and typed, in the results and in the review alike.

import { el } from "../dom.js";

/** The table, row and column of a cell that is no field. */
export const placeOf = (cell) => cell.id.match(/-t(\d+)r(\d+)c(\d+)$/)?.slice(1).map(Number);

export function titleOf(cell) {
  const [table, row, column] = placeOf(cell) ?? [];
  return table ? `Table ${table}, row ${row}, column ${column}` : cell.name;
}

export const textOf = (cell) => (cell.status === "words" ? "?" : cell.text);

export function reasonOf(cell) {
  if (cell.corrected) return "Checked by a person.";
  if (cell.status === "uncertain") return cell.detail ?? "The writing is hard to read.";
  return { ok: "Read with confidence.", blank: "Nothing is written here.", words: "This holds words." }[cell.status];
}

/** It takes what the server takes, so that a slip is caught while its cell is still in view. */
export function cellInput(id) {
  const input = el("input", { id, aria: "What it says", autocomplete: "off", maxLength: 80, placeholder: "empty" });
  Object.assign(input, { className: "cell-text", enterKeyHint: "done", spellcheck: false, autocapitalize: "off" });
  const check = () => {
    const fits = /^[0-9.,\-/: x?]*$/.test(input.value);
    input.setCustomValidity(fits ? "" : "Use digits and . , - / : only. For words, type a question mark.");
  };
  input.oninput = check;
  const show = (text) => {
    input.value = text;
    check();
  };
  return { input, show };
}
