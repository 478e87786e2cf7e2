// Elements are built from text nodes and never from markup, so users' text stays text.

export const $ = (id) => document.getElementById(id);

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

export function setOptions(select, values, chosen = select.value) {
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}

/** Replace an element's children, and keep the keyboard's place among them. */
export function redraw(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children);
  if (focused) $(focused)?.focus();
}

export function showError(message) {
  $("alert").firstElementChild.textContent = message ?? "";
  $("alert").hidden = !message;
}

/** A handler whose failure is shown on the page. */
export const guarded = (handler) => async (...values) => {
  showError(null);
  try {
    await handler(...values);
  } catch (error) {
    showError(error.message);
  }
};
