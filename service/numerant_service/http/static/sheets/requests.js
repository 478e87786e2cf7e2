// What `api` does not give: pictures, downloads, empty replies and the status of a refusal.

import { api, hasKey } from "../api.js";
import { el } from "../dom.js";

const KEPT_PICTURES = 24;

export async function request(path, options = {}) {
  for (let asked = false; ; asked = true) {
    const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem("key")}` } : {};
    const response = await fetch(path, { ...options, headers }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (response.ok) return response;
    // `api` asks for the key.
    if (response.status === 401 && !asked && (await api("stacks?limit=1").catch(() => null))) continue;
    const problem = await response.json().catch(() => ({}));
    throw Object.assign(new Error(problem.detail ?? `The server answered ${response.status}.`), { status: response.status });
  }
}

export const get = async (path) => (await request(path)).json();

/** Whether asking again, unchanged, would be refused again. */
export const isFinal = (error) => error.status >= 400 && error.status < 500 && ![408, 429].includes(error.status);

export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Gives a path's picture as a URL, or null until it has come. An <img> could not send the key by itself. */
export function pictures(signal, onLoad) {
  const kept = new Map();
  const forget = (path) => {
    URL.revokeObjectURL(kept.get(path)?.url);
    kept.delete(path);
  };
  signal.addEventListener("abort", () => [...kept.keys()].forEach(forget));

  async function load(path, entry) {
    try {
      const blob = await (await request(path, { signal })).blob();
      if (kept.get(path) !== entry) return;
      entry.url = URL.createObjectURL(blob);
    } catch (error) {
      if (isFinal(error) || signal.aborted) return;
      await new Promise((resolve) => setTimeout(resolve, 3000));
      forget(path);
    }
    onLoad();
  }

  return (path) => {
    const entry = kept.get(path) ?? { url: null };
    if (!kept.delete(path)) load(path, entry);
    kept.set(path, entry); // last in the map, as the most recently used
    if (kept.size > KEPT_PICTURES) forget(kept.keys().next().value);
    return entry.url;
  };
}
