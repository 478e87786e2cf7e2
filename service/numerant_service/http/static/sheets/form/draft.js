// A form while it is being edited. A draft is never changed, only replaced, so Undo keeps the earlier ones.
// It is kept in the browser until it is saved.

import { membersKey, membersOf } from "../definitions.js";
import * as remembered from "../remembered.js";
import { namesIn, renamedIn } from "../sums.js";

const FEW = 12; // proposals on a page. More are only suggested, since picking a few is quicker than deleting the rest

/**
 * @typedef {object} Draft
 * @property {string} [title]
 * @property {any[]} members Its fields, or its columns.
 * @property {string[]} checks
 * @property {any[]} suggested Proposed fields that are not among the members.
 * @property {any[]} leftOut The sheets that were of no use in making it.
 */

const keyOf = (form) => `draft/${form.name}`;
const editionOf = (form) => JSON.stringify([form.pages, membersOf(form), form.checks]);

export const pageOf = (field) => field.page ?? 1;

/** @returns {Draft} */
export const asSaved = (form) => ({
  title: form.title,
  members: membersOf(form),
  checks: form.checks,
  suggested: [],
  leftOut: [],
});

/** A draft of a form that has since changed is dropped. */
export function keptDraft(form) {
  const kept = remembered.get(keyOf(form));
  return kept?.of === editionOf(form) ? kept.draft : asSaved(form);
}

export const keepDraft = (form, draft) => remembered.set(keyOf(form), { of: editionOf(form), draft });
export const forgetDraft = (form) => remembered.remove(keyOf(form));

export function beginDraft(form) {
  keepDraft(form, withProposals({ ...asSaved(form), members: [], leftOut: form.left_out ?? [] }, form.fields));
}

export function withProposals(draft, fields) {
  // Among many, a row of boxes is the likeliest to be wanted.
  const fewOf = (own) => [own, own.filter(({ cells }) => cells)].find(({ length }) => length <= FEW) ?? [];
  const taken = [...Map.groupBy(fields, pageOf).values()].flatMap(fewOf);
  const suggested = [...draft.suggested, ...fields.filter((field) => !taken.includes(field))];
  return { ...draft, members: [...draft.members, ...taken], suggested };
}

/** @type {(form: any, draft: Draft) => object} */
export function definitionOf(form, { title, members, checks }) {
  return { title: title?.trim() || undefined, [membersKey(form)]: members, checks, blank: form.blank };
}

export const isChanged = (form, draft) =>
  JSON.stringify(definitionOf(form, draft)) !== JSON.stringify(definitionOf(form, asSaved(form)));

export function freeName(members, stem, from = 1) {
  const taken = new Set(members.map(({ name }) => name));
  let number = from;
  while (taken.has(`${stem}_${number}`)) number++;
  return `${stem}_${number}`;
}

/** `selected` holds places among the members, here and below. */
export function withChanges(draft, selected, changes) {
  return {
    ...draft,
    members: draft.members.map((member, at) => (selected.includes(at) ? { ...member, ...changes } : member)),
  };
}

/** Several are numbered, in their order. */
export function renamed(draft, selected, name) {
  const [others, names] = [draft.members.filter((_, at) => !selected.includes(at)), new Map()];
  if (!name) throw new Error("A name cannot be empty.");
  if (selected.length === 1 && others.some((other) => other.name === name))
    throw new Error(`Another is already named “${name}”.`);
  const members = draft.members.map((member, at) => {
    if (!selected.includes(at)) return member;
    const own = { ...member, name: selected.length === 1 ? name : freeName(others, name, names.size + 1) };
    others.push(own);
    names.set(member.name, own.name);
    return own;
  });
  return { ...draft, members, checks: renamedIn(draft.checks, names) };
}

/** The checks that name them go too. */
export function without(draft, selected) {
  const gone = new Set(selected.map((at) => draft.members[at].name));
  const checks = draft.checks.filter((check) => !namesIn(check).some((name) => gone.has(name)));
  return { ...draft, members: draft.members.filter(({ name }) => !gone.has(name)), checks };
}

/** Make suggestions members. They come last. */
export function withTaken(draft, fields) {
  const members = [...draft.members];
  for (const field of fields) {
    members.push(
      members.some(({ name }) => name === field.name) ? { ...field, name: freeName(members, field.name) } : field,
    );
  }
  return { ...draft, members, suggested: draft.suggested.filter((field) => !fields.includes(field)) };
}
