// Corrections are saved behind the person's back. Each is kept in the browser until the server has taken it.
// One that the server takes for a slip is *held*, with its reason, until it is changed, insisted on or discarded.

import { api, isFinal } from "../api.js";
import * as remembered from "./remembered.js";

const RETRY_MS = 3000;
const TIMEOUT_MS = 30_000;
const AT_ONCE = 200;

/**
 * @typedef {object} Edit
 * @property {string} stack
 * @property {string} cell Its id.
 * @property {number} page
 * @property {string | null} text Null takes the correction back.
 * @property {string} [label]
 * @property {string | null} [table]
 * @property {boolean} [careful] Whether the server may hold it back.
 * @property {string} [held] Why it did.
 * @property {boolean} [alone] It was refused with others, and any one of them may be the cause.
 */

/** @type {Map<string, Edit>} */
const edits = new Map();
const changes = new EventTarget();
let sending = null;
let failure = null;
let refusal = null;
let retry = null;

const keyOf = (stack, cell) => `edit/${stack}/${cell}`;
const announce = (saved = []) => changes.dispatchEvent(new CustomEvent("change", { detail: saved }));
const ofStack = (stack) => [...edits.values()].filter((edit) => !stack || edit.stack === stack);

export const status = () => ({ failure, refusal });
export const waiting = (stack, cell) => edits.get(keyOf(stack, cell));
export const unsent = (stack = "") => ofStack(stack).filter((edit) => !edit.held);
export const held = (stack = "") => ofStack(stack).filter((edit) => edit.held);

/** The listener is given the edits that the server has just taken, if that is the change. */
export function watch(listener, signal = undefined) {
  changes.addEventListener("change", (/** @type {CustomEvent} */ event) => listener(event.detail), { signal });
}

/** `answers` pairs cells with their texts. */
export function put(stack, answers) {
  for (const [{ id, page_number, label, table }, text] of answers) {
    keep({ stack, cell: id, page: page_number, label, table, text, careful: true });
  }
  changed();
}

export function insist(edit) {
  keep({ ...edit, careful: false, held: undefined });
  changed();
}

export function discard(edit) {
  drop(edit);
  announce();
}

export function forget(stack) {
  ofStack(stack).forEach(discard);
}

export function resume() {
  for (const edit of remembered.keysUnder("edit/").map(remembered.get)) if (edit) keep(edit);
  changed();
}

export function dismiss() {
  refusal = null;
  announce();
}

export function send() {
  clearTimeout(retry);
  if (unsent().length) sending ??= sendAll();
  return sending;
}

/** For what must include every correction. */
export async function flush(stack) {
  await send();
  if (unsent(stack).length) throw new Error("Some corrections have not been saved yet. Try again when they have.");
  if (held(stack).length) throw new Error("A correction is held back. Fix it, keep it or discard it first.");
}

function keep(edit) {
  edits.set(keyOf(edit.stack, edit.cell), edit);
  remembered.set(keyOf(edit.stack, edit.cell), edit);
}

function drop(edit) {
  edits.delete(keyOf(edit.stack, edit.cell));
  remembered.remove(keyOf(edit.stack, edit.cell));
}

function changed() {
  announce();
  if (!failure) send();
}

async function sendAll() {
  while (unsent().length) {
    const [first] = unsent();
    const alike = unsent(first.stack).filter((edit) => edit.careful === first.careful);
    const batch = first.alone ? [first] : alike.slice(0, AT_ONCE);
    try {
      const saved = await sendBatch(batch);
      failure = null;
      announce(saved);
    } catch (error) {
      failure = error.message;
      if (!error.refused) retry = setTimeout(send, RETRY_MS); // or the key would be asked for without end
      break;
    }
  }
  sending = null;
  announce();
}

/** Gives the edits that were saved. It throws only if they are worth sending again as they are. */
async function sendBatch(batch) {
  const [{ stack, careful, page }] = batch;
  const json = { texts: Object.fromEntries(batch.map((edit) => [edit.cell, edit.text])), careful };
  const unchanged = () => batch.filter((edit) => waiting(stack, edit.cell) === edit);
  try {
    const { queried } = await api(`stacks/${stack}/cells`, { method: "PATCH", json, timeout: TIMEOUT_MS });
    for (const edit of unchanged()) {
      if (queried[edit.cell]) keep({ ...edit, held: queried[edit.cell] });
      else drop(edit);
    }
    return batch.filter((edit) => !queried[edit.cell]);
  } catch (error) {
    if (error.refused || !isFinal(error)) throw error;
    if (batch.length > 1) {
      for (const edit of batch) edit.alone = true;
    } else {
      unchanged().forEach(drop);
      const reason = error.status === 404 ? "Its cell no longer exists." : error.message;
      refusal = `A correction on page ${page} was not saved. ${reason}`;
    }
    return [];
  }
}
