import { $, choose, el, paint } from "../dom.js";
import { answered, withRole } from "../roles.js";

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
const REGULARISERS = ["l2", "l1", "dropout", "patience"];

/** A recipe's own values for the form, by the ids of its fields. */
export function formFor(recipes, name) {
  const { recipe } = recipes.find((each) => each.name === name);
  const regularisers = Object.fromEntries(REGULARISERS.map((key) => [key, `${recipe.regularization[key] ?? ""}`]));
  const { dataset, epochs } = recipe;
  return { ...regularisers, recipe: name, dataset, parent: "", epochs: `${epochs}`, distortions: "recipe", "model-name": name };
}

/** The body of POST /train. */
export function requestFor(form) {
  const number = (key) => (form[key] === "" ? null : Number(form[key]));
  const regularization = Object.fromEntries(REGULARISERS.map((key) => [key, number(key)]));
  regularization.distortions = DISTORTIONS[form.distortions];
  const names = { base: form.recipe, dataset: form.dataset, model: form["model-name"] };
  return { ...names, ...(form.parent && { parent: form.parent }), epochs: number("epochs"), regularization };
}

export function renderForm({ form, recipes, datasets, models }) {
  if (!form) return;
  const { description, recipe } = recipes.find(({ name }) => name === form.recipe);
  paint($("recipe"), recipes.length, () => Object.entries(GROUPS).map(([group, label]) => optionGroup(recipes, group, label)));
  $("recipe-note").textContent = description;
  const names = new Set([recipe.dataset, ...PUBLISHED, ...datasets.map(({ name }) => name), form.dataset]);
  choose($("dataset"), [...names].map((name) => [name, name]), form.dataset);
  const parents = models.filter(({ live }) => live).map((model) => [model.name, withRole(model)]);
  choose($("parent"), [["", "The model that suits the data"], ...parents], form.parent);
  $("parent-field").hidden = !recipe.parent;
  for (const [id, value] of Object.entries(form)) if ($(id).value !== value) $(id).value = value;
  const replaced = answered(models.find(({ name }) => name === form["model-name"]));
  $("name-note").textContent = replaced && `If the new version is better, it will answer ${replaced}.`;
}

function optionGroup(recipes, wanted, label) {
  const members = recipes.filter(({ group, recipe }) => (recipe.parent ? "tuning" : group) === wanted);
  return el("optgroup", { label }, ...members.map(({ name, description }) => el("option", { value: name, title: description }, name)));
}
