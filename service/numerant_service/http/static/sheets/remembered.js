// localStorage, where the browser allows it. Without it, only a reload forgets.

const PREFIX = "sheets/";

export const get = (key) => attempt(() => JSON.parse(localStorage.getItem(PREFIX + key)));
export const set = (key, value) => attempt(() => localStorage.setItem(PREFIX + key, JSON.stringify(value)));
export const remove = (key) => attempt(() => localStorage.removeItem(PREFIX + key));

export function keysUnder(start) {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice(PREFIX.length));
}

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
