// Words chosen in the transcript. The browser's own selection holds them, so copying and touch work as usual.

import { offsetsOf } from "../result/rows.js";
import { byId } from "./dom.js";
import { cursor, editor } from "./model.js";
import { transcript } from "./transcript.js";

const selection = /** @type {Selection} */ (getSelection());

export function hasSelection() {
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(byId("transcript"));
}

export function clearSelection() {
  selection.removeAllRanges();
}

/** Each row that has words in the selection, even in part, with their places in it. */
export function selectedWords() {
  if (!hasSelection()) return [];
  const range = selection.getRangeAt(0);
  const [first, last] = [range.startContainer, range.endContainer].map((node) => transcript.indexOf(node));
  const rows = editor.rows.keys().filter((index) => index >= first && (index <= last || last < 0));
  return [...rows].flatMap((index) => {
    const [row, text] = [editor.rows[index], transcript.textOf(index).firstChild];
    if (!text || !range.intersectsNode(text)) return [];
    const from = range.startContainer === text ? range.startOffset : 0;
    const to = range.endContainer === text ? range.endOffset : Infinity;
    const words = offsetsOf(row).flatMap(({ start, end }, word) => (end > from && start < to ? [word] : []));
    return words.length ? [{ index, row, words }] : [];
  });
}

/** Select one more word of the cursor's row, or one fewer, starting from the cursor's word. @param {1 | -1} direction */
export function extendSelection(direction) {
  const { index, row, word } = cursor;
  if (!row?.words.length) return;
  const words = selectedWords().find((part) => part.index === index)?.words;
  const anchor = Math.max(word, 0);
  const far = words ? (words[0] < anchor ? words[0] : words[words.length - 1]) + direction : anchor;
  const focus = Math.max(0, Math.min(far, row.words.length - 1));
  cursor.mark = row.words[anchor].start;
  select(transcript.range(index, Math.min(anchor, focus), Math.max(anchor, focus)));
}

/** @param {Range | undefined} range */
export function select(range) {
  clearSelection();
  if (range) selection.addRange(range);
}

/** The place in its row of the word nearest to a click. @param {number} index @param {MouseEvent} event */
export function wordClicked(index, { clientX, clientY }) {
  const caret = document.caretPositionFromPoint?.(clientX, clientY);
  const [node, offset] = caret
    ? [caret.offsetNode, caret.offset]
    : [selection.anchorNode, selection.anchorOffset];
  if (node !== transcript.textOf(index).firstChild) return -1;
  return offsetsOf(editor.rows[index]).findLastIndex(({ start }) => start <= offset);
}
