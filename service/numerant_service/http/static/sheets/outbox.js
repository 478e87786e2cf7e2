// Corrections are saved one at a time, behind the person's back. Each is kept in the browser until the server has it.

import { isFinal, request } from "./requests.js";
import { remembered } from "./widgets.js";

const RETRY_MS = 3000;
const TIMEOUT_MS = 30_000;

const edits = new Map();
const changes = new EventTarget();
let sending = null;
let failure = null;
let refusal = null;
let retry = null;

const keyOf = (stack, cell) => `edit/${stack}/${cell}`;
const announce = (saved) => changes.dispatchEvent(new CustomEvent("change", { detail: saved }));

export const status = () => ({ failure, refusal, size: edits.size });
export const waiting = (stack, cell) => edits.get(keyOf(stack, cell));

/** The listener is given the edit, if the change is that the server has answered one. */
export function watch(listener, signal) {
  changes.addEventListener("change", (event) => listener(event.detail), { signal });
}

/** A text of null takes the correction back. */
export function put(stack, cell, text) {
  const edit = { stack, cell: cell.id, page: cell.page_number, text };
  edits.set(keyOf(stack, cell.id), edit);
  remembered.set(keyOf(stack, cell.id), edit);
  announce();
  if (!failure) send();
}

export function resume() {
  for (const key of remembered.under("edit/")) if (remembered.get(key)) edits.set(key, remembered.get(key));
  send();
}

export function dismiss() {
  refusal = null;
  announce();
}

export function send() {
  clearTimeout(retry);
  if (edits.size) sending ??= sendAll();
  return sending;
}

/** For what must include every correction. */
export async function flush() {
  await send();
  if (edits.size) throw new Error("Some corrections have not been saved yet. Try again when they have.");
}

async function sendAll() {
  while (edits.size) {
    const [key, edit] = edits.entries().next().value;
    const how = edit.text === null ? { method: "DELETE" } : { method: "PATCH", body: JSON.stringify({ text: edit.text }) };
    try {
      await request(`stacks/${edit.stack}/cells/${edit.cell}`, { ...how, signal: AbortSignal.timeout(TIMEOUT_MS) });
    } catch (error) {
      if (error.status === 401 || !isFinal(error)) {
        failure = error.message;
        if (error.status !== 401) retry = setTimeout(send, RETRY_MS); // or the key would be asked for without end
        break;
      }
      refusal = `A correction on page ${edit.page} was not saved. ${error.message}`;
    }
    failure = null;
    if (edits.get(key) === edit) {
      edits.delete(key);
      remembered.remove(key);
    }
    announce(edit);
  }
  sending = null;
  announce();
}
