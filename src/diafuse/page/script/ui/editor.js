// The result as it now stands, and the steps that led there, for undo and redo.

import { applyEdit } from "../result/edits.js";
import { rowsOf } from "../result/rows.js";

/** @typedef {{ time: number, speaker: string }} Place */
/** @typedef {{ state: State, label: string, place?: Place }} Step */

export class Editor {
  /** Called after every change, with the place where it was made. */
  onchange = (/** @type {Place | undefined} */ _place) => {};
  /** @type {Step[]} */
  steps;
  /** The index of the present step. Those after it can be redone. */
  at = 0;
  /** @type {Row[]} */
  rows;

  /** @param {Result} result */
  constructor(result) {
    this.rows = rowsOf(result);
    this.steps = [{ state: { result, lanes: withSpeakers([], this.rows) }, label: "" }];
  }

  get state() {
    return this.steps[this.at].state;
  }

  get result() {
    return this.state.result;
  }

  get lanes() {
    return this.state.lanes;
  }

  /**
   * Make one step of some edits. If one of them throws, nothing has changed.
   * @param {string} label
   * @param {Edit[]} edits
   * @param {Partial<State> & { place?: Place }} options what to start from, and where the change is seen
   */
  apply(label, edits, { result = this.result, lanes = this.lanes, place } = {}) {
    const edited = edits.reduce(applyEdit, result);
    this.rows = rowsOf(edited);
    const state = { result: edited, lanes: withSpeakers(lanes, this.rows) };
    this.steps = [...this.steps.slice(0, ++this.at), { state, label, place }];
    this.onchange(place);
  }

  /** @param {number} at @param {Step[]} steps */
  goTo(at, steps = this.steps) {
    const { place } = steps[at < this.at ? at + 1 : at] ?? {};
    Object.assign(this, { at, steps });
    this.rows = rowsOf(this.result);
    this.onchange(place);
  }

  /** A name that nobody has, and the lanes with it added. */
  newSpeaker() {
    let number = freeLane(this.lanes) + 1;
    while (this.lanes.includes(`Speaker ${number}`)) number++;
    const speaker = `Speaker ${number}`;
    return { speaker, lanes: withSpeakers(this.lanes, [{ speaker }]) };
  }
}

/** @param {State["lanes"]} lanes */
export function freeLane(lanes) {
  return [...lanes, null].indexOf(null);
}

/** The lanes, with one for each speaker who lacks it. @param {State["lanes"]} lanes @param {{ speaker: string }[]} rows */
function withSpeakers(lanes, rows) {
  const filled = [...lanes];
  for (const { speaker } of rows) if (!filled.includes(speaker)) filled[freeLane(filled)] = speaker;
  return filled.slice(0, filled.findLastIndex((speaker) => speaker !== null) + 1);
}
