// The files that wait to be sent. The browser keeps them, if it may, so that they outlast a reload.

import { api } from "../api.js";
import { inOrder } from "./file-order.js";

const STORE = "chosen";

const database = new Promise((resolve) => {
  const request = indexedDB.open("sheets");
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => resolve(null);
}).catch(() => null);

/** @type {File[]} */
export let files = [];

export const restored = stored("readonly", (store) => store.get("files")).then((kept) => {
  files = [...(kept ?? []), ...files];
});

/** After those that are there already. One that is there is not taken twice. */
export async function add(more) {
  await restored;
  const identity = ({ name, size, lastModified }) => `${size} ${lastModified} ${name}`;
  const known = new Set(files.map(identity));
  const shown = more.filter((file) => !file.name.split("/").some((part) => part.startsWith(".")));
  set([...files, ...inOrder(shown).filter((file) => !known.has(identity(file)))]);
}

export function set(list) {
  files = list;
  return stored("readwrite", (store) => store.put(list, "files"));
}

/** Gives the new stack. */
export async function send(parts) {
  const [body, sent] = [new FormData(), new Set(files)];
  for (const [name, value] of Object.entries(parts)) if (value) body.append(name, value);
  for (const file of sent) body.append("file", file);
  const stack = await api("stacks", { method: "POST", body });
  await set(files.filter((file) => !sent.has(file)));
  return stack;
}

export const withPath = (file, path) => new File([file], path, { lastModified: file.lastModified });

/** With what is inside any folders. */
export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...transfer.files];
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    return [withPath(await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath.slice(1))];
  }
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}

/** Gives null where the browser refuses, as it may in a private window or with a full disk. */
function stored(mode, action) {
  const attempt = (opened) =>
    new Promise((resolve) => {
      const transaction = opened.transaction(STORE, mode);
      const request = action(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => resolve(null);
    });
  return database.then(attempt).catch(() => null);
}
