// The cells to be reviewed, in groups, fetched ahead of the person who answers them.

import { api, isFinal } from "../../api.js";
import * as outbox from "../outbox.js";

const BATCH = 30; // more than a screen holds
const RETRY_MS = 3000;

/**
 * @typedef {object} Group
 * @property {string} title
 * @property {string[]} ids Those that have not been fetched.
 * @property {any[]} cells Those that have, and have not been shown.
 * @property {boolean} [is_blamed]
 * @property {boolean} [isHeld]
 * @property {string} [table]
 * @property {number} [column]
 */

/** What is on the screen never changes until it is answered, so nothing is accepted that was not seen. */
export class ReviewQueue {
  /** @type {{group: Group, cells: any[]} | null} */
  screen = null;
  /** @type {Group[]} */
  groups = [];
  /** What Undo goes back through. */
  done = [];
  isFinished = false;
  error = null;
  #stack;
  #view;
  #plan;
  #fits;
  #isLoading = false;
  #hasPlanned = false;
  #passed = new Set();
  #held = new WeakSet();

  /**
   * @param {(signal: AbortSignal) => Promise<Group[]>} plan Asked again at the end, since answers can raise new doubts.
   * @param {(group: Group) => number} fits How many of a group's cells a screen holds.
   */
  constructor(view, stack, plan, fits) {
    [this.#view, this.#stack, this.#plan, this.#fits] = [view, stack, plan, fits];
    outbox.watch(() => this.advance(), view.signal);
  }

  get left() {
    return this.groups.reduce((sum, { ids, cells }) => sum + ids.length + cells.length, this.screen?.cells.length ?? 0);
  }

  advance() {
    const held = outbox.held(this.#stack).filter((edit) => !this.#held.has(edit));
    for (const edit of held) this.#held.add(edit);
    if (held.length)
      this.groups.unshift({ title: "Held back", isHeld: true, ids: held.map(({ cell }) => cell), cells: [] });
    this.groups = this.groups.filter(({ ids, cells }) => ids.length || cells.length);
    const [group] = this.groups;
    if (!this.screen && group?.cells.length && (!group.ids.length || group.cells.length >= this.#fits(group))) {
      this.screen = { group, cells: group.cells.splice(0, this.#fits(group)) };
      for (const { id } of this.screen.cells) this.#passed.add(id);
    }
    if (this.left) this.isFinished = false;
    this.#view.update();
    this.#load();
  }

  /** `answers` pairs cells with texts. Any other on the screen is skipped. */
  answer(answers) {
    if (!this.screen) return;
    this.done.push({ ...this.screen, answers });
    this.screen = null;
    outbox.put(this.#stack, answers); // which advances
  }

  /** Gives the answers that were taken back. */
  undo() {
    if (!this.done.length) return [];
    const { group, cells, answers } = this.done.pop();
    this.#putBack();
    this.screen = { group, cells };
    for (const each of this.groups) {
      each.ids = each.ids.filter((id) => !cells.some((cell) => cell.id === id));
      each.cells = each.cells.filter(({ id }) => !cells.some((cell) => cell.id === id));
    }
    outbox.put(
      this.#stack,
      answers.map(([cell]) => [cell, cell.corrected ? cell.text : null]),
    );
    return answers;
  }

  /** Show `group` now, or else the same cells again, as many as now fit. */
  turnTo(group = this.screen?.group) {
    this.#putBack();
    if (group) this.groups = [group, ...this.groups.filter((each) => each !== group)];
    this.advance();
  }

  drop(group) {
    this.#putBack();
    this.groups = this.groups.filter((each) => each !== group);
    this.advance();
  }

  #putBack() {
    if (!this.screen) return;
    const { group, cells } = this.screen;
    group.cells.unshift(...cells.filter(({ id }) => group.isHeld || !this.#isAnswered(id)));
    this.groups = [group, ...this.groups.filter((each) => each !== group)];
    this.screen = null;
  }

  #isAnswered(id) {
    return (outbox.waiting(this.#stack, id)?.text ?? null) !== null;
  }

  #nextRequest() {
    let ahead = 0;
    for (const group of this.groups) {
      ahead += group.cells.length;
      if (ahead >= BATCH) return null;
      if (group.ids.length) return () => this.#fetch(group);
    }
    const isDue = !this.#hasPlanned || !(this.left || this.isFinished || outbox.unsent(this.#stack).length);
    return isDue ? () => this.#replan() : null;
  }

  async #load() {
    const request = !this.#isLoading && !this.#view.signal.aborted && this.#nextRequest();
    if (!request) return;
    this.#isLoading = true;
    try {
      await request();
      this.error = null;
    } catch (error) {
      this.error = error;
      this.#view.update();
      if (isFinal(error)) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#isLoading = false;
    this.advance();
  }

  async #fetch(group) {
    const ids = group.ids.slice(0, BATCH);
    const query = ids.map((id) => ["cell", id]);
    const cells = await api(`stacks/${this.#stack}/cells`, { query, signal: this.#view.signal });
    // An earlier answer may have settled a cell, through its column or a sum.
    group.cells.push(
      ...cells.filter((cell) => group.ids.includes(cell.id) && (group.isHeld || cell.status === "uncertain")),
    );
    group.ids = group.ids.filter((id) => !ids.includes(id));
  }

  async #replan() {
    const steps = this.done.length;
    const groups = await this.#plan(this.#view.signal);
    const isNew = (id) => !this.#passed.has(id) && !this.#isAnswered(id);
    for (const group of groups) {
      this.groups.push({ ...group, ids: group.ids.filter(isNew), cells: group.cells.filter(({ id }) => isNew(id)) });
    }
    this.isFinished = !this.left && steps === this.done.length && !outbox.unsent(this.#stack).length;
    this.#hasPlanned = true;
  }
}
