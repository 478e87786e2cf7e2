import { $ } from "./dom.js";

let asking = null;

export const hasKey = () => Boolean(sessionStorage.getItem("key"));

/**
 * Call the public API. If the server wants its key, ask for it and try again.
 * @param {string} path
 * @param {{method?: string, query?: any, json?: any, body?: BodyInit, headers?: object, signal?: AbortSignal,
 *   timeout?: number, blob?: boolean}} options `timeout` is in ms. With `blob`, the reply is a file and not JSON.
 */
export async function api(path, { method = "GET", query, json, body, headers, signal, timeout, blob } = {}) {
  const url = query ? `${path}?${new URLSearchParams(query)}` : path;
  const unreachable = () => {
    throw new Error("The server cannot be reached. Is it still running?");
  };
  for (;;) {
    const response = await fetch(url, {
      method,
      headers: { ...headers, ...(hasKey() && { Authorization: `Bearer ${sessionStorage.getItem("key")}` }) },
      body: json ? JSON.stringify(json) : body,
      signal: AbortSignal.any([signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean)),
    }).catch(unreachable);
    if (response.ok)
      return response.status === 204 ? null : (blob ? response.blob() : response.json()).catch(unreachable);
    const { status } = response;
    // With a key in hand, 403 means that it is the one which may only predict.
    if (status === 401 || (status === 403 && hasKey())) {
      asking ??= askForKey(status);
      if (await asking) continue;
    }
    const problem = await response.json().catch(() => ({}));
    const error = new Error(problem.detail ?? `The server answered ${status}.`);
    throw Object.assign(error, { status, refused: status === 401 || status === 403 });
  }
}

/** Whether asking again, unchanged, would be refused again. */
export const isFinal = ({ status }) => status >= 400 && status < 500 && status !== 408 && status !== 429;

/** Of a job or a stack. */
export const unfinished = ({ status }) => status === "queued" || status === "running";

/** For a request that is repeated anyway, so that one which hangs cannot hold up the rest. */
export const poll = (path, signal, query) => api(path, { signal, query, timeout: 30_000 });

function askForKey(status) {
  const dialog = $("key-dialog");
  const refusal = status === 403 ? "That key may only read and correct" : "That key was not accepted";
  dialog.querySelector("h2").textContent = hasKey() ? refusal : "This server needs its API key";
  dialog.returnValue = $("key").value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue === "use")
        sessionStorage.setItem(
          "key",
          $("key")
            .value.replace(/[^ -~]/g, "")
            .trim(),
        );
      resolve(dialog.returnValue === "use");
    };
  });
}
