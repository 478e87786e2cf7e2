import { api } from "../api.js";

/** The files wait here while their form is being edited. */
export const chosen = { files: [] };

/** Gives the address of the new stack's screen. */
export async function sendStack(form, model = "") {
  const body = new FormData();
  body.append("form", form);
  body.append("model", model);
  for (const file of chosen.files) body.append("file", file);
  const stack = await api("stacks", { method: "POST", body });
  chosen.files = [];
  return `#sheets/stack/${stack.id}`;
}

/** With what is inside any folders, less hidden files. */
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...transfer.files];
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}
