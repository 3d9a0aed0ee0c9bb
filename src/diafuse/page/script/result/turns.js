// Turns: their order, how they join, and which of them a time belongs to. See `diafuse.result.turns`.

import { firstWhere } from "./lists.js";

/** To the millisecond, by a rule that Python follows exactly. @param {number} seconds */
export function thousandths(seconds) {
  return Math.floor(seconds * 1000 + 0.5) / 1000;
}

/** @template {Turn} T @param {T[]} turns */
export function inOrder(turns) {
  return turns.toSorted(
    (a, b) =>
      a.start - b.start || a.end - b.end || Number(a.speaker > b.speaker) - Number(a.speaker < b.speaker),
  );
}

/** One speaker's turns, in order, as one. @param {Turn[]} parts @returns {Turn} */
export function asOne(parts) {
  if (parts.length === 1) return parts[0];
  const { start, speaker } = parts[0];
  let [end, seconds, weighted] = [start, 0, 0];
  for (const part of parts) {
    end = Math.max(end, part.end);
    if (part.confidence === undefined) continue;
    seconds += part.end - part.start;
    weighted += part.confidence * (part.end - part.start);
  }
  return seconds
    ? { start, end, speaker, confidence: thousandths(weighted / seconds) }
    : { start, end, speaker };
}

/**
 * Join each speaker's turns that overlap, and those that only touch if `also` holds for either.
 * @param {Turn[]} turns
 * @param {(turn: Turn) => boolean} also
 */
export function joined(turns, also = () => false) {
  /** @type {Turn[][]} */
  const groups = [];
  /** Each speaker's last group, and its turn that ends last. @type {Map<string, [Turn[], Turn]>} */
  const latest = new Map();
  for (const turn of inOrder(turns.filter(({ start, end }) => end > start))) {
    let [group, last] = latest.get(turn.speaker) ?? [null, turn];
    if (!group || !(turn.start < last.end || (turn.start === last.end && (also(last) || also(turn))))) {
      group = [];
      groups.push(group);
    }
    group.push(turn);
    latest.set(turn.speaker, [group, turn.end > last.end ? turn : last]);
  }
  return inOrder(groups.map(asOne));
}

/** @param {Span} span @param {number} time */
export function holds({ start, end }, time) {
  return start <= time && time < end;
}

/** Seconds of speech by speaker. @param {Turn[]} turns */
export function talkTime(turns) {
  /** @type {Map<string, number>} */
  const seconds = new Map();
  for (const { start, end, speaker } of turns)
    seconds.set(speaker, (seconds.get(speaker) ?? 0) + end - start);
  return seconds;
}

/** @param {Span} span */
export function middle({ start, end }) {
  return (start + end) / 2;
}

/**
 * Each word's owner: the index of its speaker's turn that is nearest to its middle, or -1 if they have none.
 * @param {Turn[]} turns
 * @param {Word[]} words
 */
export function owners(turns, words) {
  /** @type {Map<string, { own: number[], borders: number[] }>} */
  const lanes = new Map();
  for (const [speaker, own] of Map.groupBy(turns.keys(), (index) => turns[index].speaker)) {
    lanes.set(speaker, {
      own,
      borders: own.slice(1).map((next, i) => (turns[own[i]].end + turns[next].start) / 2),
    });
  }
  return words.map((word) => {
    const lane = lanes.get(word.speaker);
    const time = middle(word);
    return lane ? lane.own[firstWhere(lane.borders, (border) => border > time)] : -1;
  });
}
