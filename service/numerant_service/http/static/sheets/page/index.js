// One page of a stack: its cells on the picture, and what can be done when it was located wrongly or not at all.

import { api, poll, unfinished } from "../../api.js";
import { el, note, paint } from "../../dom.js";
import { View } from "../../view.js";
import { cellEditor, typedTexts } from "../cell-editor.js";
import * as outbox from "../outbox.js";
import { lookOf, outline, shape, wholePage } from "../paper.js";
import { pictures } from "../pictures.js";
import { ask, button, div, fill, go, linkTo, onKeys, sourceOf, trouble } from "../widgets.js";
import { formCorners, formPageChoice } from "./form-corners.js";
import { lineEditor } from "./lines.js";
import { typingList } from "./typing.js";

const POLL_MS = 1000;
const PLACED = { lines: "It is read by your lines.", corners: "It is read by your corners.", typed: "It is typed in." };

/** The address may name a cell to select. */
export function openPage(root, [id, numberText, cell]) {
  const [number, path] = [Number(numberText), `stacks/${id}/pages/${numberText}`];
  // A `tool` draws on the picture, takes its pointer, and has a panel of its own.
  const view = new View(
    root,
    { stack: null, placing: null, page: null, fields: null, tool: null, selected: cell },
    render,
  );
  const { state } = view;
  const [pictureOf, paper, problem] = [pictures(view), wholePage(), trouble("There is no such page.")];
  const typed = typedTexts(view, id, () => refresh());
  const deselect = () => view.update({ selected: null });
  const editor = cellEditor(view, id, { pictureOf, onDone: deselect, onClose: deselect });
  const typing = typingList(view, id, typed);
  const [title, back, turning, about, toolPanel] = [el("h1"), div(""), div("row"), div("choices"), div("choices")];
  const body = div("editor", paper.element, div("card side", about, toolPanel, typing.element));
  root.append(div("heading", div("", back, title), turning), problem.element, body, editor.element);
  let drawn = [];

  const refresh = view.poller(load, () => (unfinished(state.stack) ? POLL_MS : null));

  async function load(signal) {
    const [stack, placing] = await Promise.all([poll(`stacks/${id}`, signal), poll(`${path}/placing`, signal)]);
    const [page] = await poll(`stacks/${id}/pages`, signal, { start: number, limit: 1 });
    const isForm = placing.form_sizes.length > 0;
    const fields = state.fields ?? (isForm ? (await poll(`stacks/${id}/tables`, signal))[0].definition.fields : []);
    typed.caughtUp();
    return { stack, placing, page, fields };
  }

  /** Cells get other ids when their lines change, so every correction is saved first. */
  async function send(part, method, json = undefined) {
    await outbox.flush(id);
    await api(`${path}/${part}`, { method, json });
    use(null);
    await refresh();
  }

  const place = view.writes((json) => send("placing", "PUT", json));
  const action = (text, onclick) => button(text, onclick, { className: "writes" });
  const toolButton = (text, make) => button(text, () => use(make(view, { place, cancel: () => use(null) })));

  function use(tool) {
    fill(toolPanel, tool?.panel ?? []);
    view.update({ tool, selected: null });
  }

  function typeIn() {
    const which = formPageChoice(state);
    const json = () => ({ typed_in: true, form_page: Number(which.select.value) });
    if (which.element) ask(view, "Type it in", [which.element], { Start: () => send("placing", "PUT", json()) });
    else place(json());
  }

  paper.element.onpointerdown = (event) => {
    if (!state.tool || !event.isPrimary || event.button) return;
    paper.element.setPointerCapture(event.pointerId);
    state.tool.down(paper.pointOf(event), event.target);
  };
  paper.element.onpointermove = (event) => event.isPrimary && state.tool?.move(paper.pointOf(event));
  paper.element.onpointerup = paper.element.onpointercancel = () => state.tool?.up();
  onKeys(view, (event) => state.tool?.key?.(event));

  function cellOutline(own) {
    const polygon = outline(
      own.corners,
      `${lookOf(own)} ${own.id === state.selected ? "selected" : ""}`,
      shape("title", {}, `${own.label}: ${own.shown}`),
    );
    polygon.onclick = () => {
      view.update({ selected: own.id });
      editor.edit();
    };
    return polygon;
  }

  function aboutPage() {
    const { stack, placing, page } = state;
    if (unfinished(stack)) return [note("The stack is being read. This page can be changed when that has ended.")];
    if (placing.is_set_aside) {
      return [
        note("This page is set aside, so the spreadsheet goes without it."),
        action(
          "Bring it back",
          view.writes(() => send("aside", "DELETE")),
        ),
      ];
    }
    const faults = [
      page?.detail,
      ...(page?.notes ?? []),
      ...(page?.failed_checks ?? []).map((check) => `${check} does not hold.`),
    ];
    const ways = placing.form_sizes.length
      ? [toolButton("Place it by its corners", formCorners), placing.placed !== "typed" && action("Type it in", typeIn)]
      : [toolButton(page?.tables.length ? "Fix the lines" : "Add a table", lineEditor)];
    return [
      ...faults.filter(Boolean).map((fault) => note(fault, "notice")),
      placing.placed
        ? note(PLACED[placing.placed])
        : page?.cells.length > 0 && note("Pick a cell on the picture to correct it."),
      ...(placing.size ? ways : []),
      placing.placed &&
        action(
          "Go back to how it was found",
          view.writes(() => send("placing", "DELETE")),
        ),
      action(
        "Set it aside",
        view.writes(() => send("aside", "PUT")),
      ),
    ];
  }

  function render() {
    const { stack, placing, page, tool } = state;
    const isTyped = placing?.placed === "typed";
    const cells = (!placing?.is_set_aside && page?.cells.filter(({ span }) => span?.[0] !== 0)) || [];
    const selected = isTyped ? undefined : cells.find((each) => each.id === state.selected);
    const table = cells.find((each) => each.table)?.table;
    problem.render(state.unreachable);
    editor.render(selected, selected && typed.textOf(selected));
    paint(back, [table], () => [linkTo("← Results", table ? ["stack", id, table, number] : ["stack", id], "back")]);
    body.hidden = !stack;
    if (!stack) return;
    title.textContent = sourceOf(placing);
    paint(turning, stack.pages, () => [
      note(`${number.toLocaleString()} of ${stack.pages.toLocaleString()}`),
      button("←", () => go(view, "page", id, number - 1), { aria: "Earlier page", disabled: number === 1 }),
      button("→", () => go(view, "page", id, number + 1), { aria: "Later page", disabled: number === stack.pages }),
    ]);
    paint(
      about,
      [unfinished(stack), placing, page?.detail, page?.notes, page?.failed_checks, page?.cells.length],
      aboutPage,
    );
    about.hidden = Boolean(tool);
    typing.render(isTyped && !tool ? cells : []);

    paper.element.style.display = placing.size ? "" : "none";
    paper.element.classList.toggle("editing", Boolean(tool));
    if (!placing.size) return;
    paper.render(pictureOf(`${path}.jpg`), placing.size, page?.cells[0]?.corners, tool?.margin);
    const showing = [tool, page, placing, state.selected];
    if (tool) paper.overlay.replaceChildren(...tool.shapes());
    else if (showing.some((each, at) => each !== drawn[at]))
      paper.overlay.replaceChildren(...(isTyped ? [] : cells.map(cellOutline)));
    drawn = showing;
  }

  view.update();
  refresh();
  return view;
}
