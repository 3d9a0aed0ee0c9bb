// What the keys, the buttons and the pointer do to turns and words.

import { InputError } from "../result/checks.js";
import { isDoubtful } from "../result/rows.js";
import { middle } from "../result/turns.js";
import { badge, byId, clock, counted, say } from "./dom.js";
import { freeLane } from "./editor.js";
import { cursor, editor, player } from "./model.js";
import { ask, openMenu } from "./popups.js";
import { clearSelection, selectedWords } from "./selection.js";

const NEW_TURN = 2; // seconds
const LONG_GAP = 3; // seconds, over which a join asks first

/** @param {string} label @param {Edit[]} edits @param {import("./editor.js").Place} place */
export function edit(label, edits, place) {
  try {
    editor.apply(label, edits, { place });
    say(`${label}.`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    say(error.message);
  }
}

/** @param {Span} span @param {string} speaker */
const at = (span, speaker) => ({ time: middle(span), speaker });

/** Undo or redo. @param {1 | -1} direction */
export function travel(direction) {
  const to = editor.at + direction;
  if (!editor.steps[to]) return say(`There is nothing to ${direction < 0 ? "undo" : "redo"}.`);
  say(`${direction < 0 ? "Undone" : "Redone"}: ${editor.steps[Math.max(to, editor.at)].label}.`);
  editor.goTo(to);
}

/** @param {Row} row @param {string} speaker */
export function assignRow(row, speaker) {
  const label = speaker === row.speaker ? `Confirmed ${speaker}` : `Gave the turn to ${speaker}`;
  const change = row.turn < 0 ? { op: "assign_words", words: row.indices } : { op: "assign", turn: row.turn };
  edit(`${label} at ${clock(row.start)}`, [{ ...change, speaker }], at(row, speaker));
}

/** Give a speaker the selected words, or else the row. @param {string} speaker */
export function assign(speaker, chosen = selectedWords(), row = cursor.row) {
  if (!chosen.length) return row && assignRow(row, speaker);
  const words = chosen.flatMap(({ row, words }) => words.map((word) => row.indices[word]));
  const place = at(chosen[0].row.words[chosen[0].words[0]], speaker);
  clearSelection();
  edit(
    `Gave ${counted(words.length, "word")} to ${speaker}`,
    [{ op: "assign_words", words, speaker }],
    place,
  );
}

/** The first number that nobody has stands for a new speaker. @param {number} lane */
export function assignLane(lane) {
  const speaker = lane === freeLane(editor.lanes) ? editor.newSpeaker().speaker : editor.lanes[lane];
  if (speaker) assign(speaker);
  else say(`There is no speaker ${lane + 1}. Press N for a new one.`);
}

/** @param {Element} anchor @param {(speaker: string) => unknown} choose @param {string} [present] */
function speakerMenu(anchor, choose, present) {
  const known = editor.lanes.flatMap((label, lane) =>
    label === null
      ? []
      : {
          label,
          icon: badge(lane),
          key: `${lane + 1}`,
          hint: label === present ? "confirm" : "",
          run: () => choose(label),
        },
  );
  openMenu(anchor, known, [{ label: "New speaker", run: () => choose(editor.newSpeaker().speaker) }]);
}

/** @param {Element} anchor */
export function offerSpeakers(anchor) {
  const [chosen, { row }] = [selectedWords(), cursor]; // as they are now: playback goes on behind the menu
  if (row) speakerMenu(anchor, (speaker) => assign(speaker, chosen, row), chosen.length ? "" : row.speaker);
}

/** Split before the first selected word or the cursor's word; a turn without words, at the cursor. */
export function split() {
  const [chosen] = selectedWords();
  const [row, word] = chosen ? [chosen.row, chosen.words[0]] : [cursor.row, cursor.word];
  if (!row) return;
  const time = row.words.length ? row.words[word]?.start : cursor.time;
  if (word === 0 || row.turn < 0 || !(row.start < time && time < row.end)) {
    return say(
      `To split a turn, first click ${row.words.length ? "a later word in it" : "inside it on the timeline"}.`,
    );
  }
  clearSelection();
  const edits = [{ op: "split", turn: row.turn, time }];
  edit(`Split the turn at ${clock(time)}`, edits, at({ start: time, end: row.end }, row.speaker));
}

export async function join() {
  const { row, index } = cursor;
  if (!row) return;
  const next = editor.rows.find((other, i) => i > index && other.speaker === row.speaker);
  if (!next || row.turn < 0) return say(`${row.speaker} has no later turn to join this one to.`);
  const gap = next.start - row.end;
  const question = `The next turn of ${row.speaker} is ${Math.round(gap)} s later. Make it all one turn?`;
  if (gap > LONG_GAP && !(await ask(question, "Join"))) return;
  edit(`Joined two turns of ${row.speaker}`, [{ op: "join", turn: row.turn }], at(row, row.speaker));
}

/** @param {Row} row @param {Partial<Span>} edges */
export function moveEdges(row, edges) {
  const label = `Moved the ${Object.keys(edges)} of the turn at ${clock(row.start)}`;
  edit(label, [{ op: "move", turn: row.turn, ...edges }], at({ ...row, ...edges }, row.speaker));
}

/** Bring an edge to the playhead. In a pause, that is the last turn's end or the next one's start. @param {"start" | "end"} edge */
export function moveEdgeHere(edge) {
  const { time } = player;
  const row = editor.rows[cursor.index + Number(edge === "start" && time >= (cursor.row?.end ?? 0))];
  if (row && row.turn >= 0) moveEdges(row, { [edge]: time });
}

/** @param {Span} span @param {string} speaker */
export function addTurn({ start, end }, speaker) {
  const label = `Added a turn of ${speaker} at ${clock(start)}`;
  edit(label, [{ op: "add", start, end, speaker }], at({ start, end }, speaker));
}

/** Add a turn at the playhead, up to the next turn, for a speaker yet to be chosen. */
export function offerTurn() {
  const { start: first, end: last } = player.span;
  const start = Math.max(first, Math.min(player.time, last - NEW_TURN / 4));
  const next = editor.rows.find((row) => row.start > start + NEW_TURN / 4)?.start ?? (last || Infinity);
  speakerMenu(byId("add"), (speaker) => addTurn({ start, end: Math.min(start + NEW_TURN, next) }, speaker));
}

/** Delete the selected words, or else the row. */
export function remove() {
  const [chosen, { row }] = [selectedWords(), cursor];
  if (!row) return;
  const words = chosen.length
    ? chosen.flatMap(({ row, words }) => words.map((word) => row.indices[word]))
    : row.indices;
  const place = at(chosen[0]?.row ?? row, (chosen[0]?.row ?? row).speaker);
  clearSelection();
  if (chosen.length || row.turn < 0) {
    edit(`Deleted ${counted(words.length, "word")}`, [{ op: "retype", words, text: "" }], place);
  } else edit(`Deleted the turn at ${clock(row.start)}`, [{ op: "delete", turn: row.turn }], place);
}

/** Play a row, and read it to whoever uses a screen reader. @param {number} index */
export function visit(index) {
  const row = editor.rows[index];
  if (!row) return;
  clearSelection();
  cursor.hear(index);
  byId("spoken").textContent =
    `${row.speaker}, ${clock(row.start)}${isDoubtful(row) ? ", doubtful" : ""}. ${row.text}`;
}

/** Go to the next doubtful turn or the one before, and round at the end. @param {1 | -1} direction */
export function visitDoubt(direction) {
  const doubts = [...editor.rows.keys()].filter((index) => isDoubtful(editor.rows[index]));
  if (!doubts.length) return say("No turn is doubtful.");
  const isUnheard = cursor.mark === null && player.time <= (cursor.row?.start ?? 0);
  const next =
    direction > 0
      ? (doubts.find((index) => index >= cursor.index + Number(!isUnheard)) ?? doubts[0])
      : (doubts.findLast((index) => index < cursor.index) ?? doubts[doubts.length - 1]);
  visit(next);
  say(
    `Doubtful turn ${doubts.indexOf(next) + 1} of ${doubts.length}. Choose its speaker, or press C if it is right.`,
  );
}

/** Move the cursor by a word, within its row. @param {1 | -1} direction */
export function stepWord(direction) {
  const word = cursor.row?.words[cursor.word + direction];
  clearSelection();
  if (word) cursor.select(cursor.index, word.start);
}
