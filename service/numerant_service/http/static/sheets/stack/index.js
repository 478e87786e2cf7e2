// One stack: how far it has been read, what is left to do, and its joined tables.

import { api, poll, unfinished } from "../../api.js";
import { confirmed, count, el, note, paint } from "../../dom.js";
import { View } from "../../view.js";
import { cellEditor, typedTexts } from "../cell-editor.js";
import { membersKey, membersOf } from "../definitions.js";
import * as outbox from "../outbox.js";
import { pictures } from "../pictures.js";
import { doubtsIn } from "../to-do.js";
import { address, button, div, go, linkTo, quiet, trouble } from "../widgets.js";
import { columnActions } from "./columns.js";
import { download } from "./download.js";
import { news } from "./news.js";
import { pager, shownPages } from "./pager.js";
import { joinedTable } from "./table.js";

const POLL_MS = 1000;
const WHICH_FILE = "XLSX is the one for spreadsheets: from a CSV, they drop leading zeros and make dates of fractions.";

/** The address may name a table, a page that it is to show, and a cell to select there. */
export function openStack(root, [id, key, page, cell]) {
  const start = {
    stack: null,
    tables: [],
    table: null,
    rows: null,
    open: null,
    isOpenStale: true,
    wantsReading: false,
    savedAs: null,
  };
  const view = new View(root, { ...start, key, page: Number(page) || 1, selected: cell, edition: null }, render);
  const { state } = view;
  const typed = typedTexts(view, id, reload);
  let reloads = 0;
  let isCounting = false;
  root.classList.add("wide");

  /** A handler that changes the stack on the server. */
  const change = (action) =>
    view.writes(async () => {
      try {
        await action();
      } finally {
        reload();
      }
    });
  const readAgain = change(async () => {
    await api(`stacks/${id}/read`, { method: "POST" });
    view.update({ wantsReading: false });
  });
  const learn = change(async () => {
    await outbox.flush(id);
    scrollTo({ top: 0 }); // to where its progress shows
    await api(`stacks/${id}/learn`, { method: "POST" });
  });

  const columns = columnActions(view, id, reload);
  const editor = cellEditor(view, id, {
    pictureOf: pictures(view),
    onDone: (step) => table.move(step),
    onClose: deselect,
  });
  const table = joinedTable(view, id, { typed, editor, onColumn: columns.edit, onEscape: deselect });
  const [problem, paging, told] = [
    trouble("This stack has been deleted."),
    pager(turnTo),
    news(id, { change, readAgain }),
  ];

  const [title, about, tabs] = [el("h1"), note(""), div("row tabs")];
  const review = linkTo("", ["review", id], "onward");
  const save = (format) =>
    button(
      `Download ${format.toUpperCase()}`,
      view.writes(() => download(state.stack, format)),
      { className: "writes" },
    );
  const downloads = [save("xlsx"), save("csv")];
  const actions = div("actions", div("row", review, ...downloads), note(WHICH_FILE));
  const [choosing, saving] = [quiet("Choose columns", columns.choose), quiet("Save as a form", columns.saveAsForm)];
  const tools = div("row tools", choosing, quiet("Sums", columns.sums), saving);
  const legend = div(
    "row key",
    el("span", { className: "is-uncertain" }, "in doubt"),
    el("span", { className: "is-corrected" }, "checked"),
  );
  const sheet = div("card joined", tabs, div("row above", tools, div("row", legend, paging.element)), table.element);
  const whenRead = [
    button("Spot check", () => go(view, "check", id)),
    button("Learn this handwriting", learn, { className: "writes", title: "From the sure cells and your corrections" }),
    button("Read again", readAgain, { className: "writes" }),
  ];
  const foot = div("row foot", ...whenRead, quiet("Delete this stack", view.writes(remove)));
  const heading = div("heading", div("", linkTo("← All sheets", [], "back"), title, about), actions);
  root.append(heading, problem.element, told.element, sheet, foot, editor.element);

  const refresh = view.poller(load, () => (unfinished(state.stack) ? POLL_MS : null), loadOpen);

  // Somebody else may have worked on the stack meanwhile.
  document.addEventListener("visibilitychange", () => document.hidden || reload(), { signal: view.signal });

  async function load(signal) {
    const stack = await poll(`stacks/${id}`, signal);
    const edition = `${stack.run} ${stack.pages_read} ${stack.status}`;
    if (edition === state.edition && unfinished(stack)) return { stack };
    const tables = await api(`stacks/${id}/tables`, { signal });
    const own = tables.find((each) => each.key === state.key) ?? tables[0];
    const pages = own ? shownPages(own, state.page) : [];
    const query = { start: pages[0], limit: pages.length };
    const rows = pages.length ? await api(`stacks/${id}/tables/${own.key}/rows`, { signal, query }) : [];
    typed.caughtUp();
    return { stack, tables, table: own, rows, edition, isOpenStale: state.isOpenStale || edition !== state.edition };
  }

  /** It goes through every page, so the table does not wait for it, and a second waits for the first. */
  async function loadOpen() {
    if (unfinished(state.stack) || !state.isOpenStale || isCounting) return;
    const asked = reloads;
    const request = async (signal) => ({
      open: await api(`stacks/${id}/open`, { signal }),
      isOpenStale: asked !== reloads,
    });
    isCounting = true;
    await view.load("open", request, (unreachable) => ({ unreachable }));
    isCounting = false;
    if (state.isOpenStale && !state.unreachable?.refused) setTimeout(refresh, POLL_MS);
  }

  function reload() {
    reloads++;
    view.update({ edition: null, isOpenStale: true });
    refresh();
  }

  function turnTo(number, tableKey = state.table.key) {
    history.replaceState(null, "", address("stack", id, tableKey, number));
    view.update({
      key: tableKey,
      page: number,
      rows: null,
      selected: null,
      edition: unfinished(state.stack) ? null : state.edition,
    });
    refresh();
  }

  function deselect() {
    view.update({ selected: null });
  }

  async function remove() {
    if (
      !(await confirmed(
        "Delete this stack?",
        "Its pages and your corrections go too. This cannot be undone.",
        "Delete",
      ))
    )
      return;
    await api(`stacks/${id}`, { method: "DELETE" });
    outbox.forget(id);
    go(view);
  }

  function tab(each, at) {
    const text = `Table ${at + 1} · ${count(membersOf(each.definition).length, "column")}, ${count(each.pages.length, "page")}`;
    return button(text, () => turnTo(1, each.key), { id: `table-${each.key}`, ariaPressed: each === state.table });
  }

  function render() {
    const { stack, open, tables } = state;
    const selected = state.rows?.flatMap((row) => row.cells).find((each) => each && each.id === state.selected);
    problem.render(state.unreachable);
    editor.render(selected, selected && typed.textOf(selected));
    actions.hidden = foot.hidden = !stack;
    sheet.hidden = !state.table?.pages.length;
    title.textContent = stack?.title ?? (state.unreachable ? "Stack" : "Loading…");
    if (!stack) return;
    const layout = stack.form ? `the form “${state.table?.definition.title ?? stack.form}”` : "tables";
    about.textContent = `${count(stack.pages, "page")} · ${layout}`;
    const doubts = open && !unfinished(stack) ? doubtsIn(open) : 0;
    review.hidden = !doubts;
    review.textContent = `Review ${count(doubts, "doubtful cell")}`;
    for (const each of [...downloads, ...whenRead]) each.disabled = unfinished(stack);
    told.render(state);
    if (!state.table) return;
    tabs.hidden = tables.length < 2;
    paint(tabs, [tables.map((each) => [each.key, each.pages.length]), state.table.key], () => tables.map(tab));
    choosing.hidden = saving.hidden = membersKey(state.table.definition) === "fields";
    paging.render(state.table, state.page);
    table.render();
  }

  view.update();
  refresh();
  return view;
}
