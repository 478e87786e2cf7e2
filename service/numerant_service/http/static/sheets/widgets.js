import { el, redraw } from "../dom.js";

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const div = (className, ...children) => el("div", { className }, ...children);
export const button = (text, onclick, more = {}) => el("button", { type: "button", onclick, ...more }, text);
export const link = (text, href, className = "") => el("a", { href, className }, text);
export const labelled = (text, control) => el("label", {}, text, control);
export const fill = (parent, children) => redraw(parent, (children || []).filter(Boolean));
export const bar = (value, aria) => el("progress", { value, max: 1, aria });

/** A screen's one state. Changing it renders, until the screen is closed. */
export function screenState(state, signal, render) {
  Object.assign(state, { busy: false, error: null });
  const problem = el("p", { className: "problem", role: "alert" });

  function set(changes) {
    Object.assign(state, changes);
    if (signal.aborted) return;
    if (problem.textContent !== (state.error ?? "")) problem.textContent = state.error ?? "";
    render();
  }

  /** A handler that is ignored while another is at work, and whose failure is shown. */
  const once = (action) => async (event) => {
    event?.preventDefault();
    if (state.busy) return;
    set({ busy: true, error: null });
    try {
      await action();
      set({ busy: false });
    } catch (error) {
      set({ busy: false, error: error.message });
    }
  };

  const go = (hash) => signal.aborted || (location.hash = hash);
  return { set, once, problem, go };
}

/** localStorage, where the browser allows it. Without it, only a reload forgets. */
export const remembered = {
  get: (key) => attempt(() => JSON.parse(localStorage.getItem(`sheets/${key}`))),
  set: (key, value) => attempt(() => localStorage.setItem(`sheets/${key}`, JSON.stringify(value))),
  remove: (key) => attempt(() => localStorage.removeItem(`sheets/${key}`)),
  under(prefix) {
    const keys = attempt(() => Object.keys(localStorage)) ?? [];
    return keys.filter((key) => key.startsWith(`sheets/${prefix}`)).map((key) => key.slice("sheets/".length));
  },
};

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
