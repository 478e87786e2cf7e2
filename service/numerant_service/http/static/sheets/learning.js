// Learning from a stack's corrections: store them, fine-tune, and read again if the new model passes its test.
// The step that it has reached is kept in the browser, so it goes on whenever the stack is open.

import { api, unfinished } from "../api.js";
import { el, note } from "../dom.js";
import { get, request } from "./requests.js";
import { bar, count, div, remembered } from "./widgets.js";

const inThisTab = new Map();

/** A name of its own, so that one person's sheets never change what answers everyone else. */
export const modelFor = (form) => `sheets-${form || "tables"}`.slice(0, 64);
export const learningOf = (id) => remembered.get(`learning/${id}`) ?? inThisTab.get(id) ?? null;
export const forgetLearning = (id) => remembered.remove(`learning/${id}`);
export const isLearning = (learning) => ["training", "reading"].includes(learning?.step);

function keep(id, learning) {
  inThisTab.set(id, learning);
  remembered.set(`learning/${id}`, learning);
  return learning;
}

export async function beginLearning(stack) {
  const dataset = await api(`stacks/${stack.id}/dataset`, { method: "POST" });
  const json = { base: "fine-tune", dataset: dataset.name, parent: "numbers", model: modelFor(stack.form) };
  const job = await api("train", { method: "POST", json });
  return keep(stack.id, { step: "training", job: job.id, progress: 0 });
}

/** Takes the next step, if it is due. `doubts` is null while the stack is being read. */
export async function advance(stack, doubts) {
  const learning = learningOf(stack.id);
  const next = (changes) => keep(stack.id, { ...learning, ...changes });
  if (learning?.step === "reading" && stack.run > learning.run && doubts !== null) {
    return stack.status === "failed" ? next({ step: "failed", reason: stack.error }) : next({ step: "done", after: doubts });
  }
  if (learning?.step !== "training") return learning;
  try {
    const job = await get(`train/${learning.job}`);
    if (learningOf(stack.id).step !== "training") return learningOf(stack.id); // a later call was answered first
    if (unfinished(job)) return next({ progress: job.progress });
    if (job.status !== "succeeded") return next({ step: "failed", reason: job.error ?? "It was cancelled." });
    if (!job.promoted) return next({ step: "refused", reason: job.reason });
    const again = stack.model === job.model && stack.version === job.version;
    const body = JSON.stringify({ model: job.model, version: job.version });
    if (!again) await request(`stacks/${stack.id}/read`, { method: "POST", body });
    return next({ step: "reading", reason: job.reason, before: doubts, run: stack.run - Number(again) });
  } catch (error) {
    if (error.status === 409) return learningOf(stack.id); // it is being read already
    if (error.status === 404) return next({ step: "failed", reason: error.message });
    throw error;
  }
}

function outcomeOf({ step, before, after, reason }) {
  if (step === "reading") return "Reading the stack again with what was learnt…";
  if (step === "failed") return "Learning did not finish. Your corrections are safe.";
  if (step === "refused") return "Learning did not help, so the readings stay as they were. More corrections may change that.";
  // Once every doubt has been reviewed, only the gate's count of misreadings can show a gain.
  const [, now, then] = (reason?.match(/misreads (\d+) and the old one (\d+)/) ?? []).map(Number);
  const verdict = now < then || after < before ? "Learning helped." : "Learning made no clear gain.";
  const change = before === null || before === after ? "" : `, against ${before} before`;
  return `${verdict} The stack was read again, and has ${after ? count(after, "cell") : "no cell"} in doubt${change}.`;
}

export function learningView(learning) {
  if (!learning) return null;
  if (learning.step === "training") {
    const title = el("strong", {}, "Learning from your corrections…");
    return div("card choices", title, bar(learning.progress, "Learning"), note("This takes a minute or more. You can go on checking."));
  }
  return div("card", el("strong", {}, outcomeOf(learning)), learning.reason && note(learning.reason));
}
