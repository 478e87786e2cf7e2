import { unfinished } from "../api.js";
import { $, badge, count, el, link, note, paint, percent, track, when, writeButton } from "../dom.js";
import { lossChart } from "./chart.js";
import { regularisers } from "./regularisers.js";

export function renderChart({ overlaid, details, colours }) {
  const jobs = overlaid.map((id) => details[id]).filter(Boolean);
  const runs = jobs.filter(({ curves }) => curves?.epoch.length).map((job) => ({ ...job, colour: colours[job.id] }));
  const width = $("chart").clientWidth;
  const nothing = jobs.some(unfinished) ? "Waiting for the first epoch…" : "Start a run, or tick one below.";
  const drawn = runs.map(({ id, colour, status, curves }) => [id, colour, status, curves.epoch.length]);
  paint($("chart"), [drawn, width, nothing], () => [runs.length ? lossChart(runs, width) : note(nothing, "empty")]);
  paint($("legend"), drawn, () =>
    runs.map(({ model, settings, colour }) =>
      el("li", { className: "note", style: { "--run": colour } }, `${model}: ${inWords(settings)}`),
    ),
  );
}

export function renderRuns({ jobs, offset, hasOlder, overlaid, colours, models }, actions) {
  // Progress is painted apart, so that the buttons beside it stay put.
  const steady = jobs?.map(({ id, status }) => [id, status]);
  paint($("jobs"), [steady, overlaid, models], () => {
    if (!jobs?.length) return [el("li", { className: "empty" }, jobs ? "No runs yet." : "Loading…")];
    return jobs.map((job) => row(job, overlaid.includes(job.id) && colours[job.id], models, actions));
  });
  for (const { id, progress, stage, epoch, settings } of jobs?.filter(unfinished) ?? []) {
    const doing = epoch && stage === "training" ? `training: epoch ${epoch} of ${settings.epochs}` : stage;
    paint($(`progress-${id}`), [progress, doing], () => [track(progress), note(doing)]);
  }
  $("newer").hidden = !offset;
  $("older").hidden = !hasOlder;
}

function inWords(settings) {
  if (!settings) return "";
  const { base, dataset, parent, epochs, label_noise: noise } = settings;
  return [
    `${base ?? "own recipe"} on ${dataset}${parent ? `, from ${parent}` : ""}`,
    count(epochs, "epoch"),
    noise && `${percent(noise, 0)} of labels random`,
    ...regularisers(settings),
  ]
    .filter(Boolean)
    .join(" · ");
}

function epochsRun({ epoch, kept_epoch: kept, settings }) {
  const ran =
    epoch < settings.epochs ? `Stopped after epoch ${epoch} of ${settings.epochs}` : `Ran ${count(epoch, "epoch")}`;
  return `${ran}${kept && kept !== epoch ? `, and kept the weights of epoch ${kept}` : ""}.`;
}

function outcome(job, model, exists) {
  if (job.status !== "succeeded") return badge(job.status);
  if (model?.live === job.version) return badge("live");
  if (!exists) return badge("version deleted");
  return job.promoted ? badge("was live") : el("span", { className: "badge uncertain" }, "not live");
}

function row(job, colour, models, { overlay, cancel, remove }) {
  const model = models.find(({ name }) => name === job.model);
  const exists = model?.versions.some(({ version }) => version === job.version);
  const onchange = ({ target }) => overlay(job.id, target.checked);
  const tick = el("input", { id: `overlay-${job.id}`, type: "checkbox", checked: Boolean(colour), onchange });
  return el(
    "li",
    { style: colour ? { "--run": colour } : {} },
    el(
      "div",
      { className: "row" },
      el("label", {}, tick, el("span", {}, job.model)),
      outcome(job, model, exists),
      note(when(job.created)),
      job.accuracy !== null && el("span", { className: "figure" }, percent(job.accuracy, 2)),
    ),
    note(inWords(job.settings)),
    unfinished(job) && el("div", { id: `progress-${job.id}`, className: "progress" }),
    job.status === "succeeded" && job.epoch > 0 && note(epochsRun(job)),
    job.reason && note(job.reason),
    job.error && note(job.error, "note error"),
    el(
      "div",
      { className: "row" },
      exists && link("Try it", "try", job.model, job.version),
      exists && link("Scores", "models", job.model, job.version),
      unfinished(job)
        ? writeButton("Cancel", `cancel-${job.id}`, () => cancel(job))
        : writeButton("Remove", `remove-${job.id}`, () => remove(job)),
    ),
  );
}
