import { api } from "../api.js";
import { $, choose, guarded, when } from "../dom.js";
import { defaultModel, taskOf } from "../roles.js";
import { View } from "../view.js";
import { isCurrent, renderAnswer } from "./answer.js";
import { drawBoxes, drawPad, listen, previewOf } from "./pad.js";
import { asCurl, asPython, copyRequest } from "./snippets.js";

const ROUTES = { digit: "predict", number: "read" };
const EMPTY = { strokes: [], file: null, path: null, preview: null };
const UNREAD = { answer: null, error: null, correction: null, severalDigits: false, reading: false };

const view = new View(
  $("try-view"),
  {
    ...EMPTY,
    ...UNREAD,
    mode: "digit",
    models: [],
    model: "", // empty for the default
    version: "", // empty for the live one
    deleted: null, // the model or version that was chosen, if it has gone
    revision: 0, // counts changes to the picture and to how it is read
    penDown: false,
  },
  render,
);
const { state } = view;

export async function open(model, version = "") {
  view.update();
  const before = state.models;
  await view.load(
    "models",
    async (signal) => ({ models: await api("models", { signal }) }),
    (error) => ({ error: error.message }),
  );
  if (state.models === before) return; // an old list cannot tell what has been deleted
  const wanted = model ? { model, version } : { model: state.model, version: state.version };
  const choice = thatExists(wanted);
  if (choice.deleted || choice.model !== state.model || choice.version !== state.version) pick(choice);
  else showInAddress();
}

/** The choice, or else the nearest one that has not been deleted. */
function thatExists({ model, version }) {
  const found = state.models.find(({ name }) => name === model);
  if (!found) return { model: "", version: "", deleted: model || null };
  const isKept = !version || found.versions.some((each) => each.version === version);
  return {
    mode: taskOf(found),
    model,
    version: (isKept && version) || unlessLive(found),
    deleted: isKept ? null : `${model}/${version}`,
  };
}

/** With no live version, a request must name one. */
const unlessLive = (model) => (model?.live === null ? model.versions.at(-1).version : "");

function pick(choice) {
  restart({ deleted: null, ...choice });
  showInAddress();
}

/** So that Back and a reload return to what was chosen last, and not to the link that led here. */
function showInAddress() {
  if (!view.section.hidden)
    history.replaceState(null, "", `#${["try", state.model, state.version].filter(Boolean).join("/")}`);
}

/** A photo stays until it is cleared: on a phone, a swipe over it is meant to scroll. */
const holdsPhoto = ({ file, preview, error }) => Boolean(file && (preview || !error));

function aboutTheReader(model, version, deleted) {
  const { trained_on: dataset, parent } =
    model?.versions.find((each) => each.version === (version || model.live)) ?? {};
  const bundled =
    "This network has seen only the bundled 8x8 digits, so it will misread drawings and photos that the default model reads.";
  return [deleted && `${deleted} has been deleted.`, dataset === "digits" && !parent && bundled]
    .filter(Boolean)
    .join(" ");
}

function render({ mode, models, model, version, deleted, strokes, file, preview, answer }) {
  for (const radio of $("mode").elements) radio.checked = radio.value === mode;
  const standard = defaultModel(models, mode);
  const others = models.filter((each) => taskOf(each) === mode && each !== standard).map(({ name }) => [name, name]);
  const chosen = models.find(({ name }) => name === model) ?? standard;
  choose(
    $("try-model"),
    [["", `${standard?.name ?? "The model"} (default)`], ...others],
    chosen === standard ? "" : model,
  );
  const versions = chosen?.versions
    .toReversed()
    .map((each) => [each.version, `${when(each.created)} (${each.version})`]);
  choose($("try-version"), [...(chosen?.live === null ? [] : [["", "Live"]]), ...(versions ?? [])], version);
  $("reader-note").textContent = aboutTheReader(chosen, version, deleted);

  drawPad($("pad"), state);
  $("pad").classList.toggle("photo", holdsPhoto(state));
  $("clear").textContent = holdsPhoto(state) ? "Clear, to draw" : "Clear";
  const placement = file ? preview : { scale: 1, x: 0, y: 0 };
  drawBoxes($("boxes"), (placement && isCurrent(state) && answer.reply.digits) || [], placement ?? {});
  $("pad-hint").hidden = Boolean(strokes.length || preview);
  $("pad-hint").textContent = file?.name ?? "Draw here";
  renderAnswer(state, correct);
}

/** Another picture, or another way to read it: whatever was asked about the last is dropped. */
function restart(changes) {
  view.cancel("answer", "suggestion");
  view.update({ ...UNREAD, ...changes, revision: state.revision + 1 });
  if (state.file || state.strokes.length) read();
}

function clear(changes) {
  view.cancel("preview");
  restart({ ...EMPTY, ...changes });
}

/** While a drawing grows, one request runs at a time, and whatever was drawn meanwhile goes in the next. */
function drew(strokes) {
  view.cancel("suggestion");
  view.update({ strokes, revision: state.revision + 1, correction: null, severalDigits: false });
  if (!state.reading) read();
}

async function read() {
  const { revision, mode, model, version, file, path } = state;
  const choice = { ...(model && { model }), ...(version && { version }) };
  const request = async (signal) => {
    const image = file ?? (await new Promise((resolve) => $("pad").toBlob(resolve)));
    const reply = await api(ROUTES[mode], { method: "POST", query: { ...choice, explain: true }, body: image, signal });
    return { answer: { reply, revision, mode, route: ROUTES[mode], choice, image, path }, error: null, reading: false };
  };
  view.update({ reading: true });
  let isGone = false;
  const onFailure = async (error) => {
    isGone = error.status === 404 && Boolean(model);
    return { error: await explain(error, file), reading: false };
  };
  if (!(await view.load("answer", request, onFailure))) return;
  if (isGone) await open();
  else if (state.revision !== revision) await read();
  else await lookForSeveralDigits();
}

async function lookForSeveralDigits() {
  const { answer, penDown } = state;
  if (penDown || !isCurrent(state) || answer.mode !== "digit" || answer.reply.status !== "uncertain") return;
  const request = async (signal) => {
    const { digits } = await api("read", { method: "POST", body: answer.image, signal });
    return { severalDigits: digits.length > 1 };
  };
  await view.load("suggestion", request, () => ({}));
}

/** The API's own words are for programmers, and a browser reports a file that it cannot open as a failed connection. */
async function explain({ message, status }, file) {
  if (!file) return message;
  const opens = await file.arrayBuffer().then(
    () => true,
    () => false,
  );
  if (!opens) return `“${file.name}” is a folder, or a file that cannot be opened. Choose one picture.`;
  if (status === 422 && file.type === "application/pdf") return `“${file.name}” is a PDF. Open it under Sheets.`;
  if (status === 422 && /JSON|raw pixels|"pixels"|'pixels'|body/.test(message)) {
    return `“${file.name}” is not a picture that can be read. Use a PNG, JPEG, HEIC or WebP file.`;
  }
  return message;
}

function take(file, { onDisk }) {
  if (!file || view.section.hidden) return;
  clear({ file, path: onDisk ? file.name : null });
  view.load(
    "preview",
    async () => ({ preview: await previewOf(file, $("pad")) }),
    () => ({}),
  );
}

function setMode(mode) {
  pick({ mode, model: "", version: "" });
}

const correct = view.writes(async (label) => {
  if (!isCurrent(state)) return;
  const {
    reply: { model, version },
    image,
    revision,
  } = state.answer;
  const correction = await api("feedback", { method: "POST", query: { label, model, version }, body: image });
  if (state.revision === revision) view.update({ correction });
});

$("undo").onclick = view.writes(async () => {
  await api(`feedback/${state.correction.id}`, { method: "DELETE" });
  view.update({ correction: null });
});

listen($("pad"), {
  mayDraw: () => !holdsPhoto(state),
  onStart(point) {
    if (state.file) clear();
    view.update({ penDown: true });
    drew([...state.strokes, [point]]);
  },
  onMove: (point) => state.strokes.length && drew(state.strokes.with(-1, [...state.strokes.at(-1), point])),
  onEnd() {
    view.update({ penDown: false });
    lookForSeveralDigits();
  },
});

$("mode").onchange = ({ target }) => setMode(target.value);
$("read-whole").onclick = () => setMode("number");
$("read-again").onclick = () => (state.models.length ? restart() : open().then(() => restart()));
$("try-model").onchange = ({ target: { value: model } }) => {
  pick({ model, version: unlessLive(state.models.find(({ name }) => name === model)) });
};
$("try-version").onchange = ({ target: { value: version } }) => {
  const { mode, model, models } = state;
  pick({ model: model || (version && defaultModel(models, mode).name), version });
};
$("correct-number").onsubmit = (event) => {
  event.preventDefault();
  correct($("correct-text").value);
};
$("clear").onclick = () => clear();
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  take(target.files[0], { onDisk: true });
  target.value = "";
};
$("copy-curl").onclick = guarded(({ target }) => copyRequest(target, asCurl, state.answer));
$("copy-python").onclick = guarded(({ target }) => copyRequest(target, asPython, state.answer));
window.addEventListener("pageshow", () => view.update()); // Back may have restored the controls to other values
document.addEventListener("paste", (event) => take(event.clipboardData.files[0], { onDisk: false }));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  // A picture dragged from another page comes with its address, and has no file.
  take(event.dataTransfer.files[0], { onDisk: !event.dataTransfer.types.includes("text/html") });
});
