// The keyboard. One table binds the keys, names them on the buttons and fills the help.

import {
  assignLane,
  assignRow,
  join,
  moveEdgeHere,
  offerSpeakers,
  offerTurn,
  remove,
  split,
  stepWord,
  travel,
  visit,
  visitDoubt,
} from "./commands.js";
import { byId, element } from "./dom.js";
import { freeLane } from "./editor.js";
import { offerFiles, saveResult } from "./files.js";
import { cursor, editor, player } from "./model.js";
import { clearSelection, extendSelection } from "./selection.js";
import { timeline } from "./timeline.js";
import { startTyping } from "./typing.js";

const SKIP = 5; // seconds
const CONTROL = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
/** @type {Record<string, string>} */
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/**
 * A line of the help. `keys` says what each key does, and `buttons` has the id of each key's button.
 * @typedef {{ does: string, keys?: Record<string, () => unknown>, buttons?: string[], shown?: string, needsAudio?: boolean }} Line
 */

const digits = Array.from({ length: 9 }, (_, lane) => [lane + 1, () => assignLane(lane)]);
const showHelp = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();

/** @type {Record<string, Line[]>} */
const LINES = {
  "Listen and move": [
    { does: "Play or pause", keys: { Space: () => cursor.toggle() }, buttons: ["play"], needsAudio: true },
    {
      does: "Slower, faster",
      keys: { "<": () => player.changeSpeed(-1), ">": () => player.changeSpeed(1) },
      needsAudio: true,
    },
    { does: "Play this turn again", keys: { R: () => visit(cursor.index) }, needsAudio: true },
    {
      does: `Back, on by ${SKIP} s`,
      keys: { "←": () => cursor.seek(player.time - SKIP), "→": () => cursor.seek(player.time + SKIP) },
    },
    {
      does: "The turn before, after",
      keys: { "↑": () => visit(cursor.index - 1), "↓": () => visit(cursor.index + 1) },
    },
    { does: "The word before, after", keys: { ",": () => stepWord(-1), ".": () => stepWord(1) } },
    {
      does: "The doubtful turn after, before",
      keys: { D: () => visitDoubt(1), "Shift+D": () => visitDoubt(-1) },
      buttons: ["next-doubt"],
    },
    { does: "To the start, the end", keys: { Home: () => cursor.seek(0), End: () => cursor.seek(Infinity) } },
    {
      does: "Zoom in, out, to fit",
      keys: { "+": () => timeline.zoomBy(2), "-": () => timeline.zoomBy(1 / 2), F: () => timeline.zoomBy(0) },
      buttons: ["zoom-in", "zoom-out", "fit"],
    },
  ],
  "With the mouse": [
    { shown: "Click", does: "Go to a word, or a place in a turn" },
    { shown: "Double-click", does: "Type over a word" },
    { shown: "Click a name", does: "Choose the turn's speaker" },
    { shown: "Drag a turn", does: "Move its edge, or take it to another lane" },
    { shown: "Drag in a gap", does: "Add a turn in that lane" },
    { shown: `${CONTROL}+wheel`, does: "Zoom" },
  ],
  Correct: [
    {
      does: "Give the turn, or the selected words, to that speaker",
      keys: Object.fromEntries(digits),
      shown: "1 to 9",
    },
    { does: "The same, to a new speaker", keys: { N: () => assignLane(freeLane(editor.lanes)) } },
    { does: "The same, from a list", keys: { G: () => offerSpeakers(byId("assign")) }, buttons: ["assign"] },
    {
      does: "Confirm the turn's speaker",
      keys: { C: () => cursor.row && assignRow(cursor.row, cursor.row.speaker) },
    },
    {
      does: "Select words",
      keys: { "Shift+←": () => extendSelection(-1), "Shift+→": () => extendSelection(1) },
    },
    { does: "Type over the words", keys: { Enter: startTyping }, buttons: ["type"] },
    { does: "While typing: play or pause", shown: "Tab", needsAudio: true },
    { does: "Split the turn at the word", keys: { S: split }, buttons: ["split"] },
    { does: "Join to the speaker's next turn", keys: { J: join }, buttons: ["join"] },
    {
      does: "Start, end the turn at the playhead",
      keys: { I: () => moveEdgeHere("start"), O: () => moveEdgeHere("end") },
    },
    { does: "Add a turn at the playhead", keys: { A: offerTurn }, buttons: ["add"] },
    { does: "Delete the turn, or the selected words", keys: { Delete: remove }, buttons: ["remove"] },
    { does: "Cancel typing, a drag or a selection", keys: { Esc: clearSelection } },
    {
      does: "Undo, redo",
      keys: { "Ctrl+Z": () => travel(-1), "Ctrl+Y": () => travel(1) },
      buttons: ["undo", "redo"],
    },
    { does: "Save the result", keys: { "Ctrl+S": saveResult } },
    { does: "This help", keys: { "?": showHelp }, buttons: ["help"] },
  ],
};
/** @type {Record<string, string>} */
const ALIASES = { "=": "+", 0: "F", Backspace: "Delete", "Ctrl+Shift+Z": "Ctrl+Y", "Ctrl+Space": "Space" };
const REPEATING = /^(?:(?:Shift\+)?[←→]|[↑↓,.+-]|Ctrl\+[ZY])$/; // the keys that act again while held down
const KEYCAPS = ["next-doubt", "type", "split", "join", "add", "remove", "help"]; // buttons that show theirs

/** A key as the table spells it. @param {KeyboardEvent} event */
function spelling({ key, code, ctrlKey, metaKey, shiftKey }) {
  // On French keyboards digits need Shift, and on Russian or Greek ones no key gives a Latin letter.
  const isByPlace =
    (!shiftKey && code.startsWith("Digit")) || (/^Key/.test(code) && /^[^\p{ASCII}]$/u.test(key));
  const name = isByPlace ? code.slice(-1) : (NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key));
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && /[A-Z←→↑↓]/.test(name) ? "Shift+" : ""}${name}`;
}

/** Whether the element with the focus has its own use for a key. @param {HTMLElement} target @param {string} key */
function isTaken(target, key) {
  if (target.closest("dialog[open], #menu")) return true; // a closed one keeps the focus for a moment
  if (target.isContentEditable) return key !== "Ctrl+Space" && key !== "Ctrl+S";
  if (target.matches("select")) return ["↑", "↓", "Home", "End", "Enter"].includes(key);
  return target.matches("button, summary") && (key === "Space" || key === "Enter");
}

/** @param {string} key */
const keycap = (key) => element("kbd", {}, key.replace("Ctrl", CONTROL).replace("Delete", "Del"));

export function bindKeys() {
  /** @type {Map<string, () => unknown>} */
  const actions = new Map();
  for (const [title, lines] of Object.entries(LINES)) {
    const list = element("dl");
    for (const { does, keys = {}, buttons = [], shown, needsAudio } of lines) {
      if (needsAudio && !player.hasAudio) continue;
      list.append(
        element("dt", {}, ...(shown ? [shown] : Object.keys(keys).map(keycap))),
        element("dd", {}, does),
      );
      Object.entries(keys).forEach(([key, run], index) => {
        actions.set(key, run);
        if (!buttons[index]) return;
        const button = Object.assign(byId(buttons[index]), { onclick: () => run() });
        button.title = `${does} (${key.replace("Ctrl", CONTROL)})`;
        if (KEYCAPS.includes(button.id))
          button.append(" ", Object.assign(keycap(key), { ariaHidden: "true" }));
      });
    }
    byId("key-groups").append(element("div", {}, element("h3", {}, title), list));
  }
  byId("file").onclick = offerFiles;

  addEventListener("keydown", (event) => {
    const pressed = spelling(event);
    const key = ALIASES[pressed] ?? pressed;
    const run = actions.get(key);

    if (
      !run ||
      event.defaultPrevented ||
      event.altKey ||
      isTaken(/** @type {HTMLElement} */ (event.target), pressed)
    )
      return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(key)) run();
  });
}
