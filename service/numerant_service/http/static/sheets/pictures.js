import { api, isFinal } from "../api.js";

const KEPT = 24;
const RETRY_MS = 3000;

/** Gives a path's picture as a URL, or null until it has come. An <img> could not send the key by itself. */
export function pictures(view) {
  const { signal } = view;
  const kept = new Map();
  const forget = (path) => {
    URL.revokeObjectURL(kept.get(path)?.url);
    kept.delete(path);
  };
  signal.addEventListener("abort", () => [...kept.keys()].forEach(forget));

  async function load(path, entry) {
    try {
      const blob = await api(path, { signal, blob: true });
      if (kept.get(path) !== entry) return;
      entry.url = URL.createObjectURL(blob);
    } catch (error) {
      if (isFinal(error) || signal.aborted) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      forget(path);
    }
    view.update();
  }

  return (path) => {
    const entry = kept.get(path) ?? { url: null };
    if (!kept.delete(path)) load(path, entry);
    kept.set(path, entry); // last in the map, as the most recently used
    if (kept.size > KEPT) forget(kept.keys().next().value);
    return entry.url;
  };
}
