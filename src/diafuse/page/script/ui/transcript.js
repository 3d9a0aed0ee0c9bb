// The transcript: an element for each row, with its words as one run of text.

import { isDoubtful, offsetsOf } from "../result/rows.js";
import { byId, clock, colourOf, element, setChildren } from "./dom.js";
import { cursor, editor } from "./model.js";

const CHUNK = 180; // seconds of rows that the browser lays out together, when they come into view
const ROW_HEIGHT = 45; // px, as a guess until then

const list = byId("transcript");
const blankRow = element(
  "div",
  { className: "turn", role: "listitem" },
  element("div", { className: "time number quiet" }),
  element("div", { className: "who" }, element("bdi")),
  element("div", { className: "text", dir: "auto" }),
);

class Transcript {
  /** One for each of the editor's rows. @type {HTMLElement[]} */
  elements = [];
  /** Elements by all that they show, so that an edit remakes only those that it changes. @type {Map<string, HTMLElement>} */
  #made = new Map();
  /** @type {HTMLElement[]} */
  #chunks = [];
  /** @type {{ row?: HTMLElement, word?: number, target?: Element | Range }} */
  #shown = {};

  render() {
    const earlier = this.#made;
    this.#made = new Map();
    this.elements = editor.rows.map((row) => {
      const lane = editor.lanes.indexOf(row.speaker);
      let key = [row.start, row.end, row.confidence, lane, row.speaker, row.text].join("\n");
      while (this.#made.has(key)) key += "\n";
      const made = earlier.get(key) ?? rowElement(row, lane);
      this.#made.set(key, made);
      return made;
    });
    const groups = Map.groupBy(this.elements, (_, index) => Math.floor(editor.rows[index].start / CHUNK));
    const chunks = [...groups].map(([number, rows]) => {
      this.#chunks[number] ??= element("div", { className: "chunk", role: "none" });
      this.#chunks[number].style.containIntrinsicHeight = `auto ${rows.length * ROW_HEIGHT}px`;
      setChildren(this.#chunks[number], rows);
      return this.#chunks[number];
    });
    setChildren(list, chunks);
    list.style.setProperty("--name", `${Math.max(0, ...editor.lanes.map((name) => name?.length ?? 0))}`); // characters
    byId("empty").hidden = editor.result.turns.length > 0;
    this.#shown.word = undefined;
  }

  /** Show the cursor. The list follows, unless it plays on where the user scrolled away. @param {boolean} jumped */
  follow(jumped) {
    const [row, word, before] = [this.elements[cursor.index], cursor.spokenWord, this.#shown];
    if (!row || (row === before.row && word === before.word && !jumped)) return;
    const isFollowing = jumped || (!cursor.isHeld() && (!before.target || isInView(before.target)));
    before.row?.removeAttribute("aria-current");
    row.ariaCurrent = "true";
    const spoken = this.range(cursor.index, word, word);
    highlight("word", spoken);
    highlight("mark", cursor.word === word ? undefined : this.range(cursor.index, cursor.word, cursor.word));
    this.#shown = { row, word, target: spoken ?? row };
    if (!isFollowing || isInView(spoken ?? row)) return;
    this.#scroll();
    requestAnimationFrame(() => requestAnimationFrame(() => this.#scroll())); // new chunks change height
  }

  /** @param {number} index */
  textOf(index) {
    return /** @type {HTMLElement} */ (this.elements[index].querySelector(".text"));
  }

  /** The index of the row that holds a node, or -1. @param {Node | null} node */
  indexOf(node) {
    const inner = node instanceof Element ? node : node?.parentElement;
    return this.elements.indexOf(/** @type {HTMLElement} */ (inner?.closest(".turn")));
  }

  /** The text of a row's words from `first` to `last`. @param {number} index @param {number} first @param {number} last */
  range(index, first, last) {
    const [offsets, text] = [offsetsOf(editor.rows[index]), this.textOf(index)];
    if (!offsets[first] || !text.firstChild || text.isContentEditable) return undefined;
    const range = new Range();
    range.setStart(text.firstChild, offsets[first].start);
    range.setEnd(text.firstChild, offsets[last].end);
    return range;
  }

  #scroll() {
    const [target, view] = [this.#shown.target?.getBoundingClientRect(), list.getBoundingClientRect()];
    if (target) list.scrollTop += target.top - view.top - view.height / 3;
  }
}

/** @param {Row} row @param {number} lane */
function rowElement(row, lane) {
  const made = /** @type {HTMLElement} */ (blankRow.cloneNode(true));
  const [time, who, text] = made.children;
  time.textContent = clock(row.start);
  who.children[0].textContent = row.speaker;
  text.textContent = row.text;
  if (!row.text) text.setAttribute("data-length", `${(row.end - row.start).toFixed(1)} s`);
  if (row.confidence !== undefined) {
    const className = isDoubtful(row) ? "sure doubt" : "sure";
    made.append(element("div", { className }, `${Math.floor(100 * row.confidence + 1e-9)}% sure`));
  }
  made.style.setProperty("--colour", colourOf(lane));
  return made;
}

/** @param {string} name @param {Range | undefined} range */
function highlight(name, range) {
  CSS.highlights?.set(name, range ? new Highlight(range) : new Highlight());
}

/** @param {Element | Range} target */
function isInView(target) {
  const [box, view] = [target.getBoundingClientRect(), list.getBoundingClientRect()];
  return box.top >= view.top && box.bottom <= view.bottom;
}

export const transcript = new Transcript();
