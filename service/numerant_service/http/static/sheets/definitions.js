// A definition's members are its fields, or else its columns.

import { api } from "../api.js";

export const titleOf = (form) => form.title ?? form.name;
export const membersKey = (definition) => (definition.columns?.length ? "columns" : "fields");
export const membersOf = (definition) => definition[membersKey(definition)] ?? [];

/** If the server refuses the definition that `request` sent, say why in the editor's words. */
export async function explained(definition, request) {
  try {
    return await request;
  } catch (error) {
    const faults =
      error.status === 422 ? await api("rules/check", { method: "POST", json: definition }).catch(() => []) : [];
    throw faults.length ? new Error(faults.join(" ")) : error;
  }
}

export function createForm(definition, files = []) {
  const body = new FormData();
  body.append("definition", JSON.stringify(definition));
  for (const file of files) body.append("file", file);
  return explained(definition, api("forms", { method: "POST", body }));
}

/** For one stack alone. */
export function defineTable(stack, key, definition) {
  return explained(definition, api(`stacks/${stack}/tables/${key}`, { method: "PUT", json: definition }));
}

/** A column of numbers keeps its rules, for when it is wanted again. */
export function skipped(member) {
  const { name, box, page, kind = "number" } = member;
  return { ...(kind === "number" || kind === "skip" ? member : { name, box, page }), kind: "skip" };
}
