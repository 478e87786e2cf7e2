// The banner, over every screen, for corrections that the server does not have.

import { count, el, paint } from "../dom.js";
import * as outbox from "./outbox.js";
import { button, div, linkTo } from "./widgets.js";

export function unsavedBanner() {
  const banner = el("div", { id: "sheets-unsaved", role: "alert" });
  outbox.watch(() => {
    const [{ failure, refusal }, held] = [outbox.status(), outbox.held()];
    const unsent = failure && count(outbox.unsent().length, "correction");
    banner.classList.toggle("held", !failure && !refusal);
    paint(banner, [failure, refusal, unsent, held], () => {
      if (failure)
        return say(`Not saved yet: ${unsent}, kept in this browser. ${failure}`, button("Try now", outbox.send));
      if (refusal) return say(refusal, button("Dismiss", outbox.dismiss));
      return held.length ? aboutHeld(held.at(-1), held.length - 1) : [];
    });
  });
  return banner;
}

const say = (text, ...actions) => [el("span", {}, text), div("row", ...actions)];

function aboutHeld(edit, others) {
  const { stack, table, page, cell } = edit;
  const more = others ? ` ${count(others, "other")} held back too.` : "";
  return say(
    `Not saved: ${edit.held} (${edit.label}, on page ${page}.)${more}`,
    linkTo("Fix it", table ? ["stack", stack, table, page, cell] : ["page", stack, page, cell], "onward"),
    button("Keep it", () => outbox.insist(edit)),
    button("Discard", () => outbox.discard(edit)),
  );
}
