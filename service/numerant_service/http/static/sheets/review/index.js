// The two things that are done on the review's screen: going through the doubts, and checking a sample of the rest.

import { api } from "../../api.js";
import { count, el, note } from "../../dom.js";
import { defineTable, membersKey, membersOf, skipped } from "../definitions.js";
import * as outbox from "../outbox.js";
import { toDo } from "../to-do.js";
import { button, div, linkTo } from "../widgets.js";
import { reviewScreen } from "./screen.js";

const SAMPLE = 100;

/** The address may name the table and the column to begin with. */
export function openReview(root, [id, table, column]) {
  let open = null;

  async function plan(signal) {
    open = await api(`stacks/${id}/open`, { signal });
    const groups = open.doubts.map((group) => ({ ...group, ids: group.cells, cells: [] }));
    const isAskedFor = (group) => Number(group.table === table && group.column === Number(column));
    return groups.sort((one, other) => isAskedFor(other) - isAskedFor(one));
  }

  async function skipColumn(group) {
    const { definition } = (await api(`stacks/${id}/tables`)).find(({ key }) => key === group.table);
    const members = membersOf(definition).map((member, at) => (at === group.column ? skipped(member) : member));
    await defineTable(id, group.table, { ...definition, [membersKey(definition)]: members });
  }

  function ending(view, passed, again) {
    const held = outbox.held(id).length;
    const isClear = open.is_clear && !held;
    const change = (action) => view.writes(() => action().finally(again));
    return [
      el("h2", {}, isClear ? "Nothing is left to check." : "That was the last, but some things are still open."),
      passed > 0 && note(`You skipped ${count(passed, "cell")}.`),
      held > 0 && note(`${count(held, "correction")} held back. The results say why.`),
      // Its link to the review would lead nowhere from here.
      div("to-do", ...toDo(id, { ...open, doubts: [] }, change)),
      div(
        "row",
        linkTo("See the results", ["stack", id], "onward"),
        linkTo("Spot check the rest", ["check", id], "beside"),
      ),
    ];
  }

  return reviewScreen(root, id, { plan, ending, skipColumn });
}

export function openSpotCheck(root, [id]) {
  let wantsMore = true;
  let isExhausted = false;
  let quality = null;

  async function plan(signal) {
    if (wantsMore) {
      const { cells } = await api(`stacks/${id}/sample`, { signal, query: { count: SAMPLE } });
      [wantsMore, isExhausted] = [false, cells.length < SAMPLE];
      if (cells.length) return [{ title: "Spot check", ids: [], cells }];
    }
    ({ quality } = await api(`stacks/${id}`, { signal }));
    return [];
  }

  function ending(_view, _passed, again) {
    const more = () => {
      wantsMore = true;
      again();
    };
    return [
      el("h2", {}, quality?.summary ?? "No cell has been checked."),
      !isExhausted && note("The more you check, the closer the figure comes to the truth."),
      div(
        "row",
        linkTo("See the results", ["stack", id], "onward"),
        !isExhausted && button(`Check ${SAMPLE} more`, more),
      ),
    ];
  }

  return reviewScreen(root, id, { plan, ending });
}
