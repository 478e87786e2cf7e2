// The address says which screen is open, so a reload and Back both work.

import { el } from "../dom.js";
import { openEditor } from "./form-editor.js";
import { openHome } from "./home.js";
import * as outbox from "./outbox.js";
import { openReview } from "./review.js";
import { openStack } from "./stack.js";
import { button, count, fill } from "./widgets.js";

const screen = el("div");
const unsaved = el("div", { id: "sheets-unsaved", role: "alert" });
let open = null;

export function start(section) {
  section.append(screen, unsaved);
  addEventListener("hashchange", show);
  outbox.watch(renderUnsaved);
  outbox.resume();
}

export function show() {
  if (open?.hash === location.hash) return;
  open?.closing.abort();
  open = { hash: location.hash, closing: new AbortController() };
  const [view, kind, name] = location.hash.split("/");
  if (view !== "#sheets") return screen.replaceChildren();
  const screens = new Map([["stack", openStack], ["review", openReview], ["form", openEditor]]);
  const root = el("div", { className: "screen" });
  screen.replaceChildren(root);
  ((/^[\w-]+$/.test(name ?? "") && screens.get(kind)) || openHome)(root, open.closing.signal, name);
}

function renderUnsaved() {
  const { failure, refusal, size } = outbox.status();
  const kept = `Not saved yet: ${count(size, "correction")}, kept in this browser. ${failure}`;
  const text = failure ? kept : (refusal ?? "");
  if ((unsaved.firstChild?.textContent ?? "") === text) return;
  fill(unsaved, text && [el("span", {}, text), failure ? button("Try now", outbox.send) : button("Dismiss", outbox.dismiss)]);
}
