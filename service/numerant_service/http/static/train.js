import { api } from "./api.js";
import { lossChart } from "./chart.js";
import { $, badge, el, guarded, note, percent, redraw, setOptions, showError, track, when } from "./dom.js";

const COLOURS = ["#4672f5", "#e8710a", "#16a06a", "#c247c9", "#0ca5c0", "#d9455f"];
const PUBLISHED = ["digits", "optdigits", "mnist"];
const NO_DISTORTIONS = { rotation: 0, scale: 0, shear: 0, shift: 0, elastic: 0 };
const AFFINE = { ...NO_DISTORTIONS, rotation: 10, scale: 0.1, shear: 0.1, shift: 0.6, share: 0.7 };
const DISTORTIONS = { recipe: {}, none: NO_DISTORTIONS, affine: AFFINE, elastic: { ...AFFINE, elastic: 0.6 } };

let recipes = [];
let uploaded = [];
let jobs = [];
let timer;
const overlaid = new Map(); // job id -> {curves, colour, final}
const unfinished = (job) => ["queued", "running"].includes(job.status);
const chosen = () => recipes.find(({ name }) => name === $("recipe").value);

export async function open() {
  uploaded = (await api("datasets")).map(({ name }) => name);
  if (recipes.length) {
    listDatasets($("dataset").value);
  } else {
    recipes = await api("recipes");
    setOptions($("recipe"), recipes.map(({ name }) => name), "regularized8");
    fillForm();
    const [latest] = await api("train", { query: { limit: 1 } });
    if (latest) overlay(latest.id, true);
  }
  await refresh();
}

function listDatasets(selected) {
  setOptions($("dataset"), [...new Set([chosen().recipe.dataset, ...PUBLISHED, ...uploaded])], selected);
}

function fillForm() {
  const { name, description, recipe } = chosen();
  $("recipe-note").textContent = description;
  for (const key of ["l2", "l1", "dropout", "patience"]) $(key).value = recipe.regularization[key] ?? "";
  $("epochs").value = recipe.epochs;
  $("distortions").value = "recipe";
  $("model-name").value = name;
  listDatasets(uploaded.includes($("dataset").value) ? $("dataset").value : recipe.dataset);
}

async function start() {
  const number = (id) => ($(id).value === "" ? null : Number($(id).value));
  const regularization = Object.fromEntries(["l2", "l1", "dropout", "patience"].map((key) => [key, number(key)]));
  regularization.distortions = DISTORTIONS[$("distortions").value];
  const names = { base: $("recipe").value, dataset: $("dataset").value, model: $("model-name").value };
  const job = await api("train", { method: "POST", json: { ...names, epochs: number("epochs"), regularization } });
  overlay(job.id, true);
  await refresh();
}

async function upload(files) {
  const stem = files[0].name.toLowerCase().split(".")[0].replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
  let name = stem.slice(0, 50) || "mine";
  for (let copy = 2; [...PUBLISHED, ...uploaded, "feedback", "numbers", "handwriting"].includes(name); copy++) {
    name = `${stem.slice(0, 50) || "mine"}-${copy}`;
  }
  const body = new FormData();
  body.append("name", name);
  for (const file of files) body.append("file", file);
  $("upload-note").textContent = "Uploading…";
  const info = await api("datasets", { method: "POST", body }).finally(() => ($("upload-note").textContent = ""));
  const { samples, duplicates, blanks, doubted, left_out: [first], left_out_count: leftOut } = info;
  const omissions = first ? ` ${leftOut} left out, such as ${first.file}: ${first.reason}` : "";
  $("upload-note").textContent = `${samples} images${info.task === "number" ? " of whole numbers" : ""}: ${duplicates} duplicates, ${blanks} blank, ${doubted} doubted labels.${omissions}`;
  uploaded.push(name);
  listDatasets(name);
}

function overlay(id, wanted) {
  const used = [...overlaid.values()].map(({ colour }) => colour);
  if (!wanted) overlaid.delete(id);
  else overlaid.set(id, { colour: COLOURS.find((each) => !used.includes(each)) ?? COLOURS[used.length % COLOURS.length] });
}

async function refresh() {
  jobs = await api("train", { query: { limit: 30 } });
  for (const job of jobs) {
    const run = overlaid.get(job.id);
    if (!run || run.final) continue;
    run.curves = (await api(`train/${job.id}`)).curves;
    run.final = !unfinished(job);
  }
  draw();
  clearTimeout(timer);
  if (jobs.some(unfinished) && !$("train-view").hidden) {
    timer = setTimeout(() => refresh().catch((error) => showError(error.message)), 400);
  }
}

function draw() {
  const runs = [...overlaid.values()].filter(({ curves }) => curves?.epoch.length);
  const waiting = jobs.some((job) => unfinished(job) && overlaid.has(job.id));
  const nothing = note(waiting ? "Waiting for the first epoch…" : "Start a run, or tick one below.", "empty");
  $("chart").replaceChildren(runs.length ? lossChart(runs, $("chart").clientWidth) : nothing);
  // Progress is changed in place, because replacing a button between its press and release loses the click.
  const state = JSON.stringify(jobs.map(({ id, status }) => [id, status, overlaid.has(id)]));
  if ($("jobs").dataset.state !== state) {
    $("jobs").dataset.state = state;
    redraw($("jobs"), jobs.length ? jobs.map(row) : [el("li", { className: "empty" }, "No runs yet.")]);
  }
  for (const job of jobs.filter(unfinished)) $(`progress-${job.id}`).replaceChildren(track(job.progress), note(job.stage));
}

function row(job) {
  const onchange = guarded((event) => {
    overlay(job.id, event.target.checked);
    return refresh();
  });
  const tick = el("input", { id: `overlay-${job.id}`, type: "checkbox", checked: overlaid.has(job.id), onchange });
  const cancel = guarded(() => api(`train/${job.id}`, { method: "DELETE" }).then(refresh));
  return el("li", { style: { "--run": overlaid.get(job.id)?.colour ?? "" } },
    el("div", { className: "row" },
      el("label", {}, tick, el("span", {}, job.model)),
      badge(job.status),
      note(when(job.created)),
      job.accuracy !== null && el("span", { className: "figure" }, percent(job.accuracy, 2)),
      unfinished(job) && el("button", { id: `cancel-${job.id}`, className: "quiet figure", onclick: cancel }, "Cancel"),
    ),
    unfinished(job) && el("div", { id: `progress-${job.id}`, style: { display: "grid", gap: "0.2rem" } }),
    job.reason && note(job.reason),
    job.error && note(job.error, "note error"),
  );
}

$("recipe").onchange = fillForm;
$("train-form").onsubmit = (event) => {
  event.preventDefault();
  guarded(start)();
};
$("upload").onclick = () => $("upload-file").click();
$("upload-file").onchange = ({ target }) => guarded(upload)([...target.files]).then(() => (target.value = ""));
window.addEventListener("resize", () => $("train-view").hidden || draw());
