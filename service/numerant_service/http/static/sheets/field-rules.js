// The name and the rules of the selected field.

import { el, note } from "../dom.js";
import { div, labelled } from "./widgets.js";

const CHECKSUMS = ["luhn", "verhoeff", "damm", "ean", "isbn", "mod_97_10", "mod_11_10"];

export function fieldRules({ onRule, onRename }) {
  const controls = new Map();

  function rule(key, title, control, parse = (text) => text) {
    control.oninput = () => onRule(key, control.value.trim() ? parse(control.value) : undefined);
    controls.set(key, control);
    return labelled(title, control);
  }

  const number = (key, title, limits) => rule(key, title, el("input", { type: "number", ...limits }), Number);
  const text = (placeholder) => el("input", { placeholder, autocapitalize: "off" });
  const lines = (list) => list.split("\n").map((line) => line.trim()).filter(Boolean);
  const checksums = el("select", {}, new Option("None", ""), ...CHECKSUMS.map((each) => new Option(each)));

  const name = el("input", { id: "sheets-field-name", maxLength: 64, autocomplete: "off" });
  name.onchange = () => (name.value = onRename(name.value.trim()));
  const words = el("input", { type: "checkbox", onchange: () => onRule("words", words.checked || undefined) });
  const rules = div(
    "choices",
    div(
      "pairs",
      number("min", "Lowest", { step: "any" }),
      number("max", "Highest", { step: "any" }),
      number("decimals", "Decimal places", { min: 0, max: 40 }),
      number("length", "Exact digits", { min: 1, max: 40 }),
    ),
    el(
      "details",
      {},
      el("summary", {}, "More rules"),
      div(
        "pairs",
        number("cells", "Boxes in a row", { min: 1, max: 40 }),
        rule("date", "Date format", text("DD/MM/YYYY")),
        rule("checksum", "Check digit", checksums),
        rule("pattern", "Pattern", text("\\d{2}:\\d{2}")),
      ),
      rule("choices", "Allowed values, one to a line", el("textarea", { rows: 3 }), lines),
    ),
    note("A number that breaks a rule is shown to you. All the rules are optional."),
  );
  const tick = el("label", { className: "tick" }, words, "It holds words, such as a name");
  const element = div("choices", labelled("Field name", name), tick, rules);
  let shown = null;

  function render(field) {
    element.hidden = !field;
    rules.hidden = Boolean(field?.words);
    if (field === shown) return; // what is being typed stays as it is
    shown = field;
    name.value = field?.name ?? "";
    words.checked = Boolean(field?.words);
    for (const [key, control] of controls) control.value = [field?.[key] ?? ""].flat().join("\n");
  }

  return { element, render, name };
}
