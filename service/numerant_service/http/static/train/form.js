import { $, choose, el, paint } from "../dom.js";
import { answered, withRole } from "../roles.js";
import { distortionsInWords, settingsOf } from "./regularisers.js";

export const PUBLISHED = ["digits", "optdigits", "mnist"];
const GROUPS = {
  tuning: "Adapt a model to your data",
  teaching: "Learn: quick experiments",
  shipped: "Train a shipped model again",
  history: "Networks from MNIST’s history",
};
const NO_DISTORTIONS = { rotation: 0, scale: 0, shear: 0, shift: 0, elastic: 0 };
const AFFINE = { ...NO_DISTORTIONS, rotation: 10, scale: 0.1, shear: 0.1, shift: 0.6, share: 0.7 };
const DISTORTIONS = { recipe: {}, none: NO_DISTORTIONS, affine: AFFINE, elastic: { ...AFFINE, elastic: 0.6 } };
// By a field's id, which is also its key in a recipe: the section that holds it.
const SECTIONS = {
  l2: "regularization",
  l1: "regularization",
  dropout: "regularization",
  patience: "regularization",
  label_smoothing: "regularization",
  weight_decay: "optimizer",
  label_noise: "data",
};

export const recipeNamed = (recipes, name) => recipes.find((each) => each.name === name).recipe;

/** A recipe's own values for the form, by the ids of its fields. */
export function formFor(recipes, name) {
  const recipe = recipeNamed(recipes, name);
  const amounts = Object.fromEntries(
    Object.entries(SECTIONS).map(([key, section]) => [key, `${recipe[section][key] ?? ""}`]),
  );
  const { dataset, epochs } = recipe;
  return {
    ...amounts,
    recipe: name,
    dataset,
    parent: "",
    epochs: `${epochs}`,
    distortions: "recipe",
    "model-name": name,
  };
}

/** The body of POST /train. It has only the amounts that were changed, since `fine-tune` may stand for another recipe. */
export function requestFor(form, recipes) {
  const number = (key) => (form[key] === "" ? null : Number(form[key]));
  const recipe = recipeNamed(recipes, form.recipe);
  const sections = { regularization: { distortions: DISTORTIONS[form.distortions] }, optimizer: {}, data: {} };
  for (const [key, section] of Object.entries(SECTIONS)) {
    if (number(key) !== (recipe[section][key] ?? null)) sections[section][key] = number(key);
  }
  const names = { base: form.recipe, dataset: form.dataset, model: form["model-name"] };
  return { ...names, ...(form.parent && { parent: form.parent }), epochs: number("epochs"), ...sections };
}

export function renderForm({ form, recipes, datasets, models }) {
  if (!form) return;
  const { description, recipe } = recipes.find(({ name }) => name === form.recipe);
  paint($("recipe"), recipes.length, () =>
    Object.entries(GROUPS).map(([group, label]) => optionGroup(recipes, group, label)),
  );
  $("recipe-note").textContent = description;
  const names = new Set([recipe.dataset, ...PUBLISHED, ...datasets.map(({ name }) => name), form.dataset]);
  choose(
    $("dataset"),
    [...names].map((name) => [name, name]),
    form.dataset,
  );
  const parents = models.filter(({ live }) => live).map((model) => [model.name, withRole(model)]);
  choose($("parent"), [["", "The model that suits the data"], ...parents], form.parent);
  $("parent-field").hidden = !recipe.parent;
  $("decay-field").hidden = !["adamw", "muon"].includes(recipe.optimizer.kind);
  const { distortions, distillation } = settingsOf(recipe);
  const own = ["recipe", `Recipe’s: ${distortionsInWords(distortions)}`];
  choose(
    $("distortions"),
    [own, ["none", "None"], ["affine", "Affine"], ["elastic", "Affine, elastic"]],
    form.distortions,
  );
  $("distillation-note").textContent = distillation
    ? `Also in force: distillation ${distillation}, which holds it to its parent’s answers.`
    : "";
  for (const [id, value] of Object.entries(form)) if ($(id).value !== value) $(id).value = value;
  const replaced = answered(models.find(({ name }) => name === form["model-name"]));
  $("name-note").textContent = replaced && `If the new version is better, it will answer ${replaced}.`;
}

function optionGroup(recipes, wanted, label) {
  const members = recipes.filter(({ group, recipe }) => (recipe.parent ? "tuning" : group) === wanted);
  return el(
    "optgroup",
    { label },
    ...members.map(({ name, description }) => el("option", { value: name, title: description }, name)),
  );
}
