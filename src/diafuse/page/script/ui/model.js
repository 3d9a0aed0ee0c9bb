// The page's one result, player and cursor, which the views show and the commands change.

import { Cursor } from "./cursor.js";
import { byId } from "./dom.js";
import { Editor } from "./editor.js";
import { Player } from "./player.js";

/** @type {{ result: Result, audioStart: number | null }} */
const { result, audioStart } = JSON.parse(byId("data").textContent);

export const editor = new Editor(result);
export const player = new Player(result, audioStart);
export const cursor = new Cursor(editor, player);
