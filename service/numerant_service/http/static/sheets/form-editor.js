// Where a form's fields are, and what they may hold. Unsaved work is kept in the browser.

import { api } from "../api.js";
import { el, note } from "../dom.js";
import { fieldBoxes } from "./field-boxes.js";
import { fieldRules } from "./field-rules.js";
import { pictures, request } from "./requests.js";
import { chosen, sendStack } from "./upload.js";
import { button, count, div, labelled, link, remembered, screenState } from "./widgets.js";

const NAME_IN_CHECK = /\[([^\]]*)\]|[\p{L}_][\p{L}\p{N}_]*/gu;
const inCheck = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : `[${name}]`);

export function openEditor(root, signal, name) {
  const state = { form: null, fields: [], checks: "", page: 1, selected: null, deleted: [], changed: false };
  const { set, once, problem, go } = screenState(state, signal, render);
  const pictureOf = pictures(signal, set);
  const draft = `draft/${name}`;

  function edit(changes) {
    set({ ...changes, changed: true });
    remembered.set(draft, { of: JSON.stringify(state.form), fields: state.fields, checks: state.checks });
  }

  const boxes = fieldBoxes({ onSelect: select, onChange: (field, box) => ((field.box = box), edit()), onDraw: add, onDelete: remove });
  const rules = fieldRules({ onRule: (key, value) => ((state.selected[key] = value), edit()), onRename: rename });
  const checks = el("textarea", { rows: 2, placeholder: "part_a + part_b = total", oninput: () => edit({ checks: checks.value }) });
  const pages = el("select", { aria: "Page of the form", onchange: () => set({ page: Number(pages.value), selected: null }) });
  const save = button("", once(store), { className: "primary" });
  const discard = button("Discard changes", () => (remembered.remove(draft), begin(state.form)));
  const deleteField = button("Delete field", () => remove(state.selected));
  const restore = button("Undo delete", () => edit({ fields: [...state.fields].toSpliced(...state.deleted.pop()) }));
  const [summary, hint] = [note(""), note("Pick a field to name it and set its rules. Drag on the sheet to draw another.")];
  const tools = div("row", pages, button("Add a field", () => add()), deleteField, restore);
  const sums = [labelled("Sums that must hold, one to a line", checks), note("Put a name of several words in [square brackets].")];
  const keys = note("Drag a field to move it, or its corner to resize it. The arrow keys, with and without Shift, do the same.");
  const side = div("side", div("card choices", tools, hint, rules.element), div("card choices", ...sums));
  const body = div("editor", div("choices", boxes.element, keys), side);
  const actions = div("row", button("Delete form", once(deleteForm), { className: "quiet" }), discard, save);
  root.append(link("← All sheets", "#sheets", "back"), div("heading", div("", el("h1", {}, name), summary), actions), problem, body);

  function select(field) {
    if (field !== state.selected && document.activeElement === rules.name) rules.name.blur(); // renames the one that it was typed for
    set({ selected: field });
  }

  function add(box) {
    const { width, height } = state.form.pages[state.page - 1];
    let number = state.fields.length + 1;
    while (state.fields.some((field) => field.name === `field_${number}`)) number++;
    box ??= [0.4 * width, 0.05 * height, 0.6 * width, 0.1 * height].map(Math.round);
    const field = { name: `field_${number}`, box, page: state.page };
    edit({ fields: [...state.fields, field], selected: field });
    rules.name.focus({ preventScroll: true });
    rules.name.select();
  }

  function remove(field) {
    state.deleted.push([state.fields.indexOf(field), 0, field]);
    edit({ fields: state.fields.filter((each) => each !== field), selected: null });
    restore.focus({ preventScroll: true });
  }

  /** Gives the name that the field has afterwards. */
  function rename(to) {
    const field = state.selected;
    if (!to || state.fields.some((each) => each !== field && each.name === to)) {
      set({ error: to ? `Another field is already named “${to}”.` : "A field needs a name." });
      return field.name;
    }
    const renamed = state.checks.replace(NAME_IN_CHECK, (all, inner) => ((inner ?? all) === field.name ? inCheck(to) : all));
    field.name = to;
    edit({ checks: renamed, error: null });
    return to;
  }

  async function store() {
    if (!state.fields.length) throw new Error("A form needs at least one field. Drag on the sheet to draw one.");
    const json = { fields: state.fields, checks: state.checks.split("\n").filter((line) => line.trim()), blank: state.form.blank };
    const form = await api(`forms/${name}`, { method: "PUT", json }).catch((error) => {
      const named = error.message.replace(/definition\.fields\.(\d+)\.?/g, (all, at) => `“${json.fields[at]?.name}” `);
      throw new Error(`The form was not saved. ${named.replace(/definition: /g, "")}`);
    });
    remembered.remove(draft);
    begin(form);
    if (chosen.files.length) go(await sendStack(name));
  }

  async function deleteForm() {
    if (!confirm(`Delete the form “${name}”? Stacks that were read with it stay.`)) return;
    await request(`forms/${name}`, { method: "DELETE" });
    remembered.remove(draft);
    go("#sheets");
  }

  function begin(form) {
    const kept = remembered.get(draft);
    const changed = kept?.of === JSON.stringify(form); // a draft of a form that has since changed is dropped
    const { fields, checks } = changed ? kept : { fields: structuredClone(form.fields), checks: form.checks.join("\n") };
    pages.replaceChildren(...form.pages.map((_, at) => new Option(`Page ${at + 1}`, at + 1)));
    set({ form, fields, checks, changed, selected: null, deleted: [] });
  }

  function render() {
    const { form, fields, page, selected, changed, busy } = state;
    body.hidden = actions.hidden = !form;
    summary.textContent = form ? `${count(fields.length, "field")} · ${changed ? "not saved yet" : "saved"}` : busy ? "Loading…" : "";
    if (!form) return;
    const url = pictureOf(`forms/${name}/pages/${page}.png?plain=true`);
    boxes.render({ url, page: form.pages[page - 1], fields: fields.filter((field) => (field.page ?? 1) === page), selected });
    rules.render(selected);
    if (checks.value !== state.checks) checks.value = state.checks;
    pages.value = page;
    pages.hidden = form.pages.length < 2;
    hint.hidden = Boolean(selected);
    deleteField.hidden = !selected;
    restore.hidden = !state.deleted.length;
    discard.hidden = !changed;
    body.inert = busy;
    save.disabled = busy || !(changed || chosen.files.length);
    save.textContent = busy ? "Saving…" : chosen.files.length ? "Save and read the sheets" : "Save";
  }

  once(async () => begin(await api(`forms/${name}`)))();
}
