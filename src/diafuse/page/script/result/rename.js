// Renaming speakers, all at once. Those who end up with one name become one.

import { joined, talkTime } from "./turns.js";
import { withWords, wordsOf } from "./words.js";

/** @param {Result} result @param {Map<string, string>} names @returns {Result} */
export function renamed(result, names) {
  const nameOf = (/** @type {string} */ speaker) => names.get(speaker) ?? speaker;
  /** @type {<T extends { speaker: string }>(item: T) => T} */
  const rename = (item) => (names.has(item.speaker) ? { ...item, speaker: nameOf(item.speaker) } : item);
  const [seconds, vectors] = [talkTime(result.turns), new Map(Object.entries(result.embeddings))];
  const becoming = Map.groupBy(new Set([...seconds.keys(), ...vectors.keys()]), nameOf);
  const embeddings = [...becoming].flatMap(([name, speakers]) => {
    const parts = speakers.flatMap((speaker) => {
      const vector = vectors.get(speaker);
      return vector ? { weight: seconds.get(speaker) ?? 0, vector } : [];
    });
    return parts.length ? [[name, meanDirection(parts)]] : [];
  });
  const suggestions = Object.entries(result.suggestions ?? {}).filter(([old]) => nameOf(old) === old);
  return {
    ...result,
    turns: joined(result.turns.map(rename), ({ speaker }) => becoming.get(speaker)?.length !== 1),
    embeddings: Object.fromEntries(embeddings),
    suggestions: Object.fromEntries(suggestions),
    transcript: result.transcript && withWords(result.transcript, wordsOf(result).map(rename)),
  };
}

/** The unit vector along a weighted sum of unit vectors. @param {{ weight: number, vector: number[] }[]} parts */
function meanDirection(parts) {
  const total = parts[0].vector.map((_, i) =>
    parts.reduce((sum, part) => sum + part.weight * part.vector[i], 0),
  );
  const length = Math.hypot(...total);
  return length && parts.length > 1 ? total.map((value) => value / length) : parts[0].vector;
}
