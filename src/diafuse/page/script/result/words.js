// A transcript's words in one flat list, and back. See `diafuse.result.words` and `diafuse.result.document`.
//
// Every word has times here, and is spelled as in its segment's text: Python's `Result.explicit`.

import { splitWords } from "./text.js";
import { thousandths } from "./turns.js";

const SHORTEST_SPAN = 0.01; // seconds; words of no length still get a turn

/** @type {WeakMap<Segment, Word[]>} */
const cache = new WeakMap();

/** @param {Result} result */
export function wordsOf({ transcript }) {
  /** @type {Word[]} */
  const words = [];
  for (const segment of transcript?.segments ?? [])
    for (const word of segmentWords(segment)) words.push(word);
  return words;
}

/** @param {Segment} segment */
export function segmentWords(segment) {
  let words = cache.get(segment);
  if (!words) {
    const texts = spellings(segment) ?? [];
    words = segment.words.map((record, i) => {
      const { start, end, speaker } = record;
      return { text: texts[i], start, end, speaker, segment, record };
    });
    cache.set(segment, words);
  }
  return words;
}

/** The segment's text, cut into a part for each word; null unless all are in it in order. @param {Segment} segment */
export function spellings(segment) {
  const text = segment.text.trim();
  const cuts = [];
  let position = 0;
  for (const record of segment.words) {
    const word = record.word.trim();
    const found = text.indexOf(word, position);
    if (found < 0 || !word) return null;
    const afterSpace = found === position ? 0 : text.lastIndexOf(" ", found - 1) + 1;
    cuts.push(afterSpace > position ? afterSpace : found); // with any opening quote
    position = found + word.length;
  }
  return cuts.map((cut, i, all) => text.slice(i && cut, all[i + 1]));
}

/** From the first start to the last end, as a turn could have them. @param {Span[]} words @returns {Span} */
export function spanOf(words) {
  const start = Math.max(
    words.reduce((first, word) => Math.min(first, word.start), Infinity),
    0,
  );
  const end = words.reduce((last, word) => Math.max(last, word.end), start + SHORTEST_SPAN);
  return { start: thousandths(start), end: thousandths(end) };
}

/** The `index`th of `count` equal parts of a span. @param {Span} span @param {number} index @param {number} count */
export function partOf({ start, end }, index, count) {
  const edge = (/** @type {number} */ i) => thousandths(start + ((end - start) * i) / count);
  return { start: edge(index), end: edge(index + 1) };
}

/** The words of a text, in equal parts of a span. @param {string} text @param {Span} span @param {string} speaker */
export function typedWords(text, span, speaker) {
  return splitWords(text).map((text, i, all) => {
    const times = partOf(span, i, all.length);
    return { text, ...times, speaker, record: { word: text.trim(), ...times, speaker, estimated: true } };
  });
}

/** Who says most of the words; of two, the first. @param {{ speaker: string }[]} words */
export function mainSpeaker(words) {
  const groups = [...Map.groupBy(words, (word) => word.speaker)];
  return groups.reduce((most, group) => (group[1].length > most[1].length ? group : most))[0];
}

/** A transcript with other words. Segments that are not changed stay the same objects. @param {Transcript} transcript @param {Word[]} words */
export function withWords(transcript, words) {
  const groups = Map.groupBy(words, (word) => word.segment);
  const segments = transcript.segments.flatMap((segment) => {
    const [old, own] = [segmentWords(segment), groups.get(segment) ?? []];
    if (old.length === own.length && old.every((word, i) => word === own[i])) return segment;
    return own.length ? rewritten(segment, own) : [];
  });
  return { ...transcript, segments };
}

/** @param {Segment} segment @param {Word[]} words @returns {Segment} */
function rewritten(segment, words) {
  const records = words.map(({ record, speaker }) => ({ ...record, speaker }));
  const changed = { ...segment, speaker: mainSpeaker(words), words: records };
  const text = words
    .map((word) => word.text)
    .join("")
    .trimEnd();
  if (text !== segment.text.trim()) {
    changed.text = segment.text.startsWith(" ") ? ` ${text}` : text;
    delete changed.tokens; // they still spell the old text
  }
  return words.length < segment.words.length ? { ...changed, ...spanOf(words) } : changed;
}
