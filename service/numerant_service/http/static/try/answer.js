import { $, el, paint, percent, track } from "../dom.js";

const sureness = (confidence) => (confidence > 0.999 ? "Over 99.9% sure" : `${percent(confidence)} sure`);
let filledFrom = null; // the reply whose text the correction field was given, which the user may since have edited

/** Whether the answer is about exactly what the pad shows. Only then may it be corrected. */
export const isCurrent = ({ answer, revision }) => answer?.revision === revision;

export function renderAnswer(state, onCorrect) {
  const { answer, error, reading, correction, severalDigits } = state;
  $("no-answer").hidden = Boolean(answer || error);
  $("no-answer").textContent = reading ? "Reading…" : "The answer appears here as you draw.";
  $("read-error").hidden = !error;
  $("read-error").firstElementChild.textContent = error ?? "";
  $("answer").hidden = !answer;
  if (!answer) return;

  const { reply, mode } = answer;
  const current = isCurrent(state);
  const status = current ? reply.status : "out of date";
  $("answer").className = current ? mode : `${mode} stale`;
  $("reading").textContent = String(reply.text ?? reply.digit ?? "") || "–";
  Object.assign($("status"), { textContent: status, className: `badge ${current ? status : ""}` });
  $("confidence").textContent = reply.status === "blank" ? "No ink found" : sureness(reply.confidence);
  $("seen").hidden = !reply.seen;
  if (reply.seen) $("seen").firstElementChild.src = reply.seen;
  $("suggestion").hidden = !(current && severalDigits);
  $("detail").textContent =
    reply.detail ?? (reply.value != null && `${reply.value}` !== reply.text ? `Its value is ${reply.value}.` : "");
  $("answered-by").textContent = `${reply.model}, version ${reply.version}`;

  const correctable = current && reply.status !== "blank";
  const choices = reply.status === "blank" ? [] : choicesOf(reply, mode);
  paint($("bars"), [choices, correctable], () =>
    choices.map((choice, index) => bar(choice, index, correctable, onCorrect)),
  );
  $("correct-number").hidden = mode !== "number";
  for (const control of $("correct-number").elements) control.disabled = !current;
  if (filledFrom !== reply) $("correct-text").value = reply.text ?? "";
  filledFrom = reply;
  $("correct-hint").textContent = correction ? stored(correction.label, mode) : correctable ? HINTS[mode] : "";
  $("undo").hidden = !correction;
}

const HINTS = {
  digit: "Wrong? Choose the right digit to store it as a correction.",
  number: "Wrong? Choose the right reading, or type it.",
};

function stored(label, mode) {
  return `Stored as ${mode === "digit" ? `a ${label}` : label || "an empty field"}, in the data set “feedback”.`;
}

function choicesOf(reply, mode) {
  if (mode === "digit") return [...reply.probabilities.entries()];
  return [reply, ...(reply.alternatives ?? [])].map(({ text, confidence }) => [text, confidence]);
}

function bar([label, share], index, correctable, onCorrect) {
  const shown = label === "" ? "nothing" : label;
  const aria = `${shown}: ${percent(share)}${correctable ? ". Store as the right answer" : ""}`;
  const options = {
    id: `bar-${index}`,
    className: "writes",
    aria,
    disabled: !correctable,
    onclick: () => onCorrect(label),
  };
  return el("button", options, el("span", {}, shown), track(share), el("span", { className: "note" }, percent(share)));
}
