// One stack: how far it has been read, its results, and what can be done with them.

import { unfinished } from "../api.js";
import { el, note } from "../dom.js";
import { advance, beginLearning, isLearning, learningOf, learningView, forgetLearning } from "./learning.js";
import * as outbox from "./outbox.js";
import { download, get, isFinal, request } from "./requests.js";
import { pagesAtOnce, results } from "./results.js";
import { bar, button, count, div, fill, link, screenState } from "./widgets.js";

const POLL_MS = 1000;
const RETRY_MS = 3000;

export function openStack(root, signal, id) {
  const state = { stack: null, start: 1, pages: null, page: 1, selected: null, doubts: null, learning: learningOf(id), lost: null };
  const { set, once, problem, go } = screenState(state, signal, render);
  const table = results(id, state, set, signal, turnTo);
  let latest = 0;
  let timer = null;

  const review = link("", `#sheets/review/${id}`, "onward");
  const save = (format) => button(`Download ${format.toUpperCase()}`, once(() => saveAs(format)));
  const finished = [save("xlsx"), save("csv"), button("Learn from my corrections", once(learn))];
  const again = button("Read again", once(readAgain));
  const actions = div("row", review, ...finished, again);
  const [title, about, news] = [el("h1"), note(""), el("div", { className: "news" })];
  const foot = div("row", button("Delete this stack", once(remove), { className: "quiet" }));
  root.append(link("← All sheets", "#sheets", "back"), div("heading", div("", title, about), actions), problem, news, table.element, foot);

  signal.addEventListener("abort", () => clearTimeout(timer));
  outbox.watch((saved) => (saved && !outbox.status().size ? refresh() : set()), signal);

  /** Only the latest call paints, and it alone goes on polling. */
  async function refresh() {
    const mine = ++latest;
    const isLatest = () => mine === latest && !signal.aborted;
    clearTimeout(timer);
    try {
      const stack = await get(`stacks/${id}`);
      const pages = await get(`stacks/${id}/pages?start=${state.start}&limit=${pagesAtOnce(stack)}`);
      if (!isLatest()) return;
      set({ stack, pages, lost: null });
      // Counting goes through every page, so the table does not wait for it.
      const doubts = unfinished(stack) ? null : (await get(`stacks/${id}/review?limit=1`)).total;
      if (!isLatest()) return;
      set({ doubts });
      await follow(isLatest, unfinished(stack));
    } catch (error) {
      if (isLatest()) retry(error, refresh);
    }
  }

  /** While the model trains, only its job is polled. */
  async function follow(isLatest, reading) {
    const learning = await advance(state.stack, state.doubts);
    if (!isLatest()) return;
    set({ learning, lost: null });
    const again = () => follow(isLatest, false).catch((error) => isLatest() && retry(error, refresh));
    if (reading || learning?.step === "reading") timer = setTimeout(refresh, POLL_MS);
    else if (isLearning(learning)) timer = setTimeout(again, POLL_MS);
  }

  function retry(error, action) {
    set({ lost: isFinal(error) ? error.message : `${error.message} Trying again…` });
    if (!isFinal(error)) timer = setTimeout(action, RETRY_MS);
  }

  function turnTo(number) {
    const page = Math.min(Math.max(Math.floor(number) || 1, 1), state.stack.pages);
    set({ start: page, page, pages: null, selected: null });
    refresh();
  }

  async function saveAs(format) {
    await outbox.flush();
    await download(`stacks/${id}/results?format=${format}`, `${state.stack.first_file.replace(/\.\w+$/, "")}.${format}`);
  }

  async function learn() {
    await outbox.flush();
    set({ learning: await beginLearning(state.stack) });
    refresh();
  }

  async function readAgain() {
    await request(`stacks/${id}/read`, { method: "POST" });
    await refresh();
  }

  async function remove() {
    if (!confirm("Delete this stack, with its pages and your corrections? This cannot be undone.")) return;
    await request(`stacks/${id}`, { method: "DELETE" });
    forgetLearning(id);
    go("#sheets");
  }

  function render() {
    const { stack, doubts, learning, lost, busy } = state;
    actions.hidden = foot.hidden = table.element.hidden = !stack;
    title.textContent = stack?.first_file ?? (lost ? "Stack" : "Loading…");
    const progress = stack && unfinished(stack) && `Reading: ${stack.pages_read.toLocaleString("en")} of ${count(stack.pages, "page")}`;
    fill(news, [
      lost && note(lost, "problem"),
      stack?.error && note(`The reading stopped. ${stack.error}`, "problem"),
      stack?.left_out.length > 0 && note(`Left out, as neither pictures nor PDFs: ${stack.left_out.join(", ")}`),
      progress && div("card choices", el("strong", {}, progress), bar(stack.progress, "Pages read")),
      learningView(learning),
    ]);
    if (!stack) return;
    const clear = doubts === 0 ? " · no cell is in doubt" : "";
    about.textContent = `${count(stack.pages, "page")} · ${stack.form ? `the form “${stack.form}”` : "ruled tables"}${clear}`;
    review.hidden = !doubts;
    review.textContent = `Review ${count(doubts ?? 0, "doubtful cell")}`;
    for (const each of finished) each.disabled = busy || unfinished(stack);
    finished.at(-1).disabled ||= isLearning(learning);
    again.hidden = stack.status !== "failed";
    table.render();
  }

  set();
  refresh();
}
