// Typing over words, so that those which stay keep their times.

import { InputError } from "./checks.js";
import { matches, sharedEnds } from "./lists.js";
import { splitWords } from "./text.js";
import { spanOf, typedWords } from "./words.js";

/** All the words, with `text` in place of the chosen ones. @param {Word[]} words @param {number[]} indices @param {string} text */
export function retyped(words, indices, text) {
  const tokens = splitWords(text);
  const [head, tail] = unchangedEnds(
    indices.map((i) => words[i].text),
    tokens,
  );
  const [chosen, typed] = [
    indices.slice(head, indices.length - tail),
    tokens.slice(head, tokens.length - tail),
  ];
  const old = chosen.map((i) => words[i]);
  const replacements =
    old.length === typed.length ? old.map((word, i) => [respelled(word, typed[i])]) : [spread(old, typed)];
  const places = new Map(chosen.map((index, i) => [index, replacements[i] ?? []]));
  return words.flatMap((word, index) => places.get(index) ?? word);
}

/** The result with words in a turn that had none. @param {Result} result @param {Turn} turn @param {string} text @returns {Result} */
export function withNewSegment(result, turn, text) {
  const { start, end, speaker } = turn;
  const words = typedWords(text, turn, speaker);
  if (!words.length) return result;
  const segments = result.transcript?.segments ?? [];
  const later = segments.findIndex((segment) => segment.start > start);
  const spelling = words
    .map((word) => word.text)
    .join("")
    .trimEnd();
  const made = { start, end, text: spelling, speaker, words: words.map((word) => word.record) };
  const transcript = {
    ...result.transcript,
    segments: segments.toSpliced(later < 0 ? segments.length : later, 0, made),
  };
  return { ...result, transcript };
}

/**
 * The edits that give a row a new text: one for each stretch that differs, the last first, so indices hold.
 * @param {Row} row
 * @param {string} text
 * @returns {Edit[]}
 */
export function retypings({ turn, words, indices, text: before }, text) {
  if (text === before) return [];
  if (!words.length) return text.trim() ? [{ op: "retype", turn, text }] : [];
  const tokens = splitWords(text);
  const [old, typed] = [words.map((word) => word.text.trim()), tokens.map((token) => token.trim())];
  // Each stretch begins at a word that stays. The first must hold an old word, for an insertion to go by.
  const cuts = [[0, 0], ...matches(old, typed).filter(([i]) => i > 0), [old.length, typed.length]];
  const edits = cuts.slice(1).flatMap(([i, j], n) => {
    const [first, from] = cuts[n];
    if (old.slice(first, i).join(" ") === typed.slice(from, j).join(" ")) return [];
    return { op: "retype", words: indices.slice(first, i), text: tokens.slice(from, j).join("") };
  });
  return edits.reverse();
}

/** How many words at either end stay as they are. @param {string[]} old @param {string[]} typed */
function unchangedEnds(old, typed) {
  const [head, tail] = sharedEnds(
    old.map((text) => text.trim()),
    typed.map((text) => text.trim()),
  );
  if (head + tail < old.length || old.length >= typed.length) return [head, tail];
  return head ? [head - 1, tail] : [head, tail - 1]; // an insertion shares the time of a neighbour
}

/** @param {Word} word @param {string} text @returns {Word} */
function respelled(word, text) {
  const { start, end, speaker, record } = word;
  if (text.trim() === word.text.trim()) return word;
  const made = { word: text.trim(), start, end, speaker, ...(record.estimated && { estimated: true }) };
  return { ...word, text: made.word + spaceAfter(word), record: made };
}

/** @param {Word[]} old @param {string[]} typed @returns {Word[]} */
function spread(old, typed) {
  const [{ speaker, segment }] = old;
  if (typed.length && old.some((word) => word.speaker !== speaker)) {
    throw new InputError("Type over one speaker's words at a time.");
  }
  const text = typed.join("").trimEnd() + spaceAfter(old[old.length - 1]);
  return typedWords(text, spanOf(old), speaker).map((word) => ({ ...word, segment }));
}

/** @param {Word} word */
function spaceAfter({ text }) {
  return text.slice(text.trimEnd().length);
}
