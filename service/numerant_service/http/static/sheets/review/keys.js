// The review's keys. Enter in a cell only ends that cell, so that a fix cannot accept others before they are seen.

import { el } from "../../dom.js";
import { onKeys } from "../widgets.js";
import { LETTERS } from "./tiles.js";

const HINTS = {
  screenful: {
    Enter: "accept all",
    "a to z": "fix that cell, then Enter",
    "Shift+Enter": "leave a cell for later",
    "↑": "undo",
    "?": "words",
  },
  single: { Enter: "accept", "↓": "skip", "↑": "undo", "?": "words", Esc: "results" },
};

export function keyHints(isSingle) {
  const hints = Object.entries(HINTS[isSingle ? "single" : "screenful"]);
  return hints.map(([key, does]) => el("span", {}, el("kbd", {}, key), ` ${does}`));
}

export function reviewKeys(view, tiles, { accept, skip, undo, leave, rest }) {
  const outside = { ArrowUp: undo, ArrowDown: skip, Escape: leave };

  function inCell(event, own) {
    const step = (by) => () => tiles.all()[tiles.all().indexOf(own) + by]?.input.focus();
    const finish = () => {
      if (event.shiftKey) tiles.putOff(own);
      rest();
    };
    const revert = () => {
      tiles.write(own, own.held?.text ?? own.cell.shown);
      rest();
    };
    return { Enter: finish, Escape: revert, ArrowDown: step(1), ArrowUp: step(-1) }[event.key];
  }

  function actionFor(event) {
    const own = tiles.all().find(({ input }) => input === event.target);
    if (event.ctrlKey || event.metaKey || event.altKey) {
      return event.key === "z" && !own?.isChanged && undo; // or it is for the typing
    }
    if (own && !view.state.isSingle) return inCell(event, own);
    if (event.target.matches("select, input[type=radio]")) return null;
    if (event.key === "Enter") return (own || !event.target.matches("a, button, summary")) && accept;
    if (own) return outside[event.key];
    // By its place on the keyboard, if that types another script.
    const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.match(/^Key(.)$/)?.[1];
    const named = letter && tiles.all()[LETTERS.indexOf(letter.toLowerCase())];
    return named ? () => named.input.focus() : outside[event.key];
  }

  onKeys(view, (event) => {
    const action = actionFor(event);
    // A key that is held down must not run through cells that nobody has seen.
    if (action || (event.key === "Enter" && event.repeat)) event.preventDefault();
    if (action && !event.repeat) action();
  });
}
