import { $, badge, choose, el, link, note, paint, percent, when, writeButton } from "../dom.js";
import { answered, taskOf, withRole } from "../roles.js";
import { rolesOf } from "./traffic.js";

export function renderVersions(models, model, chosen, traffic, actions) {
  choose(
    $("model"),
    models.map((each) => [each.name, withRole(each)]),
    model?.name ?? "",
  );
  Object.assign($("rollback"), { hidden: !model?.previous, title: `Make ${model?.previous} live again` });
  $("delete-model").hidden = !model || model.default_for.length > 0;
  $("model-role").textContent = model ? role(model) : "";
  paint($("versions"), [model, chosen?.version, traffic?.canary, traffic?.shadow], () => {
    if (!model) return [el("li", { className: "empty" }, "Loading…")];
    return model.versions
      .toReversed()
      .map((each) => row(model, each, each.version === chosen?.version, traffic, actions));
  });
}

function role(model) {
  if (answered(model)) return `Its live version answers ${answered(model)}, unless a request names another model.`;
  if (!model.live) return "No version is live, so a request must name one.";
  return `It answers only requests that name it: /${taskOf(model) === "number" ? "read" : "predict"}?model=${model.name}`;
}

function row({ name, live }, { version, accuracy, dataset, created, parameters, parent }, checked, traffic, actions) {
  const radio = el("input", {
    id: `show-${version}`,
    type: "radio",
    name: "version",
    checked,
    onchange: () => actions.show(version),
  });
  const facts = [
    when(created),
    parameters && `${parameters.toLocaleString()} parameters`,
    parent && `fine-tuned from ${parent}`,
  ];
  return el(
    "li",
    {},
    el(
      "div",
      { className: "row" },
      el("label", {}, radio, el("span", {}, version)),
      version === live && badge("live"),
      ...rolesOf(version, traffic).map(badge),
      el("span", { className: "figure" }),
      link("Try it", "try", name, version),
      version !== live && writeButton("Promote", `promote-${version}`, () => actions.promote(name, version)),
      version !== live && writeButton("Delete", `delete-${version}`, () => actions.remove(name, version)),
    ),
    note(`${facts.filter(Boolean).join(" · ")}. Reads ${percent(accuracy, 2)} of ${dataset}.`),
  );
}
