// One doubtful cell after another. Nothing here waits for the server.

import { el, note } from "../dom.js";
import { cellInput, reasonOf, textOf, titleOf } from "./cells.js";
import * as outbox from "./outbox.js";
import { paper } from "./paper.js";
import { pictures } from "./requests.js";
import { emptyQueue, reviewQueue } from "./review-queue.js";
import { bar, button, count, div, fill, link, screenState } from "./widgets.js";

const CELLS_AHEAD = 6;

export function openReview(root, signal, id) {
  const state = emptyQueue();
  const { set, problem, go } = screenState(state, signal, render);
  const { load, lookAhead, answer, undo } = reviewQueue(id, state, set, signal);
  const pictureOf = pictures(signal, set);
  const pageOf = (cell) => pictureOf(`stacks/${id}/pages/${cell.page_number}.jpg`);
  const results = `#sheets/stack/${id}`;
  let shown;

  const [closeUp, sheet, { input, show }] = [paper({ close: true }), paper(), cellInput("sheets-answer")];
  const cutOut = el("img", { alt: "The cell" }); // it comes with the cell, so it stands in until the page has come
  const [title, where, reason, left, saving, others] = [el("h2"), note(""), note("", "reason"), el("strong"), note(""), div("row others")];
  const [progress, ending, onward] = [bar(0, "Cells checked"), el("h2"), link("See the results", results, "onward")];
  const back = button("Undo", undo);
  const buttons = div("row", button("Skip", () => answer(null)), el("button", { className: "primary" }, "Accept"));
  const heading = el("div", { className: "row above", ariaLive: "polite" }, title, where);
  const stage = div("stage", cutOut, closeUp.element);
  const form = el("form", { className: "card" }, heading, stage, reason, div("answer", input, buttons), others);
  const body = div("review", form, div("card side", sheet.element));
  const end = div("card ending", ending, onward);
  const key = (name, does) => el("span", {}, el("kbd", {}, name), ` ${does}`);
  const keys = div("row keys note", key("Enter", "accept"), key("↓", "skip"), key("↑", "undo"), key("?", "words"), key("Esc", "results"));
  root.append(div("row above", link("← Results", results, "back"), div("row", saving, left, back)), progress, problem, body, end, keys);

  form.onsubmit = (event) => (event.preventDefault(), answer(input.value.trim()));
  // The text keeps the focus, and so a phone keeps its keyboard.
  form.onmousedown = (event) => event.target === input || event.preventDefault();
  addEventListener("keydown", onKey, { signal });

  function onKey(event) {
    if (document.querySelector("dialog[open]")) return;
    const untouched = !shown || input.value === textOf(shown); // or Ctrl+Z is for the typing
    const undoing = event.key === "ArrowUp" || (event.key === "z" && (event.ctrlKey || event.metaKey) && untouched);
    const action = undoing ? undo : { ArrowDown: () => answer(null), Escape: () => go(results) }[event.key];
    // A key that is held down must not run through cells that nobody has seen.
    if (action || (event.key === "Enter" && event.repeat)) event.preventDefault();
    if (!event.repeat) action?.();
  }

  function render() {
    const { queue, done, finished } = state;
    const [cell, ahead] = [queue[0], queue.slice(0, CELLS_AHEAD)];
    const remaining = queue.filter((each) => each === cell || !each.settled).length + state.unfetched;
    const { size: unsaved, failure } = outbox.status();
    left.textContent = cell ? `${remaining.toLocaleString("en")} left` : "";
    saving.textContent = failure ? "Not saved" : unsaved ? "Saving…" : done.some((step) => step.text !== null) ? "Saved" : "";
    progress.value = finished ? 1 : done.length / (done.length + remaining || 1);
    back.disabled = !done.length;
    body.hidden = !cell;
    end.hidden = Boolean(cell);
    onward.hidden = !finished;
    if (cell) renderCell(cell);
    else renderEnd(unsaved);
    shown = cell;
    ahead.forEach(pageOf);
    if (!failure) lookAhead(ahead);
  }

  function renderEnd(unsaved) {
    const skipped = state.done.filter((step) => step.text === null).length;
    const outcome = skipped ? `That was the last. You skipped ${count(skipped, "cell")}.` : "Nothing is left to check.";
    ending.textContent = state.finished ? outcome : unsaved ? "Saving your corrections…" : "Looking for doubtful cells…";
    if (state.finished && [document.body, input].includes(document.activeElement)) onward.focus();
  }

  function renderCell(cell) {
    const view = { url: pageOf(cell), size: state.sizes.get(cell.page_number), cells: [cell], selected: cell };
    const ready = Boolean(view.url && view.size);
    if (ready && (cell !== shown || !stage.matches(".ready"))) for (const each of [closeUp, sheet]) each.render(view);
    stage.classList.toggle("ready", ready);
    body.classList.toggle("ready", ready);
    reason.textContent = cell.settled ? "This is no longer in doubt." : reasonOf(cell);
    if (cell === shown) return;
    cutOut.src = cell.picture;
    [title.textContent, where.textContent] = [titleOf(cell), `${cell.file}, page ${cell.page}`];
    const guesses = cell.alternatives.filter(({ text }) => text && text !== cell.text).slice(0, 3);
    const offer = (text, label = text) => button(label, () => answer(text), { tabIndex: -1 });
    fill(others, [el("span", { className: "note" }, "Or"), ...guesses.map(({ text }) => offer(text)), offer("", "Empty"), offer("?", "Words")]);
    show(textOf(cell));
    input.focus({ preventScroll: true });
    input.select();
  }

  set();
  load();
}
