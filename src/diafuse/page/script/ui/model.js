// The page's one result, player and cursor, which the views show and the commands change.

import { Cursor } from "./cursor.js";
import { byId } from "./dom.js";
import { Editor } from "./editor.js";
import { Player } from "./player.js";

const data = JSON.parse(byId("data").textContent);

// The words come as a list for each key, and each segment has their count. See `diafuse.page.page`.
const keys = Object.keys(data.words);
let first = 0;
for (const segment of data.result.transcript?.segments ?? []) {
  const count = segment.words;
  segment.words = [];
  for (let i = first; i < first + count; i++) {
    /** @type {Record<string, unknown>} */
    const word = {};
    for (const key of keys) if (data.words[key][i] !== null) word[key] = data.words[key][i];
    segment.words.push(word);
  }
  first += count;
}

export const editor = new Editor(data.result);
export const player = new Player(data.result, data.audioStart);
export const cursor = new Cursor(editor, player);
