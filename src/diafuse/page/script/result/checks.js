// Checking an edit's arguments. Each function returns the value that it was given, or throws.

import { thousandths } from "./turns.js";
import { wordsOf } from "./words.js";

const LATEST_TIME = 1e9; // seconds

/** An edit or a file that cannot be used. Its message is for the user, and nothing has changed. */
export class InputError extends Error {}

/** @param {Result} result @param {number | undefined} turn */
export function validTurn(result, turn = -1) {
  if (!Number.isInteger(turn) || !result.turns[turn]) throw new InputError("There is no such turn.");
  return result.turns[turn];
}

/** Sorted, and each once. @param {Word[]} words @param {number[] | undefined} indices */
export function validIndices(words, indices = []) {
  if (!indices.length || !indices.every((i) => words[i])) throw new InputError("There are no such words.");
  return [...new Set(indices)].sort((a, b) => a - b);
}

/** @param {unknown} time */
export function validTime(time) {
  if (typeof time !== "number" || !(time >= 0 && time < LATEST_TIME))
    throw new InputError("That is not a time.");
  return thousandths(time);
}

/** @param {unknown} from @param {unknown} to @returns {Span} */
export function validSpan(from, to) {
  const [start, end] = [validTime(from), validTime(to)];
  if (start >= end) throw new InputError("A turn must start before it ends.");
  return { start, end };
}

/** @param {Result} result @param {string | undefined} speaker */
export function validSpeaker(result, speaker = "") {
  const isTheirs = (/** @type {Turn} */ item) => item.speaker === speaker;
  if (result.turns.some(isTheirs) || wordsOf(result).some(isTheirs)) return speaker;
  throw new InputError(`No speaker is called ${speaker}.`);
}

/** @param {unknown} name */
export function validName(name) {
  if (typeof name !== "string" || !name.trim()) throw new InputError("A speaker needs a name.");
  return name;
}
