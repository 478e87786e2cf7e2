import { api } from "./api.js";
import { $, badge, el, guarded, note, percent, redraw, setOptions, when } from "./dom.js";

let model = null;
let shown = []; // up to two versions, whose reports stand side by side

export async function open() {
  const models = await api("models");
  setOptions($("model"), models.map(({ name }) => name), $("model").value || "digits28");
  await show(models.find(({ name }) => name === $("model").value));
}

async function show(next) {
  shown = next.name === model?.name ? shown.filter((id) => next.versions.some(({ version }) => version === id)) : [];
  model = next;
  if (!shown.length) shown = [model.live ?? model.versions.at(-1).version];
  $("rollback").disabled = model.versions.length < 2;
  await draw();
}

async function draw() {
  redraw($("versions"), model.versions.toReversed().map(row));
  const asked = shown;
  const metrics = await Promise.all(shown.map((version) => api("metrics", { query: { model: model.name, version } })));
  if (asked !== shown) return;
  const hint = model.versions.length > 1 ? "Tick a second version to compare." : "Train another version to compare.";
  $("reports").replaceChildren(...metrics.map(report), ...(metrics.length < 2 ? [note(hint, "empty")] : []));
}

function row({ version, accuracy, dataset, created, parameters, parent }) {
  const onchange = guarded((event) => {
    shown = event.target.checked ? [...shown, version].slice(-2) : shown.filter((each) => each !== version);
    return draw();
  });
  const tick = el("input", { id: `show-${version}`, type: "checkbox", checked: shown.includes(version), onchange });
  const promote = el("button", { className: "quiet", onclick: guarded(() => change("promote", { version })) }, "Promote");
  const origin = parent ? `, fine-tuned from ${parent}` : "";
  return el("li", {},
    el("div", { className: "row" },
      el("label", {}, tick, el("span", {}, version)),
      version === model.live ? badge("live") : promote,
      el("span", { className: "figure" }, percent(accuracy, 2)),
    ),
    note(`${when(created)}. ${parameters.toLocaleString()} parameters${origin}. Measured on ${dataset}.`),
  );
}

async function change(action, json) {
  await show(await api(`models/${model.name}/${action}`, { method: "POST", json }));
}

function report(metrics) {
  const [low, high] = metrics.accuracy_interval.map((share) => percent(share, 2));
  const { l2, l1, dropout, patience } = metrics.recipe?.regularization ?? {};
  const sure = metrics.coverage.find(({ threshold }) => threshold === metrics.threshold);
  const gallery = el("div", { className: "gallery", ariaLive: "polite" });
  return el("div", { className: "card" },
    el("h2", {}, metrics.version),
    el("p", {}, el("span", { className: "headline" }, percent(metrics.accuracy, 2)), el("span", { className: "note" }, ` ${low} to ${high}`)),
    note(`On ${metrics.samples.toLocaleString()} images: ${metrics.dataset}.`),
    sure && note(`${percent(sure.coverage)} are answered “ok”, and ${percent(sure.error, 2)} of those are wrong.`),
    note(`L2 ${l2}, L1 ${l1}, dropout ${dropout}, early stopping ${patience ? `after ${patience}` : "off"}.`),
    metrics.feedback && note(`${percent(metrics.feedback.accuracy)} on ${metrics.feedback.samples} corrections.`),
    metrics.symbol_confusion && note(`${percent(metrics.exact_match)} are read exactly as labelled.`),
    heatMap(metrics.symbol_confusion ?? { symbols: [..."0123456789"], matrix: metrics.confusion_matrix }, guarded((truth, predicted) => showMisread(gallery, metrics, truth, predicted))),
    gallery,
  );
}

const named = (symbol) => ({ "": "nothing", " ": "a gap" })[symbol] ?? symbol;
const headed = (symbol) => ({ "": "∅", " ": "␣" })[symbol] ?? symbol;

function heatMap({ symbols, matrix }, onPick) {
  // Of a number's marks, only those that occur get a row and a column.
  const used = [...symbols.keys()].filter((at) => at < 10 || matrix.some((counts, row) => counts[at] || matrix[at][row]));
  const worst = Math.max(3, ...matrix.flatMap((counts, truth) => counts.filter((_, read) => read !== truth)));
  const cell = (count, truth, read) => {
    if (!count) return el("td");
    if (truth === read) return el("td", { style: { "--heat": "var(--accent)", "--share": "25%" } }, count);
    const aria = `${named(symbols[truth])} read as ${named(symbols[read])}: ${count}`;
    const button = el("button", { aria, onclick: () => onPick(symbols[truth], symbols[read]) }, count);
    return el("td", { style: { "--heat": "var(--bad)", "--share": percent(0.14 + (0.36 * count) / worst) } }, button);
  };
  return el("table", { className: "matrix" },
    el("caption", { className: "note" }, "Rows are the truth and columns the answer. Click a mistake to see it."),
    el("tr", {}, el("th"), ...used.map((read) => el("th", { scope: "col" }, headed(symbols[read])))),
    ...used.map((truth) =>
      el("tr", {},
        el("th", { scope: "row" }, headed(symbols[truth])),
        ...used.map((read) => cell(matrix[truth][read], truth, read)))),
  );
}

async function showMisread(gallery, { model, version }, truth, predicted) {
  const mistakes = await api("metrics/misread", { query: { model, version, truth, predicted } });
  const images = mistakes.map((each) => el("img", { src: each.image, alt: `${each.truth} read as ${each.predicted}` }));
  const none = images.length ? "" : " The version keeps only its first mistakes, and none of these.";
  gallery.replaceChildren(note(`${named(truth)} read as ${named(predicted)}.${none}`), ...images);
}

$("model").onchange = guarded(async () => show(await api(`models/${$("model").value}`)));
$("rollback").onclick = guarded(() => change("rollback"));
