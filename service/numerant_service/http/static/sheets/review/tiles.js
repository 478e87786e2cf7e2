// A screenful of cells, each picture beside its reading.

import { el } from "../../dom.js";
import { cellInput, keypadFor, meant, WORDS } from "../cell-input.js";
import * as outbox from "../outbox.js";
import { distance } from "../paper.js";
import { clamp, div, quiet, sourceOf } from "../widgets.js";

export const LETTERS = "abcdefghijklmnopqrstuvwxyz";
// In pixels.
const GAP = 8;
const PICTURE_HEIGHT = 54;
const CHARACTER = 17;
const PADDING = 56;
const PLAIN = { width: 0, height: 86 };
const EXPLAINED = { width: 420, height: 132 };

const isExplained = (group) => group.is_blamed || group.isHeld;

export function tiles(stack, { onLook, onInsist }) {
  const element = div("tiles");
  /** @type {{cell: any, tile: HTMLElement, input: HTMLInputElement, held: any, isChanged: boolean}[]} */
  let shown = [];

  function layoutOf(group, cells) {
    const { width, height } = isExplained(group) ? EXPLAINED : PLAIN;
    const [topLeft, topRight, bottomRight] = cells[0].corners;
    const picture = clamp((PICTURE_HEIGHT * distance(topLeft, topRight)) / distance(topRight, bottomRight), 80, 330);
    const text = CHARACTER * (1 + clamp(Math.max(...cells.map(({ shown }) => shown.length)), 4, 16));
    const across = Math.floor((element.clientWidth + GAP) / (Math.max(width, picture + text + PADDING) + GAP));
    return { across: Math.max(1, across), height, text };
  }

  /** As many as are in sight at once, since one key accepts them all. `below` is the height of what follows them. */
  function fits(group, below) {
    const { across, height } = layoutOf(group, group.cells);
    const room = innerHeight - (element.getBoundingClientRect().top + scrollY) - below;
    return clamp(across * Math.floor(room / (height + GAP)), across, LETTERS.length);
  }

  function build(cell, at, group, text) {
    const held = group.isHeld ? outbox.waiting(stack, cell.id) : undefined;
    const input = cellInput({ value: text ?? held?.text ?? cell.shown, aria: `${cell.label}, ${sourceOf(cell)}` });
    const unread = cell.shown === WORDS && "Accepted as words, unless you type it.";
    const where = `${cell.label} · page ${cell.page_number}`;
    const reason = held?.held ?? (unread || ((cell.detail || cell.shown !== cell.text) && cell.note));
    const caption = el(
      "p",
      { className: reason ? "doubted" : "" },
      isExplained(group) ? `${where}. ${reason || ""}` : reason || where,
    );
    const later = quiet("Later", () => putOff(own), {
      className: "quiet put-off",
      tabIndex: -1,
      title: "Leave it as it is, unchecked",
    });
    const action = held?.held ? quiet("Keep it", () => onInsist(own)) : later;
    const parts = [
      el("kbd", {}, LETTERS[at]),
      el("img", { src: cell.picture, alt: "" }),
      input,
      div("caption", caption, action),
    ];
    const tile = el("div", { className: "tile", id: `tile-${cell.id}` }, ...parts);
    const own = { cell, tile, input, held, isChanged: false };
    input.inputMode = keypadFor(cell);
    input.oninput = () => write(own, input.value);
    input.onfocus = () => {
      input.select();
      onLook(own);
    };
    tile.onpointerenter = () => element.contains(document.activeElement) || onLook(own);
    tile.onclick = (event) => event.target === action || input.focus();
    tile.classList.toggle("typed", input.value !== cell.shown);
    tile.classList.toggle("held", Boolean(held));
    return own;
  }

  function write(own, text) {
    if (own.input.value !== text) own.input.value = text;
    own.isChanged = true;
    own.tile.classList.remove("later", "held", "kept");
    own.tile.classList.toggle("typed", text !== own.cell.shown);
  }

  function putOff({ tile }) {
    tile.classList.toggle("later");
  }

  /** `texts` are, by cell id, what to show in place of the readings. */
  function show(screen, texts) {
    shown = screen?.cells.map((cell, at) => build(cell, at, screen.group, texts.get(cell.id))) ?? [];
    element.replaceChildren(...shown.map(({ tile }) => tile));
    if (!screen) return;
    const { across, height, text } = layoutOf(screen.group, screen.cells);
    element.style.setProperty("--text", `${text}px`);
    element.style.setProperty("--across", String(across));
    element.style.setProperty("--height", `${height}px`);
    element.classList.toggle("explained", Boolean(isExplained(screen.group)));
    // All of a reading must be in sight, since all of it is accepted.
    for (const { input } of shown) {
      if (input.scrollWidth <= input.clientWidth) continue;
      const size = Number.parseFloat(getComputedStyle(input).fontSize);
      input.style.fontSize = `${(0.9 * size * input.clientWidth) / input.scrollWidth}px`;
    }
  }

  const answersOf = (own) => own.map(({ cell, input }) => [cell, meant(cell, input.value)]);
  // A text that was held back is not insisted on by the key that accepts.
  const isAccepted = ({ tile, input, held }) => !tile.matches(".later") && !(held && input.value === held.text);

  return {
    element,
    fits,
    show,
    write,
    putOff,
    all: () => shown,
    accepted: () => answersOf(shown.filter(isAccepted)),
    typed: () =>
      answersOf(shown.filter((own) => own.isChanged && own.input.value !== own.cell.shown && isAccepted(own))),
  };
}
