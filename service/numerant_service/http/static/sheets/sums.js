// A definition's checks: building a sum by picking its fields, and keeping checks in step with names.

import { el, note } from "../dom.js";
import { ask, checkbox, div, labelled, quiet, ticked } from "./widgets.js";

const NAME = /\[([^\]]*)\]|[\p{L}_][\p{L}\p{N}_]*/gu;
const written = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `[${name}]`);

export const namesIn = (check) => [...check.matchAll(NAME)].map(([all, inner]) => inner ?? all);

/** `names` is a map from old to new. */
export const renamedIn = (checks, names) =>
  checks.map((check) =>
    check.replace(NAME, (all, inner) => (names.has(inner ?? all) ? written(names.get(inner ?? all)) : all)),
  );

/** Those of `members` that are `picked` start as the parts, and the last of three or more as the total. */
export function askForSum(view, members, picked, onSum) {
  const names = members
    .filter(({ kind, words }) => !words && kind !== "text" && kind !== "skip")
    .map(({ name }) => name);
  const start = picked.map(({ name }) => name).filter((name) => names.includes(name));
  const last = start.length > 2 ? start.pop() : names.findLast((name) => !start.includes(name));
  const boxes = names.map((name) => checkbox({ checked: start.includes(name) }));
  const total = el("select", {}, ...names.map((name) => new Option(name, name, false, name === last)));
  const text = el("input", { required: true, autocapitalize: "off", spellcheck: false });

  function compose() {
    for (const [at, box] of boxes.entries()) box.disabled = names[at] === total.value;
    const parts = names.filter((_, at) => boxes[at].checked && !boxes[at].disabled);
    text.value = parts.length ? `${parts.map(written).join(" + ")} = ${written(total.value)}` : "";
  }

  for (const control of [...boxes, total]) control.onchange = compose;
  compose();
  const parts = el(
    "fieldset",
    { className: "picks" },
    el("legend", {}, "Add up"),
    ...boxes.map((box, at) => ticked(box, names[at])),
  );
  const hint = note("You can change it, to subtract, multiply or compare.");
  const children = [parts, labelled("To make the total", total), labelled("The sum", text), hint];
  ask(view, "A sum that must hold", children, { "Add the sum": () => onSum(text.value.trim()) });
}

export function sumLines(checks, onChange) {
  const remove = (at) => () => onChange(checks.toSpliced(at, 1));
  return checks.map((check, at) =>
    div("row sum", el("span", {}, check), quiet("Remove", remove(at), { aria: `Remove ${check}` })),
  );
}
