// The doubtful cells of a stack, fetched ahead of the person who answers them.

import * as outbox from "./outbox.js";
import { get, isFinal } from "./requests.js";

const BATCH = 40;
const RETRY_MS = 3000;

/** `queue[0]` is the cell in view. `done` holds what Undo goes back through. */
export const emptyQueue = () => ({ queue: [], done: [], next: null, unfetched: 0, found: 0, finished: false, sizes: new Map() });

export function reviewQueue(id, state, set, signal) {
  const looks = new Map();
  let loading = false;
  let looked = false;

  async function load() {
    if (loading || signal.aborted || state.finished || state.queue.length > BATCH / 2) return;
    // A correction can put other cells of its sum in doubt, so at the end the stack is gone through again.
    if (!state.next && (state.queue.length || (looked && outbox.status().size))) return;
    loading = true;
    const [after, steps] = [state.next, state.done.length];
    try {
      const reply = await get(`stacks/${id}/review?limit=${BATCH}${after ? `&after=${after}` : ""}`);
      const known = new Set([...state.queue, ...state.done.map((step) => step.cell)].map((cell) => cell.id));
      const fresh = reply.cells.filter((cell) => !known.has(cell.id) && (outbox.waiting(id, cell.id)?.text ?? null) === null);
      const queue = [...state.queue, ...fresh];
      const unfetched = reply.next ? Math.max(0, (reply.total ?? state.unfetched) - reply.cells.length) : 0;
      if (!after) state.found = 0;
      state.found += fresh.length;
      const finished = !queue.length && !reply.next && !state.found && !outbox.status().size && steps === state.done.length;
      [loading, looked] = [false, true];
      set({ queue, unfetched, finished, next: reply.next, error: null });
      load();
    } catch (error) {
      loading = false;
      set({ error: error.message });
      if (!isFinal(error)) setTimeout(load, RETRY_MS);
    }
  }

  /** Learns a page's size, and which of its cells a correction has settled. */
  async function look(number) {
    const mine = {};
    looks.set(number, mine);
    const [page] = await get(`stacks/${id}/pages?start=${number}&limit=1`).catch(() => []);
    if (looks.get(number) !== mine) return;
    if (!page) return looks.delete(number);
    state.sizes.set(number, page.size);
    if (!page.cells.some((cell) => outbox.waiting(id, cell.id))) {
      const now = new Map(page.cells.map((cell) => [cell.id, cell]));
      for (const cell of state.queue) if (now.has(cell.id)) cell.settled = now.get(cell.id).status !== "uncertain";
    }
    set();
  }

  function lookAhead(cells) {
    for (const { page_number } of cells) if (!looks.has(page_number)) look(page_number);
  }

  /** With a text of null, the cell is skipped. */
  function answer(text) {
    const [cell, ...rest] = state.queue;
    if (!cell) return;
    const next = rest.findIndex((each) => !each.settled);
    const passed = rest.splice(0, next < 0 ? rest.length : next);
    state.done.push({ cell, text, passed });
    state.queue = rest;
    if (text !== null) outbox.put(id, cell, text);
    set();
    load();
  }

  function undo() {
    if (!state.done.length) return;
    const { cell, text, passed } = state.done.pop();
    const back = [cell, ...passed].map((each) => ({ ...each, settled: false }));
    state.queue = [...back, ...state.queue.filter((each) => !back.some(({ id }) => id === each.id))];
    state.finished = false;
    if (text !== null) outbox.put(id, cell, null);
    set();
  }

  outbox.watch((saved) => {
    if (saved?.stack === id && state.queue.some((cell) => cell.page_number === saved.page)) look(saved.page);
    set();
    load();
  }, signal);

  return { load, lookAhead, answer, undo };
}
