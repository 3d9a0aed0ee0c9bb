// Typing over a turn's words. Enter or a click elsewhere keeps the change, and Esc drops it.

import { retypings } from "../result/retype.js";
import { middle } from "../result/turns.js";
import { edit } from "./commands.js";
import { byId, say } from "./dom.js";
import { cursor, player } from "./model.js";
import { clearSelection, select, selectedWords } from "./selection.js";
import { transcript } from "./transcript.js";

const REWIND = 3; // seconds

export const typing = {
  isActive: false,
  cancel: () => {},
  /** Called at each keystroke, with the edits that Enter would make. */
  oninput: (/** @type {Edit[]} */ _edits) => {},
};

/** Begin with the selected words selected, or else with the caret at the cursor's word. */
export function startTyping() {
  const [chosen] = selectedWords();
  if (chosen && chosen.index !== cursor.index) cursor.select(chosen.index);
  const { row, index, word } = cursor;
  if (!row || typing.isActive) return;
  const field = transcript.textOf(index);
  const [first, last] = chosen ? [chosen.words[0], chosen.words[chosen.words.length - 1]] : [word, word];
  const range = transcript.range(index, Math.max(first, 0), Math.max(last, 0));
  if (!chosen) range?.collapse(true);

  const finish = () => {
    const edits = retypings(row, field.textContent);
    Object.assign(field, { role: null, ariaLabel: null, onblur: null, onkeydown: null, oninput: null });
    field.textContent = row.text;
    field.removeAttribute("contenteditable");
    clearSelection();
    typing.isActive = false;
    typing.oninput([]);
    say("");
    if (edits.length) edit("Typed over words", edits, { time: middle(row), speaker: row.speaker });
  };
  field.onblur = () => document.activeElement !== field && finish(); // it stays so behind another window
  field.oninput = () => typing.oninput(retypings(row, field.textContent));
  field.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") typing.cancel();
    else if (event.key === "Enter") byId("transcript").focus({ preventScroll: true });
    else if (event.key === "Tab" && player.hasAudio) replay(index, row, event.shiftKey);
    else return;
    event.preventDefault();
  };
  typing.cancel = () => {
    if (!typing.isActive) return;
    field.textContent = row.text;
    byId("transcript").focus({ preventScroll: true });
  };
  typing.isActive = true;
  CSS.highlights?.clear();
  Object.assign(field, {
    contentEditable: "plaintext-only",
    role: "textbox",
    ariaLabel: `Words of ${row.speaker}`,
  });
  field.focus();
  if (range) select(range);
  say(`Enter keeps, Esc cancels.${player.hasAudio ? " Tab plays or pauses, Shift+Tab goes back." : ""}`);
}

/** Play or pause within the row. @param {number} index @param {Row} row @param {boolean} rewind */
function replay(index, row, rewind) {
  if (rewind) cursor.hear(index, Math.max(row.start, Math.min(player.time, row.end) - REWIND));
  else if (player.isPlaying) player.pause();
  else cursor.hear(index, row.start <= player.time && player.time < row.end ? player.time : row.start);
}
