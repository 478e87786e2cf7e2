// The first screen: choose the files and how to read them, or go back to an earlier stack.

import { api } from "../api.js";
import { el, note, when } from "../dom.js";
import { modelFor } from "./learning.js";
import { chosen, droppedFiles, sendStack } from "./upload.js";
import { button, count, div, fill, labelled, link, remembered, screenState } from "./widgets.js";

const NEW_FORM = "+";
const SAMPLE_FILES = 10;
const LISTED = 20;
const STATUS = { queued: "waiting", running: "reading", succeeded: "read", failed: "failed" };

export function openHome(root, signal) {
  const state = { stacks: null, forms: [], form: "", limit: LISTED, learnt: true, over: false };
  const { set, once, problem, go } = screenState(state, signal, render);
  let latest = 0;

  const picker = el("input", { id: "sheets-files", type: "file", multiple: true, hidden: true });
  picker.accept = "image/*,.heic,.pdf,.tif,.tiff,.zip";
  picker.onchange = () => {
    choose([...picker.files]);
    picker.value = "";
  };
  const [files, stacks, forms] = [el("strong"), el("ul", { className: "entries" }), el("ul", { className: "entries" })];
  const hint = note("");
  const zone = div("drop", files, hint, button("Choose files", () => picker.click()), picker);
  const layout = el("select", { id: "sheets-layout", onchange: () => set({ form: layout.value }) });
  const name = el("input", { id: "sheets-form-name", maxLength: 50, required: true, placeholder: "maths quiz" });
  const naming = labelled("Name of the new form", name);
  const learnt = el("input", { type: "checkbox", checked: true, onchange: () => set({ learnt: learnt.checked }) });
  const learning = el("label", { className: "tick" }, learnt, "Use what was learnt from my corrections");
  const [explanation, submit] = [note(""), el("button", { className: "primary" })];
  const choices = div("choices", labelled("What is on the pages?", layout), explanation, naming, learning, submit);
  root.append(
    el("h1", {}, "Read a stack of sheets"),
    note("Turn scans and photos into a spreadsheet, and check only the cells that are in doubt.", "lead"),
    problem,
    el("form", { className: "card upload", onsubmit: once(send) }, zone, choices),
    div("lists", div("card", el("h2", {}, "Stacks"), stacks), div("card", el("h2", {}, "Forms"), forms)),
  );

  // The whole window takes a drop, since a near miss would make the browser open the file instead.
  const onDrag = (type, handler) => addEventListener(type, (event) => (event.preventDefault(), handler(event)), { signal });
  onDrag("dragover", () => state.over || set({ over: true }));
  onDrag("dragleave", (event) => event.relatedTarget || set({ over: false }));
  onDrag("drop", (event) => {
    set({ over: false });
    droppedFiles(event.dataTransfer).then(choose, () => set({ error: "Those files could not be opened." }));
  });

  function choose(list) {
    if (state.busy || !list.length) return;
    chosen.files = list;
    set({ error: null });
  }

  const hasLearnt = () => state.stacks?.some((stack) => stack.model === modelFor(state.form));

  async function send() {
    if (state.form !== NEW_FORM) {
      return go(await sendStack(state.form, state.learnt && hasLearnt() ? modelFor(state.form) : ""));
    }
    const slug = name.value.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g)?.join("-");
    if (!slug) throw new Error("Give the form a name with some letters from a to z, or digits.");
    const body = new FormData();
    body.append("name", slug);
    for (const file of chosen.files.slice(0, SAMPLE_FILES)) body.append("file", file);
    await api("forms", { method: "POST", body });
    remembered.remove(`draft/${slug}`);
    go(`#sheets/form/${slug}`);
  }

  async function load() {
    const mine = ++latest;
    try {
      const stacks = await api("stacks", { query: { limit: state.limit } });
      const forms = await api("forms");
      if (mine === latest) set({ stacks, forms, error: null });
    } catch (error) {
      if (mine === latest) set({ error: error.message });
    }
  }

  function render() {
    const [first, ...rest] = chosen.files;
    const isNew = state.form === NEW_FORM;
    zone.classList.toggle("over", state.over);
    files.textContent = first ? first.name : "Drop a PDF or photos here";
    hint.textContent = !first ? "A folder, a zip or a TIFF will do too." : rest.length ? `and ${count(rest.length, "more file")}` : "Ready to be read.";
    if (layout.length !== state.forms.length + 2) {
      const known = state.forms.map((form) => new Option(`The form “${form.name}”`, form.name));
      layout.replaceChildren(new Option("Ruled tables", ""), ...known, new Option("A new form…", NEW_FORM));
    }
    layout.value = state.form;
    explanation.textContent = state.form
      ? "Every sheet has the same layout. You get a row for each sheet."
      : "Every table is found and read. If all the sheets are alike, a form gives a row for each.";
    naming.hidden = name.disabled = !isNew;
    learning.hidden = isNew || !hasLearnt();
    submit.disabled = state.busy || !first;
    submit.textContent = isNew ? (state.busy ? "Finding the fields…" : "Find the fields") : state.busy ? "Sending…" : "Read the sheets";

    const none = (text) => [el("li", { className: "note" }, text)];
    const waiting = state.error ? [el("li", {}, button("Try again", load))] : none("Loading…");
    const older = () => (set({ limit: state.limit * 3 }), load());
    const more = state.stacks?.length >= state.limit && el("li", {}, button("Show older stacks", older, { className: "quiet" }));
    fill(stacks, !state.stacks ? waiting : state.stacks.length ? [...state.stacks.map(stackEntry), more] : none("What you send is kept here until you delete it."));
    fill(forms, state.forms.length ? state.forms.map(formEntry) : none("A form says once where a sheet’s fields are."));
  }

  set();
  load();
}

function stackEntry(stack) {
  const about = `${count(stack.pages, "page")} · ${stack.form ?? "tables"} · ${when(stack.created)}`;
  const status = el("span", { className: `badge ${stack.status}` }, STATUS[stack.status]);
  return el("li", {}, div("", link(stack.first_file, `#sheets/stack/${stack.id}`), note(about)), status);
}

function formEntry(form) {
  return el("li", {}, div("", link(form.name, `#sheets/form/${form.name}`), note(count(form.fields.length, "field"))));
}
