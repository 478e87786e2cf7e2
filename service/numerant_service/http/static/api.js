import { $ } from "./dom.js";

let asking = null;

export const hasKey = () => Boolean(sessionStorage.getItem("key"));

/** Call the public API. If the server wants its key, ask for it and try again. */
export async function api(path, { method = "GET", query, json, body } = {}) {
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  for (;;) {
    const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem("key")}` } : {};
    const response = await fetch(url, { method, headers, body: json ? JSON.stringify(json) : body }).catch(() => {
      throw new Error("The server cannot be reached. Is it still running?");
    });
    if (response.ok) return response.json();
    if (response.status === 401 && (await (asking ??= askForKey()))) continue;
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.detail ?? `The server answered ${response.status}.`);
  }
}

function askForKey() {
  const dialog = $("key-dialog");
  dialog.querySelector("h2").textContent = hasKey() ? "That key was not accepted" : "This server needs its API key";
  dialog.returnValue = $("key").value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue === "use") sessionStorage.setItem("key", $("key").value.replace(/[^ -~]/g, "").trim());
      resolve(dialog.returnValue === "use");
    };
  });
}
