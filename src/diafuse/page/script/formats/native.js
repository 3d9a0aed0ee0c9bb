// The result's own JSON, out and in. See `diafuse.formats.native`.

import { InputError, validName, validTime } from "../result/checks.js";
import { runsOf } from "../result/lists.js";
import { splitWords } from "../result/text.js";
import { inOrder } from "../result/turns.js";
import { partOf, spellings } from "../result/words.js";
import { crc32 } from "./crc.js";

const VERSION = 1;

/** @param {Result} result */
export function json(result) {
  const { transcript, checksums: _stale, ...rest } = result;
  const whole = {
    ...rest,
    ...(transcript && { checksums: checksums(result) }),
    transcript: transcript && withCopies(transcript),
  };
  // A line for each key and for each turn or segment, which suits `grep`, `diff` and editing by hand.
  /** @type {(value: unknown, indent: string) => string} */
  const layout = (value, indent) => {
    const isList = Array.isArray(value);
    const isLong = isList ? value[0] instanceof Object : value instanceof Object && indent.length < 4;
    const lines = Object.entries(isLong ? Object(value) : {}).map(([key, item]) =>
      isList ? JSON.stringify(item) : `${JSON.stringify(key)}: ${layout(item, `${indent}  `)}`,
    );
    if (!lines.length) return JSON.stringify(value);
    return `${isList ? "[" : "{"}\n${indent}  ${lines.join(`,\n${indent}  `)}\n${indent}${isList ? "]" : "}"}`;
  };
  return `${layout(whole, "")}\n`;
}

/** A transcript whose top level's copies of the words and the text, if it has them, are up to date. @param {Transcript} transcript */
export function withCopies(transcript) {
  const { segments } = transcript;
  const copy = { ...transcript };
  if (Array.isArray(copy.words)) copy.words = segments.flatMap((segment) => segment.words);
  if (Array.isArray(copy.word_segments)) copy.word_segments = segments.flatMap((segment) => segment.words);
  if (typeof copy.text === "string")
    copy.text = segments
      .map(({ text }) => text.trim())
      .filter(Boolean)
      .join(" ");
  return copy;
}

/** By these, Python sees which part of a file was later edited by hand. @param {Result} result */
function checksums({ turns, transcript }) {
  const segments = transcript?.segments ?? [];
  const words = segments.flatMap((segment) => segment.words);
  const ms = (/** @type {number} */ seconds) => Math.floor(seconds * 1000 + 0.5);
  const sum = (/** @type {string[]} */ lines) => crc32(new TextEncoder().encode(lines.join("\n")));
  return {
    turns: sum(turns.map(({ start, end, speaker }) => `${ms(start)} ${ms(end)} ${speaker}`)),
    segments: sum(segments.map((segment) => segment.speaker)),
    speakers: sum(words.map((word) => word.speaker)),
    texts: sum(segments.map((segment) => segment.text)),
    words: sum(words.map((word) => word.word)),
  };
}

/** A saved result, as the edits need it. @param {string} text @returns {Result} */
export function parse(text) {
  try {
    const data = JSON.parse(text);
    if (data.format !== "diafuse") throw new SyntaxError();
    if (data.version > VERSION) throw new InputError("It was written by a newer diafuse.");
    /** @type {Result} */
    const result = {
      name: "meeting",
      start: 0,
      end: 0,
      sources: [],
      embeddings: {},
      transcript: null,
      ...data,
    };
    result.turns = inOrder(result.turns);
    const segments = result.transcript?.segments.map(explicit);
    for (const { start, end, speaker } of [
      ...result.turns,
      ...(segments ?? []).flatMap((s) => [s, ...s.words]),
    ]) {
      validName(speaker);
      validTime(Math.abs(start) + Math.abs(end));
    }
    if (
      Object.entries(result.checksums ? checksums(result) : {}).some(
        ([part, sum]) => result.checksums?.[part] !== sum,
      )
    ) {
      throw new InputError(
        "It was edited by hand. Pass it through diafuse convert, which makes its turns and words agree.",
      );
    }
    return { ...result, transcript: segments ? { ...result.transcript, segments } : null };
  } catch (error) {
    throw error instanceof InputError
      ? error
      : new InputError("It is not a diafuse result, or it is damaged.");
  }
}

/** A segment in which every word has times and is spelled as in the text. @param {Segment} segment @returns {Segment} */
function explicit(segment) {
  const { words: listed, speaker } = segment;
  const words =
    spellings(segment) && listed.length
      ? listed
      : splitWords(segment.text).map((word, i, all) => ({
          ...(all.length === listed.length && listed[i]),
          word: word.trim(),
          speaker: listed[Math.floor((i * listed.length) / all.length)]?.speaker ?? speaker,
        }));
  const isTimed = (/** @type {Partial<Span>} */ { start, end }) =>
    Number.isFinite(start) && Number.isFinite(end);
  const timed = runsOf(words, isTimed).flatMap((run, n, runs) => {
    const span = {
      start: runs[n - 1]?.at(-1)?.end ?? segment.start,
      end: runs[n + 1]?.[0].start ?? segment.end,
    };
    return run.map((word, i) =>
      isTimed(word) ? word : { ...word, ...partOf(span, i, run.length), estimated: true },
    );
  });
  return { ...segment, words: /** @type {WordRecord[]} */ (timed) };
}
