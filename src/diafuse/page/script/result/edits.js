// The edits of `diafuse.result.edits`, on the result's JSON. tests/data/edits.json holds both to one answer.

import {
  InputError,
  validIndices,
  validName,
  validSpan,
  validSpeaker,
  validTime,
  validTurn,
} from "./checks.js";
import { runsOf } from "./lists.js";
import { renamed } from "./rename.js";
import { retyped, withNewSegment } from "./retype.js";
import { asOne, holds, joined, middle, owners } from "./turns.js";
import { spanOf, withWords, wordsOf } from "./words.js";

const CHECKED = 1; // the confidence of a turn whose speaker a person chose

/** @type {Record<string, (result: Result, edit: Edit) => Result>} */
const EDITS = {
  rename(result, { names = {} }) {
    const pairs = Object.entries(names);
    return renamed(result, new Map(pairs.map(([old, name]) => [validSpeaker(result, old), validName(name)])));
  },

  merge(result, { speaker, into }) {
    return renamed(result, new Map([[validSpeaker(result, speaker), validSpeaker(result, into)]]));
  },

  assign(result, { turn, speaker }) {
    const old = validTurn(result, turn);
    const made = checked(old, validName(speaker));
    const turns = joined([...without(result, old), made], (each) => each === made && speaker !== old.speaker);
    return edited(result, turns, given(result, owned(result, turn), made.speaker));
  },

  assign_words(result, edit) {
    const [words, speaker] = [wordsOf(result), validName(edit.speaker)];
    const moved = new Set(validIndices(words, edit.words).filter((i) => words[i].speaker !== speaker));
    const owner = owners(result.turns, words);
    const touched = new Set([...moved].map((i) => owner[i]));
    const parts = [...touched].flatMap((turn) => {
      const own = [...words.keys()].filter((i) => owner[i] === turn && (turn >= 0 || moved.has(i)));
      const runs = runsOf(own, (i) => (turn < 0 ? words[i].segment : moved.has(i))).map((run) => ({
        goes: moved.has(run[0]),
        ...spanOf(run.map((i) => words[i])),
      }));
      return (turn < 0 ? runs : divided(result.turns[turn], runs)).map(({ goes, start, end }) =>
        goes ? checked({ start, end }, speaker) : { ...result.turns[turn], start, end },
      );
    });
    const kept = result.turns.filter((_, turn) => !touched.has(turn));
    const turns = joined([...kept, ...parts], (turn) => turn.speaker === speaker && parts.includes(turn));
    return edited(result, turns, given(result, moved, speaker));
  },

  split(result, { turn, time, word }) {
    const words =
      word === undefined ? [] : validIndices(wordsOf(result), [word]).map((i) => wordsOf(result)[i]);
    const old = validTurn(result, words.length ? owners(result.turns, words)[0] : turn);
    const cut = validTime(words[0]?.start ?? time);
    if (!(old.start < cut && cut < old.end)) throw new InputError("That place is not inside the turn.");
    return edited(result, [...without(result, old), { ...old, end: cut }, { ...old, start: cut }]);
  },

  join(result, { turn }) {
    const first = validTurn(result, turn);
    const second = result.turns
      .slice(result.turns.indexOf(first) + 1)
      .find((t) => t.speaker === first.speaker);
    if (!second) throw new InputError(`${first.speaker} has no later turn.`);
    return edited(result, [...without(result, first, second), asOne([first, second])]);
  },

  move(result, { turn, start, end }) {
    const old = validTurn(result, turn);
    const made = { ...old, ...validSpan(start ?? old.start, end ?? old.end) };
    return followed(result, joined([...without(result, old), made]), (t) => holds(old, t) !== holds(made, t));
  },

  add(result, { start, end, speaker }) {
    const made = checked(validSpan(start, end), validName(speaker));
    return followed(result, joined([...result.turns, made]), (time) => holds(made, time));
  },

  delete(result, { turn }) {
    const [turns, gone] = [without(result, validTurn(result, turn)), new Set(owned(result, turn))];
    return edited(
      result,
      turns,
      wordsOf(result).filter((_, i) => !gone.has(i)),
    );
  },

  retype(result, { text, words, turn }) {
    if (typeof text !== "string" || !words === (turn === undefined))
      throw new InputError("Nothing to type over.");
    const all = wordsOf(result);
    const chosen = words ? validIndices(all, words) : owned(result, turn);
    if (!chosen.length) return withNewSegment(result, validTurn(result, turn), text);
    return edited(result, result.turns, retyped(all, chosen, text));
  },
};

/** @param {Result} result @param {Edit} edit */
export function applyEdit(result, edit) {
  if (!Object.hasOwn(EDITS, edit.op)) throw new InputError(`There is no edit called ${edit.op}.`);
  return EDITS[edit.op](result, edit);
}

/**
 * The result after an edit. Those who had a turn and now have none lose what was kept about them.
 * @param {Result} result
 * @param {Turn[]} loose
 * @param {Word[]} [words]
 * @returns {Result}
 */
function edited(result, loose, words) {
  const turns = joined(loose);
  const [before, after] = [result.turns, turns].map((list) => new Set(list.map((turn) => turn.speaker)));
  const gone = before.difference(after);
  const remaining = (/** @type {object} */ record) =>
    Object.fromEntries(Object.entries(record).filter(([speaker]) => !gone.has(speaker)));
  return {
    ...result,
    start: Math.min(result.start, turns[0]?.start ?? Infinity),
    end: turns.reduce((end, turn) => Math.max(end, turn.end), result.end),
    turns,
    embeddings: remaining(result.embeddings),
    suggestions: remaining(result.suggestions ?? {}),
    transcript: result.transcript && words ? withWords(result.transcript, words) : result.transcript,
  };
}

/**
 * Share a turn among the runs of its words, which go and stay by turns. Pauses stay with the turn.
 * @param {Turn} turn
 * @param {(Span & { goes: boolean })[]} runs
 */
function divided(turn, runs) {
  if (runs.length === 1) return [{ ...turn, goes: true }];
  return runs.map((run, i) => {
    const [before, after] = [runs[i - 1], runs[i + 1]];
    const [start, end] = run.goes
      ? [before ? run.start : Math.min(turn.start, run.start), after ? run.end : Math.max(turn.end, run.end)]
      : [Math.max(turn.start, before?.end ?? 0), Math.min(turn.end, after?.start ?? Infinity)];
    return start < end ? { ...run, start, end } : run;
  });
}

/**
 * With `turns`, and each affected word that they leave in only others' turns given to the last such.
 * @param {Result} result
 * @param {Turn[]} turns
 * @param {(time: number) => boolean} isAffected
 */
function followed(result, turns, isAffected) {
  const words = wordsOf(result).map((word) => {
    const time = middle(word);
    const speakers = isAffected(time) ? turns.filter((turn) => holds(turn, time)).map((t) => t.speaker) : [];
    return !speakers.length || speakers.includes(word.speaker)
      ? word
      : { ...word, speaker: speakers[speakers.length - 1] };
  });
  return edited(result, turns, words);
}

/** @param {Span} span @param {string} speaker @returns {Turn} */
function checked({ start, end }, speaker) {
  return { start, end, speaker, confidence: CHECKED };
}

/** The indices of a turn's words. @param {Result} result @param {number | undefined} turn */
function owned(result, turn) {
  return owners(result.turns, wordsOf(result)).flatMap((owner, i) => (owner === turn && turn >= 0 ? i : []));
}

/** @param {Result} result @param {Iterable<number>} indices @param {string} speaker */
function given(result, indices, speaker) {
  const words = wordsOf(result);
  for (const i of indices) words[i] = { ...words[i], speaker };
  return words;
}

/** @param {Result} result @param {Turn[]} gone */
function without(result, ...gone) {
  return result.turns.filter((turn) => !gone.includes(turn));
}
