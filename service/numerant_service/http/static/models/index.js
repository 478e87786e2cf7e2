import { api, poll } from "../api.js";
import { $, confirmed, note, paint } from "../dom.js";
import { answered, defaultModel } from "../roles.js";
import { showUnreachable, View } from "../view.js";
import { allVersions, datasetsFor, renderComparison } from "./comparison.js";
import { renderMisread, report } from "./report.js";
import { candidates, renderTraffic, splitInForm } from "./traffic.js";
import { renderVersions } from "./versions.js";

const view = new View(
  $("models-view"),
  {
    models: [],
    name: null, // null for the model that answers /predict
    version: null, // null for the live one
    rival: null, // the model/version to compare with
    datasets: [],
    dataset: null, // to compare on; null for the most telling
    requested: null, // what `reports` and `comparison` are about, or null to ask again
    reports: null,
    comparison: null,
    misread: null,
    traffic: null,
    draft: null, // a canary and a shadow that have been chosen, but not yet applied
  },
  render,
);
const { state } = view;
let loadingTraffic = null; // of which model

const selected = () =>
  state.models.find(({ name }) => name === state.name) ?? defaultModel(state.models, "digit") ?? state.models[0];

/** The chosen version and, if there is one, its rival. */
function shown() {
  const all = allVersions(state.models);
  const own = all.filter(({ model }) => model === selected().name);
  const chosen = own.find(({ version }) => version === state.version) ?? own.find(({ live }) => live) ?? own[0];
  return [chosen, chosen && all.find((each) => each.title === state.rival && each !== chosen)].filter(Boolean);
}

function render({ models, reports, requested, unreachable, draft }) {
  const versions = shown();
  const traffic = state.traffic?.model === selected()?.name ? state.traffic : null;
  showUnreachable($("models-unreachable"), unreachable);
  renderVersions(models, selected(), versions[0], traffic, actions);
  renderTraffic(selected(), traffic, draft);
  renderComparison(state, versions);
  paint($("reports"), [requested, Boolean(reports), reports?.error], () => {
    if (reports?.error) return [note(reports.error, "note error")];
    return (
      reports?.map((metrics) => report(metrics, reports.length === 1, showMisread)) ?? [
        versions.length && note("Loading…"),
      ]
    );
  });
  renderMisread(state);
}

const refresh = view.poller(
  async (signal) => ({ models: await poll("models", signal) }),
  () => 4000,
  loadDetails,
);

export async function open(name, version = null) {
  view.update({
    requested: null,
    ...(name && { name, version, rival: null, dataset: null, reports: null, draft: null }),
  });
  await refresh();
}

function select(changes) {
  view.update(changes);
  loadDetails();
}

function loadDetails() {
  loadScores();
  const model = selected();
  // The next poll asks again. Until then a slow reply is still wanted, and a failure leaves the last one in sight.
  if (!candidates(model).length || loadingTraffic === model.name) return;
  loadingTraffic = model.name;
  const request = async (signal) => ({ traffic: await poll(`models/${model.name}/traffic`, signal) });
  view
    .load("traffic", request, () => ({}))
    .then((latest) => {
      if (latest) loadingTraffic = null;
    });
}

function loadScores() {
  const versions = shown();
  const requested = JSON.stringify([versions.map(({ title }) => title), state.dataset]);
  if (requested === state.requested) return;
  view.cancel("comparison");
  view.update({ requested, reports: null, comparison: null });
  const metrics = (signal) =>
    versions.map(({ model, version }) => api("metrics", { query: { model, version, pictured: true }, signal }));
  // A lost connection is tried again at the next poll. A refusal would only be repeated.
  const failed =
    (slot) =>
    ({ message, status }) => ({ [slot]: { error: message }, ...(!status && { requested: null }) });
  view.load("reports", async (signal) => ({ reports: await Promise.all(metrics(signal)) }), failed("reports"));
  if (versions.length === 2) view.load("comparison", (signal) => compare(versions, signal), failed("comparison"));
}

async function compare(versions, signal) {
  const [first, second] = versions;
  const datasets = await api("datasets", { signal });
  view.update({ datasets });
  const dataset = state.dataset ?? datasetsFor([first, second], datasets)[0];
  const query = {
    dataset,
    model: first.model,
    version: first.version,
    other_model: second.model,
    other_version: second.version,
  };
  return { comparison: await api("metrics/compare", { query, signal }) };
}

function showMisread({ model, version }, mistake) {
  const { truth, predicted } = mistake;
  const set = (found) => ({ misread: { ...mistake, ...found } });
  const query = { model, version, truth, predicted };
  view.update(set({}));
  const request = async (signal) => set({ images: await api("metrics/misread", { query, signal }) });
  view.load("misread", request, (error) => set({ error: error.message }));
}

/** Whatever came of a change, the view then shows what is true. */
const changes = (handler) =>
  view.writes((...values) =>
    handler(...values).finally(() => {
      view.cancel("traffic");
      loadingTraffic = null;
      return refresh();
    }),
  );

const setTraffic = changes(async (split) => {
  view.update({ traffic: await api(`models/${selected().name}/traffic`, { method: "PUT", json: split }), draft: null });
});

const actions = {
  show: (version) => select({ version, dataset: null }),
  promote: changes(async (name, version) => {
    const [job] = await api("train", { query: { version } });
    if (!job?.promoted) {
      const requests = answered(state.models.find((each) => each.name === name));
      const explanation = [
        job?.reason ?? "No run records that it passed the gate.",
        requests && `It would answer ${requests}.`,
      ];
      if (!(await confirmed("Make this version live?", explanation.join(" "), "Promote anyway"))) return;
    }
    await api(`models/${name}/promote`, { method: "POST", json: { version } });
  }),
  remove: changes(async (name, version) => {
    if (!(await confirmed("Delete this version?", `${name}/${version} will be gone for good.`, "Delete"))) return;
    await api(`models/${name}/versions/${version}`, { method: "DELETE" });
  }),
};

$("rollback").onclick = changes(async () => {
  const { name, live } = selected();
  await api(`models/${name}/rollback`, { method: "POST", query: { from_version: live } });
});
$("delete-model").onclick = changes(async () => {
  const { name } = selected();
  if (!(await confirmed(`Delete ${name}?`, "Every version of it will be gone for good.", "Delete"))) return;
  await api(`models/${name}`, { method: "DELETE" });
});
$("traffic").oninput = () => view.update({ draft: splitInForm() });
$("traffic").onsubmit = (event) => {
  event.preventDefault();
  setTraffic(splitInForm());
};
$("end-traffic").onclick = () => setTraffic({});
$("model").onchange = ({ target }) =>
  select({ name: target.value, version: null, rival: null, dataset: null, draft: null });
$("rival").onchange = ({ target }) => select({ rival: target.value, dataset: null });
$("compare-on").onchange = ({ target }) => select({ dataset: target.value });
$("misread-dialog").onclose = () => {
  view.cancel("misread");
  view.update({ misread: null });
};
window.addEventListener("focus", refresh); // another window may have changed what is live
