// The kind and the rules of a field or a column. Which there are, and which suit a kind, is for the server to say.

import { api } from "../api.js";
import { el } from "../dom.js";
import { div, labelled } from "./widgets.js";

const WORDS = "words"; // offered among the kinds, though a definition has it as a switch of its own
const ALWAYS_SHOWN = 4; // rules; the rest fold away
let guide = null;

export async function ruleGuide() {
  guide ??= (await api("rules")).properties;
  return guide;
}

const rulesIn = (known) => Object.entries(known).filter(([, rule]) => rule["x-kinds"]);
const kindOf = (member) => (member.words && member.kind !== "skip" ? WORDS : (member.kind ?? "number"));

/** `onChange` is given what to set on each member that is shown. A value of undefined unsets its key. */
export function ruleEditor(known, onChange) {
  const kinds = Object.entries({ ...known.kind["x-titles"], [WORDS]: "Words, kept as a picture" });
  const kind = el("select", {}, ...kinds.map(([value, title]) => new Option(title, value)));
  const rules = rulesIn(known).map(([key, rule]) => {
    const { control, read } = controlFor(rule.anyOf[0]);
    control.title = rule.description;
    control.oninput = () => onChange({ [key]: control.value.trim() ? read(control.value) : undefined });
    return { key, kinds: rule["x-kinds"], control, label: labelled(rule.title, control) };
  });
  const [usual, rare] = [rules.slice(0, ALWAYS_SHOWN), rules.slice(ALWAYS_SHOWN)];
  const more = el("details", {}, el("summary", {}, "More rules"), div("pairs", ...rare.map(({ label }) => label)));
  const element = div("choices", labelled("It holds", kind), div("pairs", ...usual.map(({ label }) => label)), more);

  kind.onchange = () => {
    const unsuited = rules.filter((rule) => kind.value !== "skip" && !rule.kinds.includes(kind.value));
    for (const { control } of unsuited) control.value = "";
    const own = kind.value === WORDS ? { kind: undefined, words: true } : { kind: kind.value, words: undefined };
    onChange({ ...Object.fromEntries(unsuited.map(({ key }) => [key, undefined])), ...own });
    showSuited();
  };

  function showSuited() {
    for (const rule of rules) rule.label.hidden = !rule.kinds.includes(kind.value);
    more.hidden = rare.every(({ label }) => label.hidden);
    more.open = usual.every(({ label }) => label.hidden) || rare.some(({ control }) => control.value);
  }

  /** Of several members, only what they all share. */
  function show(members) {
    const shared = (textOf) => (new Set(members.map(textOf)).size === 1 ? textOf(members[0]) : null);
    kind.value = shared(kindOf) ?? "";
    for (const { key, control } of rules) {
      const text = shared((member) => [member[key] ?? ""].flat().join("\n"));
      control.value = text ?? "";
      control.setAttribute("placeholder", text === null ? "differs" : key === "date" ? "DD/MM/YYYY" : "");
    }
    showSuited();
  }

  return { element, show };
}

function controlFor(schema) {
  if (schema.enum) {
    const options = schema.enum.map((each) => new Option(each));
    return { control: el("select", {}, new Option("None", ""), ...options), read: String };
  }
  if (schema.type === "array") {
    const read = (text) => text.split("\n").filter((line) => line.trim());
    return { control: el("textarea", { rows: 3, ariaDescription: "One to a line" }), read };
  }
  if (schema.type === "string") return { control: el("input", { autocapitalize: "off" }), read: String };
  const limits = schema.type === "integer" ? { min: schema.minimum, max: schema.maximum } : { step: "any" };
  return { control: el("input", { type: "number", ...limits }), read: Number };
}

/** A few words, for a heading or a list. */
export function summaryOf(member) {
  const { min, max } = member;
  if (kindOf(member) !== "number") return member.kind === "skip" ? "skipped" : kindOf(member);
  if (min != null && max != null) return `${min} to ${max}`;
  if (min != null || max != null) return min != null ? `from ${min}` : `up to ${max}`;
  return member.decimals === 0 ? "whole" : "";
}
