// Cells to accept or correct, a screenful or one at a time. Nothing here waits for the server.

import { choose, count, el, note, paint } from "../../dom.js";
import { View } from "../../view.js";
import { keepingFocus, keyboardSwitch, otherReadings } from "../cell-input.js";
import * as outbox from "../outbox.js";
import { closeUp, outline, wholePage } from "../paper.js";
import { pictures } from "../pictures.js";
import * as remembered from "../remembered.js";
import { bar, button, div, fill, go, linkTo, onLeaving, quiet, sourceOf, trouble } from "../widgets.js";
import { keyHints, reviewKeys } from "./keys.js";
import { ReviewQueue } from "./queue.js";
import { tiles } from "./tiles.js";

const BELOW_TILES = 76; // pixels, for the buttons

/**
 * @param {HTMLElement} root
 * @param {string} id The stack's.
 * @param {object} task
 * @param {(signal: AbortSignal) => Promise<import("./queue.js").Group[]>} task.plan
 * @param {(view: View, skipped: number, again: () => void) => any[]} task.ending What to show when no cell is left.
 * @param {(group: import("./queue.js").Group) => Promise<void>} [task.skipColumn]
 */
export function reviewScreen(root, id, { plan, ending, skipColumn }) {
  const view = new View(root, { isSingle: Boolean(remembered.get("one-at-a-time")), looked: null }, render);
  const { state } = view;
  const grid = tiles(id, { onLook: (looked) => view.update({ looked }), onInsist: insist });
  const queue = new ReviewQueue(view, id, plan, (group) => (state.isSingle ? 1 : grid.fits(group, BELOW_TILES)));
  const [pictureOf, problem] = [pictures(view), trouble("This stack has been deleted, or its cells have changed.")];
  const retyped = new Map(); // by cell id, what was typed before an Undo or a turn to another column
  let drawn;
  root.classList.add("wide", "reviewing");

  const accept = () => queue.answer(grid.accepted());
  const skip = () => queue.answer(grid.typed());
  const columns = el("select", {
    aria: "Column",
    onchange: () => turn(() => queue.turnTo(listed()[Number(columns.value)])),
  });
  const dropping = quiet("Skip this column", view.writes(dropColumn), { title: "Leave it out of the spreadsheet" });
  const [left, saving, progress] = [el("strong"), note(""), bar(0, "Cells checked")];
  const mode = quiet("", switchMode);
  const [back, accepting] = [button("Undo", undo), button("", accept, { className: "primary" })];
  const keys = div("row keys note with-mouse");
  const buttons = div(
    "row buttons",
    keys,
    keyboardSwitch(),
    back,
    keepingFocus(button("Skip", skip)),
    keepingFocus(accepting),
  );
  // A double click must not accept a second screenful.
  accepting.onclick = (event) => (event.detail < 2 || state.isSingle) && accept();

  const [near, page, title, where, reason, others] = [
    closeUp(),
    wholePage(),
    el("strong"),
    note(""),
    note("", "reason"),
    div(""),
  ];
  const side = div("card side", div("", title, where), near.element, reason, others, page.element);
  const [body, end] = [div("review", grid.element, side), div("card ending")];
  const top = div(
    "row above",
    div("row", linkTo("← Results", ["stack", id], "back"), columns, left, saving),
    div("row", dropping, mode),
  );
  root.append(top, progress, problem.element, body, end, buttons);

  reviewKeys(view, grid, { accept, skip, undo, leave: () => go(view, "stack", id), rest });
  onLeaving(view, () => outbox.put(id, grid.typed()));

  /** The group in view, and those to come. */
  function listed() {
    return [...new Set([queue.screen?.group, ...queue.groups])].filter(Boolean);
  }

  /** Where the keyboard waits. */
  function rest() {
    (state.isSingle ? grid.all()[0]?.input : accepting)?.focus({ preventScroll: true });
  }

  /** Put other cells on the screen, and keep what was typed into these. */
  function turn(action) {
    outbox.put(id, grid.typed());
    action();
  }

  function undo() {
    const [typing, answers] = [grid.typed(), queue.done.at(-1)?.answers];
    if (!answers) return;
    for (const [cell, text] of [...typing, ...answers]) if (text !== cell.text) retyped.set(cell.id, text);
    queue.undo();
  }

  function insist(own) {
    outbox.insist(own.held);
    own.tile.classList.add("kept");
    if (grid.all().every(({ tile }) => tile.matches(".kept"))) skip();
  }

  function switchMode() {
    remembered.set("one-at-a-time", !state.isSingle);
    view.update({ isSingle: !state.isSingle });
    turn(() => queue.turnTo());
  }

  async function dropColumn() {
    const { group } = queue.screen;
    await skipColumn(group);
    queue.drop(group);
  }

  function again() {
    queue.isFinished = false;
    queue.advance();
  }

  function render() {
    const { screen, done, isFinished } = queue;
    const answered = done.reduce((sum, step) => sum + step.cells.length, 0);
    const isSaving = outbox.unsent(id).length > 0;
    problem.render(queue.error);
    body.classList.toggle("single", state.isSingle);
    left.textContent = queue.left ? `${queue.left.toLocaleString()} left` : "";
    const saved = done.some((step) => step.answers.length) ? "Saved" : "";
    saving.textContent = outbox.status().failure ? "Not saved" : isSaving ? "Saving…" : saved;
    progress.value = isFinished ? 1 : answered / (answered + queue.left || 1);
    mode.textContent = state.isSingle ? "Show a screenful" : "One at a time";
    back.disabled = !done.length;
    buttons.classList.toggle("idle", !screen);
    columns.disabled = listed().length < 2;
    columns.hidden = !listed().length;
    choose(
      columns,
      listed().map((group, at) => [at, group.title]),
      "0",
    );
    dropping.hidden = !skipColumn || !screen?.group.table;
    paint(keys, state.isSingle, () => keyHints(state.isSingle));
    if (screen !== drawn) showScreen(screen);
    side.style.visibility = screen ? "" : "hidden";
    body.classList.toggle("idle", !screen);
    end.hidden = Boolean(screen);
    if (screen) renderSide(state.looked);
    else renderEnd(isSaving);
  }

  function showScreen(screen) {
    drawn = screen;
    grid.show(screen, retyped);
    for (const cell of screen?.cells ?? []) retyped.delete(cell.id);
    [state.looked] = grid.all();
    accepting.textContent = screen?.cells.length > 1 ? `Accept all ${screen.cells.length}` : "Accept";
    if (screen) rest();
  }

  function renderSide(own) {
    const { cell, held } = own;
    const url = pictureOf(`stacks/${id}/pages/${cell.page_number}.jpg`);
    near.render(url, cell);
    page.render(url, cell.page_size, cell.corners);
    page.overlay.replaceChildren(outline(cell.corners, "selected"));
    title.textContent = cell.label;
    where.textContent = sourceOf(cell);
    reason.textContent = held?.held ?? cell.note;
    reason.classList.toggle("doubted", Boolean(held) || cell.status === "uncertain");
    const pick = (text) => {
      grid.write(state.looked, text);
      if (state.isSingle) accept();
      else rest();
    };
    paint(others, [cell.id, cell.others], () => [otherReadings(cell, pick)]);
    const [next] = queue.groups[0]?.cells ?? [];
    if (next) pictureOf(`stacks/${id}/pages/${next.page_number}.jpg`);
  }

  function renderEnd(isSaving) {
    const skipped = queue.done.reduce(
      (sum, step) => sum + (step.group.isHeld ? 0 : step.cells.length - step.answers.length),
      0,
    );
    const waiting = isSaving ? `Saving ${count(outbox.unsent(id).length, "answer")}…` : "Looking for cells…";
    if (!queue.isFinished) {
      end.dataset.shows = "";
      return fill(end, [el("h2", {}, queue.error ? "" : waiting)]);
    }
    if (end.dataset.shows === "ending") return;
    end.dataset.shows = "ending";
    fill(end, ending(view, skipped, again));
    /** @type {HTMLElement} */ (end.querySelector("a.onward"))?.focus();
  }

  queue.advance();
  return view;
}
