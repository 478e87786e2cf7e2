import { api, hasKey } from "./api.js";
import { $, el, guarded, percent, redraw, track } from "./dom.js";
import { Pad } from "./pad.js";

const MODES = {
  digit: { route: "predict", size: [560, 470, 18] },
  number: { route: "read", size: [840, 400, 11] },
};
const pad = new Pad($("pad"), guarded(ask));
let mode = "digit";
let shown = null; // the image whose answer is on the page
let reader = null; // the model that gave that answer
let asking = false;
let stale = false;
let sheet = 0; // counts clearings, so that a late answer about an earlier drawing is dropped

/** One request at a time; whatever was drawn meanwhile goes in the next. */
async function ask() {
  $("pad-hint").hidden = stale = true;
  if (asking) return;
  asking = true;
  try {
    while (stale) {
      stale = false;
      const [asked, image] = [sheet, await pad.image()];
      const answer = await api(MODES[mode].route, { method: "POST", query: { explain: true }, body: image });
      if (asked === sheet) show(answer, image);
    }
  } finally {
    asking = false;
  }
}

const sureness = (confidence) => (confidence > 0.999 ? "Over 99.9% sure" : `${percent(confidence)} sure`);

function show(answer, image) {
  shown = image;
  reader = answer.model;
  $("no-answer").hidden = true;
  Object.assign($("answer"), { hidden: false, className: mode });
  $("reading").textContent = String(answer.text ?? answer.digit ?? "") || "–";
  Object.assign($("status"), { textContent: answer.status, className: `badge ${answer.status}` });
  $("confidence").textContent = answer.status === "blank" ? "No ink found" : sureness(answer.confidence);
  $("seen").hidden = !answer.seen;
  if (answer.seen) $("seen").firstElementChild.src = answer.seen;
  $("answered-by").textContent = `${answer.model}, version ${answer.version}`;

  const correctable = mode === "digit" && answer.status !== "blank";
  const bars = answer.digits?.map((each) => [each.digit, each.confidence]) ?? [...answer.probabilities.entries()];
  redraw($("bars"), bars.map(([digit, share], index) => bar(digit, share, index, correctable)));
  $("correct-hint").textContent = correctable ? "Wrong? Click the right digit to store it as a correction." : "";
  $("correct-number").hidden = mode !== "number";
  $("correct-text").value = answer.text ?? "";
  outline(answer.digits ?? []);
}

function bar(digit, share, index, correctable) {
  const aria = `${digit}: ${percent(share)}${correctable ? ". Store as the right answer" : ""}`;
  const options = { id: `bar-${index}`, aria, disabled: !correctable, onclick: guarded(() => correct(digit)) };
  return el("button", options, el("span", {}, digit), track(share), el("span", { className: "note" }, percent(share)));
}

function outline(digits) {
  const context = Object.assign($("boxes"), { width: pad.canvas.width, height: pad.canvas.height }).getContext("2d");
  if (!pad.placement) return;
  const { scale, x, y } = pad.placement;
  Object.assign(context, { strokeStyle: "#2f5bea99", lineWidth: 2 });
  for (const { box: [left, top, right, bottom] } of digits) {
    context.strokeRect(x + scale * left, y + scale * top, scale * (right - left), scale * (bottom - top));
  }
}

async function correct(label) {
  await api("feedback", { method: "POST", query: { label, model: reader }, body: shown });
  const stored = mode === "digit" ? `a ${label}` : label.trim() || "an empty field";
  $("correct-hint").textContent = `Stored as ${stored}, in the data set “feedback”.`;
}

function clear() {
  sheet += 1;
  stale = false;
  pad.clear(...MODES[mode].size);
  outline([]);
  $("answer").hidden = true;
  $("no-answer").hidden = $("pad-hint").hidden = false;
}

const open = guarded(async (file) => {
  if (!file || $("try-view").hidden) return;
  clear();
  await pad.show(file);
  await ask();
});

async function copy(button, write) {
  // A drawing travels inside the snippet. A chosen file is named instead, since it may be megabytes long.
  const image = shown.name ?? (await dataUrl(shown));
  const text = write(new URL(".", location).href, MODES[mode].route, image, Boolean(shown.name));
  if (!navigator.clipboard) return void prompt("Copy this:", text); // plain HTTP on another machine
  await navigator.clipboard.writeText(text);
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
}

function asCurl(base, route, image, isFile) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const key = hasKey() ? ' -H "Authorization: Bearer $NUMERANT_API_KEY"' : "";
  return `curl ${quoted(base + route)}${key} --data-binary ${quoted(isFile ? `@${image}` : JSON.stringify({ image }))}`;
}

function asPython(base, route, image) {
  const [imports, key] = hasKey() ? ["import os\n", ', api_key=os.environ["NUMERANT_API_KEY"]'] : ["", ""];
  const call = `Client(${JSON.stringify(base)}${key}).${route}(${JSON.stringify(image)})`;
  return `${imports}from numerant import Client\n\nprint(${call})\n`;
}

function dataUrl(blob) {
  return new Promise((resolve) => {
    Object.assign(new FileReader(), { onload: (event) => resolve(event.target.result) }).readAsDataURL(blob);
  });
}

$("mode").onchange = (event) => {
  mode = event.target.value;
  clear();
};
$("correct-number").onsubmit = (event) => {
  event.preventDefault();
  guarded(correct)($("correct-text").value);
};
$("clear").onclick = clear;
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => open(target.files[0]).then(() => (target.value = ""));
$("copy-curl").onclick = guarded((event) => copy(event.target, asCurl));
$("copy-python").onclick = guarded((event) => copy(event.target, asPython));
document.addEventListener("paste", (event) => open(event.clipboardData.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  open(event.dataTransfer.files[0]);
});
mode = $("mode").querySelector(":checked").value; // a reload may keep the last choice
clear();
