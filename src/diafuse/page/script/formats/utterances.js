// Who said what, by segment, by turn and by paragraph. See `diafuse.transcript.utterances`.

import { firstWhere, runsOf } from "../result/lists.js";
import { rowsOf, textOf } from "../result/rows.js";
import { joinTexts } from "../result/text.js";
import { joined, middle } from "../result/turns.js";
import { segmentWords } from "../result/words.js";

const PARAGRAPH_PAUSE = 3; // seconds of silence that start a new paragraph
const PARAGRAPH_LENGTH = 600; // characters after which a new sentence starts one

/** @typedef {Turn & { text: string }} Utterance */

/** Python's `round(seconds, 3)`, which takes exact halves, the odd sixteenths, to even. @param {number} seconds */
function round(seconds) {
  return (seconds * 16) % 2 === 1 ? Math.round(seconds * 500) / 500 : Number(seconds.toFixed(3));
}

/** Turns to the millisecond. One speaker's that touch become one, unless `keepSplits`. @param {Turn[]} turns */
export function rounded(turns, keepSplits = false) {
  const exact = turns.map(({ start, end, speaker }) => ({ start: round(start), end: round(end), speaker }));
  return joined(exact, () => !keepSplits);
}

/**
 * The segments, cut where the speaker changes and where a turn was split; without a transcript, the turns.
 * @param {Result} result
 * @returns {Utterance[]}
 */
export function bySegment({ turns, transcript }) {
  if (!transcript) return rounded(turns, true).map((turn) => ({ ...turn, text: "" }));
  const splits = new Map();
  for (const [speaker, own] of Map.groupBy(turns, (turn) => turn.speaker)) {
    splits.set(
      speaker,
      own.filter((turn, i) => turn.end === own[i + 1]?.start).map((turn) => turn.end),
    );
  }
  const part = (/** @type {Word} */ word) =>
    `${firstWhere(splits.get(word.speaker) ?? [], (time) => time > middle(word))} ${word.speaker}`;
  const utterances = transcript.segments.flatMap((segment) =>
    runsOf(segmentWords(segment), part).map((run, i, runs) => {
      const start = Math.max(i ? run[0].start : segment.start, 0);
      const end = Math.max(runs[i + 1] ? run[run.length - 1].end : segment.end, start + 0.002);
      return { start: round(start), end: round(end), speaker: run[0].speaker, text: textOf(run) };
    }),
  );
  return utterances.filter(({ text }) => text).sort((a, b) => a.start - b.start);
}

/** The turns, each with its words. Words whose speaker has no turn get some. @param {Result} result @returns {Utterance[]} */
export function byTurn(result) {
  const turns = rounded(result.turns, true);
  const speakers = new Set(turns.map((turn) => turn.speaker));
  const spoken = bySegment(result).filter(({ speaker }) => !speakers.has(speaker));
  return rowsOf({ ...result, turns: rounded([...turns, ...spoken], true) });
}

/** One speaker's consecutive segments joined, for reading. @param {Result} result */
export function byParagraph(result) {
  /** @type {Utterance[]} */
  const paragraphs = [];
  for (const next of bySegment(result)) {
    const last = paragraphs.at(-1);
    if (last?.speaker === next.speaker && next.start - last.end < PARAGRAPH_PAUSE && !isFull(last.text)) {
      Object.assign(last, { end: Math.max(last.end, next.end), text: joinTexts([last.text, next.text]) });
    } else paragraphs.push(next);
  }
  return paragraphs;
}

/** @param {string} text */
function isFull(text) {
  return [...text].length > PARAGRAPH_LENGTH * (/[\p{L}\p{N},]$/u.test(text) ? 2 : 1);
}
