// Elements are built from text nodes and never from markup, so users' text stays text.

/** @type {(id: string) => any} Only the page's markup knows what kind of element an id names. */
export const $ = (id) => document.getElementById(id);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{style?: Record<string, any>, aria?: string, [property: string]: any}} properties
 * @param {...any} children Those that are false, null or empty are left out.
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, { style = {}, aria, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  if (aria) element.setAttribute("aria-label", aria);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const badge = (status) => el("span", { className: `badge ${status}` }, status);
export const note = (text, className = "note") => el("p", { className }, text);
export const track = (share) => el("span", { className: "track" }, el("span", { style: { width: percent(share) } }));
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const link = (text, ...parts) => el("a", { className: "quiet", href: `#${parts.join("/")}` }, text);
export const writeButton = (text, id, onclick) =>
  el("button", { type: "button", className: "quiet writes", id, onclick }, text);

export function setOptions(select, values, chosen = select.value) {
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}

/** Replace an element's children, and keep the keyboard's place among them. */
export function redraw(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children);
  if (focused) $(focused)?.focus({ preventScroll: true });
}

const painted = new WeakMap();

/** Redraw only if `inputs` changed: replacing a button between its press and release would lose the click. */
export function paint(parent, inputs, build) {
  const key = JSON.stringify(inputs);
  if (painted.get(parent) === key) return;
  painted.set(parent, key);
  redraw(parent, build().filter(Boolean));
}

/** Give a select its `[value, text]` choices and its value. */
export function choose(select, choices, value) {
  paint(select, choices, () => choices.map(([each, text]) => new Option(text, each)));
  select.value = value;
}

/** Ask before doing something that is hard to take back. Resolves to whether to go on. */
export function confirmed(question, explanation, action) {
  const dialog = $("confirm-dialog");
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = explanation;
  dialog.querySelector(".primary").textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

export function showError(message) {
  $("alert").firstElementChild.textContent = message ?? "";
  $("alert").hidden = !message;
}

/** A handler whose failure is shown on the page. */
export const guarded =
  (handler) =>
  async (...values) => {
    showError(null);
    try {
      await handler(...values);
    } catch (error) {
      showError(error.message);
    }
  };
