// What the page shows of a result: each turn with its words.

import { runsOf } from "./lists.js";
import { joinTexts, oneLine } from "./text.js";
import { inOrder, owners } from "./turns.js";
import { spanOf, wordsOf } from "./words.js";

const DOUBTFUL = 0.7; // a turn of lower confidence is marked, and the key for doubts goes to it

/** In order of start. Words whose speaker has no turn get a row for each segment. @param {Result} result */
export function rowsOf(result) {
  const words = wordsOf(result);
  const owner = owners(result.turns, words);
  const owned = Map.groupBy(words.keys(), (index) => owner[index]);
  /** @type {(span: Turn, turn: number, indices: number[]) => Row} */
  const row = ({ start, end, speaker, confidence }, turn, indices) => {
    const own = indices.map((index) => words[index]);
    return { start, end, speaker, confidence, turn, indices, words: own, text: textOf(own) };
  };
  const loose = runsOf(owned.get(-1) ?? [], (index) => words[index].segment)
    .flatMap((run) => runsOf(run, (index) => words[index].speaker))
    .map((run) =>
      row({ ...spanOf(run.map((index) => words[index])), speaker: words[run[0]].speaker }, -1, run),
    );
  return inOrder([...result.turns.map((turn, index) => row(turn, index, owned.get(index) ?? [])), ...loose]);
}

/** @param {Word[]} words */
export function textOf(words) {
  const runs = runsOf(words, (word) => word.segment);
  return joinTexts(runs.map((run) => oneLine(run.map((word) => word.text).join(""))));
}

/** Where each of a row's words lies in its text. @param {Row} row */
export function offsetsOf({ words, text }) {
  let end = 0;
  return words.map((word) => {
    const spelling = oneLine(word.text);
    const start = text.indexOf(spelling, end);
    end = start + spelling.length;
    return { start, end };
  });
}

/** The index of the row's last word that has begun, or else of its first; -1 if it has none. @param {Row} row @param {number} time */
export function wordAt({ words }, time) {
  return Math.max(
    words.findLastIndex((word) => word.start <= time),
    words.length ? 0 : -1,
  );
}

/** @param {Turn} turn */
export function isDoubtful({ confidence = 1 }) {
  return confidence < DOUBTFUL;
}
