// All that is still open on a stack, each with a link.

import { api } from "../api.js";
import { count, el, note } from "../dom.js";
import { button, div, linkTo, quiet, sourceOf } from "./widgets.js";

const UNFOLDED = 4;

export const doubtsIn = (open) => open.doubts.reduce((sum, group) => sum + group.cells.length, 0);

/** `change` wraps an action on the server, and loads the stack again after it. */
export function toDo(stack, open, change) {
  const aside = (method, matters) =>
    change(async () => {
      for (const { page_number } of matters) await api(`stacks/${stack}/pages/${page_number}/aside`, { method });
    });

  function line(matter) {
    const { cell, table, page_number, kind } = matter;
    const place = table
      ? ["stack", stack, table, page_number, cell]
      : ["page", stack, page_number, ...(cell ? [cell] : [])];
    const action =
      kind === "aside"
        ? quiet("Bring back", aside("DELETE", [matter]))
        : !cell && quiet("Set aside", aside("PUT", [matter]));
    return el("li", {}, el("span", {}, linkTo(sourceOf(matter), place), ": ", matter.reason), action);
  }

  const list = (matters) => el("ul", { className: "matters" }, ...matters.map(line));
  const folded = (title, matters, ...more) =>
    matters.length > 0 && el("details", {}, el("summary", {}, title), list(matters), ...more);
  const [doubts, rest] = [doubtsIn(open), open.matters.slice(UNFOLDED)];
  const blank = open.matters.filter(({ kind }) => kind === "blank");
  const doubted = el(
    "li",
    {},
    el("span", {}, linkTo(count(doubts, "cell"), ["review", stack]), doubts === 1 ? " is in doubt." : " are in doubt."),
  );
  const first = list(open.matters.slice(0, UNFOLDED));
  if (doubts) first.prepend(doubted);
  return [
    !open.is_clear && first,
    folded(
      `${(rest.length + open.more_matters).toLocaleString()} more`,
      rest,
      open.more_matters > 0 && note("The rest are listed once these are done."),
    ),
    blank.length > 1 && div("row", button(`Set ${count(blank.length, "blank page")} aside`, aside("PUT", blank))),
    open.matters.some(({ cell }) => cell) &&
      note("Where the paper itself is wrong, leave it. The spreadsheet’s “check” column says so."),
    folded(`${count(open.set_aside.length, "page")} set aside`, open.set_aside),
  ];
}
