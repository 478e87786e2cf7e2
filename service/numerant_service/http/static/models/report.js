import { $, el, note, paint, percent } from "../dom.js";
import { regularisers, settingsOf } from "../train/regularisers.js";

const named = (symbol) => ({ "": "nothing", " ": "a gap" })[symbol] ?? symbol;
const headed = (symbol) => ({ "": "∅", " ": "␣" })[symbol] ?? symbol;

/** A version on its own test data. Beside another it has no headline, since the two were measured on different images. */
export function report(metrics, alone, onPick) {
  const [low, high] = metrics.accuracy_interval.map((share) => percent(share, 2));
  const sure = metrics.coverage.find(({ threshold }) => threshold === metrics.threshold);
  const confusion = metrics.symbol_confusion ?? { symbols: [..."0123456789"], matrix: metrics.confusion_matrix };
  return el(
    "div",
    { className: "card" },
    el("h2", {}, metrics.model, " ", el("span", { className: "note" }, metrics.version)),
    alone &&
      el(
        "p",
        {},
        el("span", { className: "headline" }, percent(metrics.accuracy, 2)),
        el("span", { className: "note" }, ` ${low} to ${high}`),
      ),
    note(`On its own ${metrics.samples.toLocaleString()} test images: ${metrics.dataset}.`),
    sure && note(`${percent(sure.coverage)} are answered “ok”, and ${percent(sure.error, 2)} of those are wrong.`),
    metrics.recipe && note(`Trained with ${regularisers(settingsOf(metrics.recipe)).join(", ")}.`),
    metrics.feedback && note(`${percent(metrics.feedback.accuracy)} on ${metrics.feedback.samples} corrections.`),
    metrics.symbol_confusion && note(`${percent(metrics.exact_match)} are read exactly as labelled.`),
    heatMap(confusion, metrics.pictured, (mistake) => onPick(metrics, mistake)),
  );
}

function heatMap({ symbols, matrix }, pictured, onPick) {
  let someUnkept = false;
  // Of a number's marks, only those that occur get a row and a column.
  const used = [...symbols.keys()].filter(
    (at) => at < 10 || matrix.some((counts, row) => counts[at] || matrix[at][row]),
  );
  const worst = Math.max(3, ...matrix.flatMap((counts, truth) => counts.filter((_, read) => read !== truth)));
  const cell = (count, truth, read) => {
    if (!count) return el("td");
    if (truth === read) return el("td", { style: { "--heat": "var(--accent)", "--share": "25%" } }, count);
    const kept = pictured.find((each) => each.truth === symbols[truth] && each.predicted === symbols[read]);
    if (!kept) {
      someUnkept = true;
      return el("td", { className: "unkept", title: "No image of this mistake was kept" }, count);
    }
    const aria = `${named(symbols[truth])} read as ${named(symbols[read])}: ${count}`;
    const button = el("button", { aria, onclick: () => onPick({ ...kept, total: count }) }, count);
    return el("td", { style: { "--heat": "var(--bad)", "--share": percent(0.14 + (0.36 * count) / worst) } }, button);
  };
  const rows = used.map((truth) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, headed(symbols[truth])),
      ...used.map((read) => cell(matrix[truth][read], truth, read)),
    ),
  );
  const table = el(
    "table",
    { className: used.length > 10 ? "matrix wide" : "matrix" },
    el(
      "caption",
      { className: "note" },
      "Rows are the truth and columns the answer. Choose a red cell to see its mistakes.",
      someUnkept && " Of those in grey, no image was kept.",
    ),
    el("tr", {}, el("th"), ...used.map((read) => el("th", { scope: "col" }, headed(symbols[read])))),
    ...rows,
  );
  return el("div", { className: "scrolls" }, table);
}

export function renderMisread({ misread }) {
  const dialog = $("misread-dialog");
  if (!misread) return dialog.close();
  const { truth, predicted, count, total, images, error } = misread;
  $("misread-title").textContent = `${named(truth)} read as ${named(predicted)}`;
  $("misread-count").textContent =
    `Showing ${count} of ${total}.${count < total ? " A version keeps only some of its mistakes." : ""}`;
  const none = images ? "These images have been erased." : "Loading…";
  paint($("misread"), misread, () => (images?.length ? images.map(mistake) : [note(error ?? none)]));
  if (!dialog.open) dialog.showModal();
}

function mistake({ image, truth, predicted }) {
  return el(
    "figure",
    {},
    el("img", { src: image, alt: "" }),
    el("figcaption", {}, `${named(truth)} read as ${named(predicted)}`),
  );
}
