// Connects the model to the views, and the controls to the commands.

import { isDoubtful } from "./result/rows.js";
import { offerSpeakers } from "./ui/commands.js";
import { byId, clock, counted, say } from "./ui/dom.js";
import { Draft } from "./ui/draft.js";
import { bindFiles, files } from "./ui/files.js";
import { bindGestures } from "./ui/gestures.js";
import { bindKeys } from "./ui/keys.js";
import { cursor, editor, player } from "./ui/model.js";
import { hasSelection, selectedWords, wordClicked } from "./ui/selection.js";
import { addSpeaker, closeGaps, renderSpeakers } from "./ui/speakers.js";
import { timeline } from "./ui/timeline.js";
import { transcript } from "./ui/transcript.js";
import { startTyping, typing } from "./ui/typing.js";

const { id = "", key = "" } = byId("data").dataset;
const draft = new Draft(id, key, editor);

function render() {
  const { result, rows, steps, at } = editor;
  const [speakers, doubts] = [new Set(rows.map((row) => row.speaker)).size, rows.filter(isDoubtful).length];
  const end = rows.reduce((latest, row) => Math.max(latest, row.end), result.end);
  player.span = { start: Math.min(result.start, rows[0]?.start ?? Infinity), end };
  timeline.render();
  transcript.render();
  renderSpeakers();
  byId("summary").textContent = `${clock(end - player.span.start)} · ${counted(speakers, "speaker")}`;
  byId("doubts").textContent = `${doubts} doubtful`;
  byId("next-doubt").hidden = !doubts;
  byId("undo").toggleAttribute("disabled", at === 0);
  byId("redo").toggleAttribute("disabled", at === steps.length - 1);
  for (const button of byId("tools").querySelectorAll("button:not(#add)"))
    button.toggleAttribute("disabled", !rows.length);
  renderKept();
}

/** Say where the corrections are kept. */
function renderKept() {
  const hasFailed = draft.status === "failed";
  const isAtRisk = hasFailed && !files.isSaved;
  const kept = `Changes are kept in this browser${files.isSaved ? "" : ", but not yet in a file"}`;
  const warning = isAtRisk ? "This browser cannot keep your changes: save them" : "";
  byId("kept").textContent = editor.at ? (hasFailed ? warning : kept) : "";
  byId("kept").classList.toggle("doubt", isAtRisk);
}

/** @param {boolean} jumped */
function follow(jumped) {
  timeline.follow(jumped);
  transcript.follow(jumped);
}

/** @param {MouseEvent} event */
function clickTranscript(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const index = transcript.indexOf(target);
  if (index < 0 || target.isContentEditable) return;
  const [chosen] = selectedWords();
  const name = target.closest(".who, .sure");
  if (name) {
    if (!chosen) cursor.select(index);
    offerSpeakers(name);
  } else if (event.detail === 2 && target.matches(".text")) startTyping();
  else if (chosen && !target.matches(".time"))
    cursor.select(chosen.index, chosen.row.words[chosen.words[0]].start);
  else cursor.hear(index, editor.rows[index].words[wordClicked(index, event)]?.start);
}

/** A clicked button takes no focus, so that Space goes on playing and selected words stay so. @param {MouseEvent} event */
function pressButton(event) {
  const button = /** @type {Element} */ (event.target).closest("button, summary");
  if (!button || button.closest("dialog, #menu")) return;
  event.preventDefault();
  if (button.id === "play" && typing.isActive) return;
  if (!document.activeElement?.matches("#transcript"))
    /** @type {HTMLElement} */ (document.activeElement).blur();
  if (!document.querySelector("dialog[open]")) byId("transcript").focus({ preventScroll: true });
}

function togglePanel() {
  byId("panel").textContent = document.body.classList.toggle("speakers") ? "Transcript" : "Speakers";
  follow(true);
}

async function start() {
  const isRestored = await draft.load();
  cursor.isHeld = () => typing.isActive || hasSelection();
  cursor.onmove = follow;
  editor.onchange = (place) => {
    draft.save();
    render();
    cursor.settle(place);
    follow(Boolean(place));
  };
  typing.oninput = (edits) => draft.save(edits);
  draft.onnews = () => typing.cancel(); // the other tab has taken up what was typed
  draft.onchange = files.onsave = renderKept;

  bindKeys();
  bindGestures();
  bindFiles();
  byId("transcript").onclick = clickTranscript;
  byId("add-speaker").onclick = addSpeaker;
  byId("close-gaps").onclick = closeGaps;
  byId("panel").onclick = togglePanel;
  addEventListener("resize", () => transcript.follow(true));
  addEventListener("mousedown", pressButton);
  addEventListener("focus", () => draft.load()); // another tab may have gone on
  addEventListener("beforeunload", (event) => {
    if (draft.status !== "stored" && (typing.isActive || !files.isSaved)) event.preventDefault();
  });

  render();
  cursor.seek(editor.steps[editor.at].place?.time ?? 0);
  if (isRestored) {
    draft.save();
    say(`Restored ${counted(editor.at, "change")} from your last visit.`);
  } else if (editor.rows.length) say("Select a turn or some words, then choose their speaker.");
}

start();
