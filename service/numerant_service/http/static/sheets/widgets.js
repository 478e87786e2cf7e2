// The parts that every screen of Sheets is built from.

import { el, note, redraw } from "../dom.js";
import { showUnreachable } from "../view.js";

const NO_ACCESS = "You have no access to the sheets on this server. Ask whoever runs it for its key.";

export const div = (className, ...children) => el("div", { className }, ...children);
export const button = (text, onclick, more = {}) => el("button", { type: "button", onclick, ...more }, text);
export const quiet = (text, onclick, more = {}) => button(text, onclick, { className: "quiet", ...more });
export const labelled = (text, control) => el("label", {}, text, control);
export const ticked = (box, ...text) => el("label", { className: "tick" }, box, ...text);
export const checkbox = (more = {}) => el("input", { type: "checkbox", ...more });
export const fill = (parent, children) => redraw(parent, children.filter(Boolean));
export const bar = (value, aria) => el("progress", { value, max: 1, aria });
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const address = (...place) => ["#sheets", ...place].join("/");
export const linkTo = (text, place, className = "") => el("a", { href: address(...place), className }, text);

/** Unless the person has left `view` meanwhile. */
export function go(view, ...place) {
  if (!view.signal.aborted) location.hash = address(...place);
}

/** Of anything that has a `file` and a `page` within it. */
export const sourceOf = ({ file, page }) => `${file}, page ${page}`;

export function form(className, onSubmit, ...children) {
  const element = el("form", { className }, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return element;
}

/** A line that says why a screen could not be loaded. `gone` is for when what it shows has been deleted. */
export function trouble(gone = "") {
  const element = el("p", { className: "problem", role: "alert", hidden: true });
  const render = (error) => {
    const message = error?.refused ? NO_ACCESS : error?.status === 404 && gone;
    showUnreachable(element, message ? { message, refused: true } : error);
  };
  return { element, render };
}

/**
 * A dialog that stays open, and says why, if one of its actions fails. Enter takes the first.
 * @param {Record<string, () => any>} actions By their buttons' texts.
 */
export function ask(view, title, children, actions) {
  const [[first, onSubmit], ...others] = Object.entries(actions);
  const problem = note("", "problem");
  problem.role = "alert";

  async function take(action) {
    if (dialog.ariaBusy) return;
    dialog.ariaBusy = "true";
    try {
      await action();
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    dialog.ariaBusy = null;
  }

  const buttons = div(
    "row",
    el("button", { className: "primary" }, first),
    ...others.map(([text, action]) => button(text, () => take(action))),
    button("Cancel", () => dialog.close()),
  );
  const body = form("", () => take(onSubmit), el("h2", {}, title), ...children, problem, buttons);
  const dialog = el("dialog", { aria: title, onclose: () => dialog.remove() }, body);
  view.section.append(dialog);
  dialog.showModal();
}

/** Keys for a whole screen, except while a dialog has them. */
export function onKeys(view, handler) {
  const listener = (event) => document.querySelector("dialog[open]") || event.isComposing || handler(event);
  addEventListener("keydown", listener, { signal: view.signal });
}

/** When the screen closes, and when the browser does. */
export function onLeaving(view, handler) {
  view.signal.addEventListener("abort", handler);
  addEventListener("pagehide", handler, { signal: view.signal });
}
