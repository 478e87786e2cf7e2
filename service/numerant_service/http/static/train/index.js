import { api, poll, unfinished } from "../api.js";
import { $, confirmed, count } from "../dom.js";
import { defaultModel } from "../roles.js";
import { showUnreachable, View } from "../view.js";
import { nameFor, renderDatasets } from "./datasets.js";
import { formFor, renderForm, requestFor } from "./form.js";
import { OVERFIT, otherStep, renderLesson } from "./lesson.js";
import { renderChart, renderRuns } from "./runs.js";

const COLOURS = ["#4672f5", "#e8710a", "#16a06a", "#c247c9", "#0ca5c0", "#d9455f", "#9a8700", "#7d8597"];
const PAGE = 30;
const FOR_OWN_DATA = "regularized8";

const view = new View(
  $("train-view"),
  {
    recipes: [],
    form: null,
    unanswered: null, // the last request to train and its idempotency key, until its reply arrives
    models: [],
    datasets: [],
    datasetsStale: true,
    doubts: {}, // by data set
    uploading: null,
    jobs: null,
    offset: 0,
    hasOlder: false,
    overlaid: [], // job ids
    details: {}, // by job id, with curves
    colours: {}, // by job id, and remembered while a run is not overlaid
  },
  render,
);
const { state } = view;

function render() {
  showUnreachable($("train-unreachable"), state.unreachable);
  renderForm(state);
  renderLesson(state);
  renderChart(state);
  renderRuns(state, actions);
  renderDatasets(state, actions);
}

const refresh = view.poller(fetchAll, ({ jobs, overlaid, details }) => {
  const busy = jobs.some(unfinished) || overlaid.some((id) => details[id] && unfinished(details[id]));
  return busy ? 500 : 5000;
});

export async function open() {
  view.update({ datasetsStale: true });
  await refresh();
}

async function fetchAll(signal) {
  const found = await poll("train", signal, { limit: PAGE + 1, offset: state.offset });
  const jobs = found.slice(0, PAGE);
  // The models are asked for after the jobs, so that they hold every version that a job names.
  const [models, recipes, datasets] = await Promise.all([
    poll("models", signal),
    state.recipes.length ? state.recipes : poll("recipes", signal),
    state.datasetsStale ? api("datasets", { signal }) : state.datasets,
  ]);
  const first = state.jobs === null && jobs.length ? withOverlay(jobs[0].id) : {};
  const details = { ...state.details };
  await Promise.all(
    (first.overlaid ?? state.overlaid).map(async (id) => {
      if (details[id] && !unfinished(details[id])) return;
      details[id] = await poll(`train/${id}`, signal).catch((error) =>
        error.status === 404 ? null : Promise.reject(error),
      );
    }),
  );
  const form = state.form ?? formFor(recipes, OVERFIT);
  return {
    ...first,
    jobs,
    hasOlder: found.length > PAGE,
    models,
    recipes,
    datasets,
    datasetsStale: false,
    details,
    form,
  };
}

/** A run keeps its colour for as long as no other run on the chart has it. */
function withOverlay(id) {
  const { overlaid, colours } = state;
  const others = overlaid.filter((each) => each !== id);
  const free = COLOURS.filter((colour) => !others.some((each) => colours[each] === colour));
  const unused = free.find((colour) => !Object.values(colours).includes(colour));
  const colour = free.includes(colours[id])
    ? colours[id]
    : (unused ?? free[0] ?? COLOURS[others.length % COLOURS.length]);
  return { overlaid: [...others, id], colours: { ...colours, [id]: colour } };
}

const withoutOverlay = (id) => ({ overlaid: state.overlaid.filter((each) => each !== id) });

function change(changes) {
  view.update(changes);
  return refresh();
}

const start = view.writes(async () => {
  const json = requestFor(state.form, state.recipes);
  const body = JSON.stringify(json);
  // If a reply was lost, the job may be queued all the same, and the same key finds it.
  const key =
    state.unanswered?.body === body ? state.unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  view.update({ unanswered: { body, key } });
  const job = await api("train", { method: "POST", json, headers: { "Idempotency-Key": key } });
  await change({ ...withOverlay(job.id), unanswered: null, offset: 0 });
  $(`overlay-${job.id}`)?.scrollIntoView({ block: "nearest" });
});

const upload = view.writes(async (files) => {
  const body = new FormData();
  body.append("name", nameFor(files[0], state.datasets));
  for (const file of files) body.append("file", file);
  view.update({ uploading: files[0].name });
  $("own-data").scrollIntoView({ block: "nearest" });
  try {
    const { name } = await api("datasets", { method: "POST", body });
    // Nobody who brings their own data wants the lesson's wrong labels in it.
    const form = Number(state.form?.label_noise) ? formFor(state.recipes, FOR_OWN_DATA) : state.form;
    view.update({ form: form && { ...form, dataset: name } });
  } finally {
    await change({ uploading: null, datasetsStale: true });
  }
  $("own-data").scrollIntoView({ block: "nearest" });
});

const actions = {
  overlay: (id, wanted) => change(wanted ? withOverlay(id) : withoutOverlay(id)),
  cancel: view.writes(({ id }) => api(`train/${id}`, { method: "DELETE" }).finally(refresh)),
  remove: view.writes(async ({ id, model }) => {
    if (!(await confirmed(`Remove this run of ${model}?`, "Any version that it made stays, under Models.", "Remove")))
      return;
    await api(`train/${id}/record`, { method: "DELETE" });
    await change({ ...withoutOverlay(id), offset: state.jobs.length > 1 ? state.offset : 0 });
  }),
  removeDataset: view.writes(async ({ name, samples }) => {
    const explanation = `Its ${count(samples, "image")} will be gone for good. Versions trained on it stay, with the samples that they keep.`;
    if (!(await confirmed(`Delete ${name}?`, explanation, "Delete"))) return;
    await api(`datasets/${name}`, { method: "DELETE" });
    const dataset =
      state.form.dataset === name ? formFor(state.recipes, state.form.recipe).dataset : state.form.dataset;
    await change({ form: { ...state.form, dataset }, doubts: {}, datasetsStale: true });
  }),
  fineTune({ name, task, side }) {
    const parent = task === "digit" && side === 8 ? (defaultModel(state.models, "digit8x8")?.name ?? "") : "";
    const recipe = task === "number" ? "fine-tune-numbers" : "fine-tune";
    view.update({
      form: { ...formFor(state.recipes, recipe), dataset: name, parent, "model-name": `my-${name}`.slice(0, 64) },
    });
    $("start").focus({ preventScroll: true });
    $("train-form").scrollIntoView({ block: "nearest" });
  },
  loadDoubts(name) {
    const set = (found) => ({ doubts: { ...state.doubts, [name]: found } });
    const request = async (signal) => set({ images: await api(`datasets/${name}/doubts`, { signal }) });
    view.load(`doubts/${name}`, request, (error) => set({ error: error.message }));
  },
};

$("train-form").oninput = ({ target: { id, value } }) => {
  if (!Object.hasOwn(state.form ?? {}, id)) return;
  if (id !== "recipe") return view.update({ form: { ...state.form, [id]: value } });
  const { dataset } = state.form;
  const isOwn = state.datasets.some(({ name }) => name === dataset);
  view.update({ form: { ...formFor(state.recipes, value), ...(isOwn && { dataset }) } });
};
$("train-form").onsubmit = (event) => {
  event.preventDefault();
  start();
};
$("lesson-step").onclick = () => {
  // Under one name, so that the gate compares the two.
  const { recipe, dataset, epochs, "model-name": name } = state.form;
  view.update({ form: { ...formFor(state.recipes, otherStep(recipe)), dataset, epochs, "model-name": name } });
};
$("newer").onclick = () => change({ offset: Math.max(0, state.offset - PAGE) });
$("older").onclick = () => change({ offset: state.offset + PAGE, hasOlder: false });
$("upload").onclick = () => state.writing || $("upload-file").click();
$("upload-file").onchange = ({ target }) => {
  if (target.files.length) upload([...target.files]);
  target.value = "";
};
window.addEventListener("resize", () => view.section.hidden || view.update());
