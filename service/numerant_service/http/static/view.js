import { showError } from "./dom.js";

const RETRY_MS = 1500;

/** A section of the page that is rendered from one state, and the only ways in which that state changes. */
export class View {
  #render;
  #requests = new Map();
  #timer;
  #closing = new AbortController();

  constructor(section, state, render) {
    this.section = section;
    this.state = { ...state, writing: false, unreachable: null };
    this.#render = render;
  }

  /** For listeners that must end with the view. */
  get signal() {
    return this.#closing.signal;
  }

  /** For good: it renders and polls no more. */
  close() {
    this.#closing.abort();
    this.cancel(...this.#requests.keys());
    clearTimeout(this.#timer);
  }

  update(changes = {}) {
    Object.assign(this.state, changes);
    if (this.signal.aborted) return;
    this.#render(this.state);
    // Not `disabled`, which would take the keyboard's place away.
    for (const button of this.section.querySelectorAll(".writes")) button.ariaDisabled = this.state.writing;
  }

  /** Apply the changes that `request` resolves to, unless a later one in this slot began. Says whether it was the latest. */
  async load(slot, request, onFailure) {
    this.cancel(slot);
    const controller = new AbortController();
    this.#requests.set(slot, controller);
    const changes = await request(controller.signal).catch((error) => controller.signal.aborted || onFailure(error));
    if (controller.signal.aborted) return false;
    this.update(changes);
    return true;
  }

  cancel(...slots) {
    for (const slot of slots) this.#requests.get(slot)?.abort();
  }

  /** A handler that changes something on the server, and does nothing while another is under way. */
  writes(handler) {
    return async (...values) => {
      if (this.state.writing) return;
      showError(null);
      this.update({ writing: true });
      try {
        await handler(...values);
      } catch (error) {
        showError(error.message);
      }
      this.update({ writing: false });
    };
  }

  /**
   * A function that loads now, and then again every `interval(state)` ms while the view is in sight, come what may.
   * With an interval of null, only a failure is repeated.
   */
  poller(request, interval, afterwards = () => {}) {
    const poll = async () => {
      clearTimeout(this.#timer);
      if (this.section.hidden || document.hidden || this.signal.aborted) return;
      const succeed = async (signal) => ({ ...(await request(signal)), unreachable: null });
      if (!(await this.load("poll", succeed, (unreachable) => ({ unreachable })))) return;
      const { unreachable } = this.state;
      if (unreachable?.refused) return; // or it would ask for the key again and again
      const wait = unreachable ? RETRY_MS : interval(this.state);
      if (wait !== null) this.#timer = setTimeout(poll, wait);
      if (!unreachable) afterwards();
    };
    document.addEventListener("visibilitychange", poll, { signal: this.signal });
    return poll;
  }
}

/** Say in `element` that what the view shows may be out of date. */
export function showUnreachable(element, error) {
  element.hidden = !error;
  const text = error ? `${error.message}${error.refused ? "" : " Trying again…"}` : "";
  if (element.textContent !== text) element.textContent = text;
}

// A quick server answers between the two clicks of a double click, so being busy is not guard enough.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element && event.target.closest(".writes"))) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
