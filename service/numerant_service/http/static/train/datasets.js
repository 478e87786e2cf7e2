import { $, count, el, note, paint, writeButton } from "../dom.js";
import { PUBLISHED } from "./form.js";

const RESERVED = [...PUBLISHED, "feedback", "numbers", "handwriting"];

/** A free name for an upload, made from its file's. */
export function nameFor(file, datasets) {
  const taken = [...RESERVED, ...datasets.map(({ name }) => name)];
  const stem =
    file.name
      .toLowerCase()
      .split(".")[0]
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 50) || "mine";
  let name = stem;
  for (let copy = 2; taken.includes(name); copy++) name = `${stem}-${copy}`;
  return name;
}

export function renderDatasets({ datasets, doubts, uploading }, actions) {
  $("own-data").hidden = !(uploading || datasets.length);
  $("upload-note").textContent = uploading ? `Uploading ${uploading}…` : "";
  const newestFirst = datasets.toSorted((a, b) => b.created.localeCompare(a.created));
  const sizes = newestFirst.map(({ name, file, samples, doubted }) => [name, file, samples, doubted]);
  paint($("datasets"), sizes, () => newestFirst.map((dataset) => row(dataset, actions)));
  for (const { name } of datasets.filter(({ doubted }) => doubted)) {
    const { images = [], error } = doubts[name] ?? {};
    const waiting = note(error ?? "Loading…");
    paint($(`doubts-${name}`), [images.map(({ sample }) => sample), error], () =>
      images.length ? images.map(doubt) : [waiting],
    );
  }
}

function row(dataset, { fineTune, loadDoubts, removeDataset }) {
  const { name, task, samples, duplicates, blanks, doubted, left_out: leftOut, left_out_count: omitted } = dataset;
  const summary = [
    `${count(samples, "image")} of ${task === "number" ? "whole numbers" : "single digits"}`,
    duplicates && count(duplicates, "duplicate"),
    blanks && `${blanks} blank`,
  ];
  return el(
    "li",
    {},
    el(
      "div",
      { className: "row" },
      el("b", {}, name),
      el(
        "button",
        { id: `tune-${name}`, className: "quiet figure", onclick: () => fineTune(dataset) },
        "Fine-tune on it",
      ),
      writeButton("Delete", `delete-data-${name}`, () => removeDataset(dataset)),
    ),
    note(`${summary.filter(Boolean).join(", ")}.`),
    el("div", { className: "scrolls" }, digitCounts(dataset)),
    omitted > 0 &&
      el(
        "details",
        { open: omitted > samples },
        el("summary", {}, `${omitted.toLocaleString()} of ${(omitted + samples).toLocaleString()} were left out`),
        el("div", {}, ...byReason(leftOut), omitted > leftOut.length && note(`These are the first ${leftOut.length}.`)),
      ),
    doubted > 0 &&
      el(
        "details",
        { ontoggle: ({ target }) => target.open && loadDoubts(name) },
        el("summary", {}, `${count(doubted, "label")} that the live model doubts`),
        el("div", { id: `doubts-${name}`, className: "gallery" }),
      ),
  );
}

function digitCounts({ counts, task }) {
  return el(
    "table",
    { className: "digit-counts" },
    el("caption", { className: "note" }, task === "number" ? "How often each digit occurs" : "Images of each digit"),
    el("tr", {}, ...counts.map((_, digit) => el("th", { scope: "col" }, digit))),
    el("tr", {}, ...counts.map((each) => el("td", { className: each ? "" : "none" }, each.toLocaleString()))),
  );
}

function byReason(leftOut) {
  return [...Map.groupBy(leftOut, ({ reason }) => reason)].map(([reason, files]) => {
    const more = files.length > 3 ? ` and ${files.length - 3} more` : "";
    return note(
      `${files
        .slice(0, 3)
        .map(({ file }) => file)
        .join(", ")}${more}: ${reason}`,
    );
  });
}

function doubt({ image, sample, label, predicted }) {
  const caption = `Labelled ${label === "" ? "blank" : label}, read as ${predicted === "" ? "blank" : predicted}`;
  return el("figure", {}, el("img", { src: image, alt: "" }), el("figcaption", {}, caption, el("br"), sample));
}
