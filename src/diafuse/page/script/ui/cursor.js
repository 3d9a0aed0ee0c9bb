// The turn and the moment that commands act on. They follow playback, except while one turn is played.

import { firstWhere } from "../result/lists.js";
import { wordAt } from "../result/rows.js";
import { holds } from "../result/turns.js";

/** @import { Editor, Place } from "./editor.js" */
/** @import { Player } from "./player.js" */

const SLACK = 0.01; // seconds by which a player may land before the time asked for

export class Cursor {
  /** Called when the row, the mark or the position changes; `jumped` unless playback led there. */
  onmove = (/** @type {boolean} */ _jumped) => {};
  /** Whether playback must leave the row alone, as while words in it are selected or typed. */
  isHeld = () => false;
  index = 0;
  /** Where the user clicked to hear a turn. A split goes there, and not where playback has got to. */
  mark = /** @type {number | null} */ (null);

  /** @param {Editor} editor @param {Player} player */
  constructor(editor, player) {
    this.editor = editor;
    this.player = player;
    player.onmove = (time, jumped) => {
      if (this.mark === null && !this.isHeld()) this.index = this.#indexAt(time);
      this.onmove(jumped);
    };
  }

  /** @returns {Row | undefined} */
  get row() {
    return this.editor.rows[this.index];
  }

  get time() {
    return this.mark ?? this.player.time;
  }

  /** The index in the row of the word that is being spoken. */
  get spokenWord() {
    return this.row ? wordAt(this.row, this.player.time + SLACK) : -1;
  }

  /** The index in the row of the word that commands act on. */
  get word() {
    return this.row ? wordAt(this.row, this.time + SLACK) : -1;
  }

  /** @param {number} time */
  seek(time) {
    this.mark = null;
    this.player.seek(time);
  }

  /** Go to a row, without playing it. @param {number} index */
  select(index, time = this.editor.rows[index].start) {
    Object.assign(this, { index, mark: time });
    this.player.seek(time);
    this.player.stopAt = Math.max(this.editor.rows[index].end, this.row?.words.at(-1)?.end ?? 0);
  }

  /** Play a row to its end. @param {number} index @param {number} [time] */
  hear(index, time) {
    this.select(index, time);
    this.player.play(this.player.stopAt);
  }

  toggle() {
    this.mark = null;
    this.player.toggle();
  }

  /** Find the row again after an edit: the one at `place`, by its speaker if there is one. @param {Place} [place] */
  settle(place) {
    const time = place?.time ?? this.time;
    const own = this.editor.rows.findIndex((row) => row.speaker === place?.speaker && holds(row, time));
    this.index = own < 0 ? this.#indexAt(time) : own;
    if (!place) return;
    if (this.row && holds(this.row, this.time)) this.mark = this.player.isPlaying ? this.mark : this.time;
    else if (!this.player.isPlaying && this.row) this.select(this.index);
  }

  /** The latest row that is going on, or else the latest that has begun. @param {number} time */
  #indexAt(time) {
    const { rows } = this.editor;
    const begun = firstWhere(rows, (row) => row.start > time + SLACK) - 1;
    for (let index = begun; index >= 0; index--) if (rows[index].end > time) return index;
    return Math.max(begun, 0);
  }
}
