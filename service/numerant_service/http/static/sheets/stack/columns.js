// The dialogs in which a stack's columns are named, ruled, skipped, summed and saved as a form.

import { el, note } from "../../dom.js";
import { WORDS } from "../cell-input.js";
import { createForm, defineTable, membersKey, membersOf, skipped } from "../definitions.js";
import { ruleEditor, ruleGuide } from "../rules.js";
import { askForSum, renamedIn, sumLines } from "../sums.js";
import { ask, checkbox, div, fill, labelled, quiet } from "../widgets.js";

const SAMPLES = 3;
const nameInput = (value, more = {}) =>
  el("input", { value, required: true, maxLength: 64, autocomplete: "off", ...more });

export function columnActions(view, stack, reload) {
  const { state } = view;

  /** A column that nobody has set starts with what it showed of itself. */
  function withLearnt(member, at) {
    const isSet = Object.keys(member).some((key) => key !== "name");
    return isSet ? member : { ...state.table.proposed[at], name: member.name };
  }

  async function define(table, members, checks = table.definition.checks ?? []) {
    const before = membersOf(table.definition);
    const names = new Map(before.map(({ name }, at) => [name, members[at].name]).filter(([old, name]) => old !== name));
    const definition = {
      ...table.definition,
      [membersKey(table.definition)]: members,
      checks: renamedIn(checks, names),
    };
    await defineTable(stack, table.key, definition);
    // At once, so that a second change does not start from the old one.
    state.table.definition = JSON.parse(JSON.stringify(definition));
    const isNewlyPictured = ({ kind }, at) => (kind === "tick" || kind === "text") && kind !== before[at].kind;
    view.update({ wantsReading: state.wantsReading || members.some(isNewlyPictured) });
    reload();
  }

  const edit = view.writes(async (at) => {
    const [guide, { table }] = [await ruleGuide(), state];
    const members = membersOf(table.definition);
    const member = { ...withLearnt(members[at], at) };
    const name = nameInput(member.name, { disabled: membersKey(table.definition) === "fields" });
    const rules = ruleEditor(guide, (changes) => Object.assign(member, changes));
    rules.show([member]);
    const apply = (own) =>
      define(table, members.with(at, { kind: "number", ...own, name: name.value.trim() || member.name }));
    const scope = state.stack.form ? " This changes this stack, and not its form." : "";
    const children = [
      labelled("Name", name),
      rules.element,
      note(`A cell that breaks a rule is put in doubt.${scope}`),
    ];
    ask(view, `Column ${at + 1}`, children, {
      Apply: () => apply(member),
      "Skip this column": () => apply(skipped(members[at])),
    });
    name.select();
  });

  function choose() {
    const { table, rows } = state;
    const members = membersOf(table.definition);
    const boxes = members.map(({ kind }, at) => checkbox({ checked: kind !== "skip", aria: `Keep column ${at + 1}` }));
    const names = members.map(({ name }, at) =>
      nameInput(name, { aria: `Name of column ${at + 1}`, onfocus: () => names[at].select() }),
    );
    const sampleOf = (at) =>
      (rows ?? [])
        .map((row) => row.cells[at]?.shown)
        .filter((text) => text && text !== WORDS)
        .slice(0, SAMPLES)
        .join(", ");
    const lines = members.map((_, at) =>
      div("member", boxes[at], names[at], el("span", { className: "note" }, sampleOf(at))),
    );
    const tickAll = (checked) => () => {
      for (const box of boxes) box.checked = checked;
    };
    const chosen = (member, at) => {
      const named = { ...member, name: names[at].value.trim() };
      if (!boxes[at].checked) return skipped(named);
      return member.kind === "skip" ? { ...named, kind: undefined } : named;
    };
    const children = [
      note("A column with no tick is skipped: nothing in it is in doubt, and nothing of it is in the spreadsheet."),
      div("row tools", quiet("Keep all", tickAll(true)), quiet("Keep none", tickAll(false))),
      div("members", ...lines),
    ];
    ask(view, "Choose and name the columns", children, { Apply: () => define(table, members.map(chosen)) });
  }

  function sums() {
    const { table } = state;
    const [members, lines] = [membersOf(table.definition), div("choices")];
    let checks = table.definition.checks ?? [];
    const add = () => askForSum(view, members, [], (sum) => define(table, members, [...checks, sum]));
    if (!checks.length) return add();
    const show = (kept) => {
      checks = kept;
      fill(lines, sumLines(checks, show));
    };
    show(checks);
    ask(view, "Sums that must hold", [lines], { Apply: () => define(table, members, checks), "Add another": add });
  }

  function saveAsForm() {
    const { definition } = state.table;
    const title = nameInput("");
    const save = async () => {
      const made = await createForm({
        title: title.value,
        columns: definition.columns.map(withLearnt),
        checks: definition.checks,
      });
      view.update({ savedAs: made });
    };
    const hint = note("It keeps these columns’ names, kinds, rules and sums, for the next sheets that you send.");
    ask(view, "Save as a form", [labelled("Name of the form", title), hint], { Save: save });
  }

  return { edit, choose, sums, saveAsForm };
}
