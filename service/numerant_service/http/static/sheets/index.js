// The address says which screen is open, so a reload and Back both work.

import { $, el } from "../dom.js";
import { openForm } from "./form/index.js";
import { openHome } from "./home.js";
import * as outbox from "./outbox.js";
import { openPage } from "./page/index.js";
import { openReview, openSpotCheck } from "./review/index.js";
import { openStack } from "./stack/index.js";
import { unsavedBanner } from "./unsaved.js";

/** @type {Map<string, (root: HTMLElement, place: any) => import("../view.js").View>} */
const SCREENS = new Map(
  Object.entries({ stack: openStack, review: openReview, check: openSpotCheck, page: openPage, form: openForm }),
);

const holder = el("div");
let shown = null;

$("sheets").append(holder, unsavedBanner());
outbox.resume();
addEventListener("hashchange", () => location.hash.startsWith("#sheets") || close());

export function open() {
  const [tab, kind, ...place] = location.hash.split("/");
  if (tab !== "#sheets") return; // the person left while this file was on its way
  close();
  const root = el("div", { className: "screen" });
  holder.append(root);
  const isSound = place.length > 0 && place.every((part) => /^\w[\w.-]*$/.test(part));
  shown = ((isSound && SCREENS.get(kind)) || openHome)(root, place);
}

function close() {
  shown?.close();
  shown = null;
  holder.replaceChildren();
}
