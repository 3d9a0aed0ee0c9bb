// Saving the result in each format, and opening a saved one.

import { docx } from "../formats/docx.js";
import { json, parse } from "../formats/native.js";
import { maxqda, nvivo, rttm, srt, txt, vtt } from "../formats/plain.js";
import { InputError } from "../result/checks.js";
import { byId, element, say } from "./dom.js";
import { editor } from "./model.js";
import { ask, openMenu } from "./popups.js";

/** @type {{ label: string, extension: string, write: (result: Result) => BlobPart, needsTranscript?: boolean }[]} */
const FORMATS = [
  { label: "The result, to open or convert later", extension: ".corrected.json", write: json },
  { label: "Word document", extension: ".docx", write: docx },
  { label: "Plain text", extension: ".txt", write: txt },
  { label: "Text for MAXQDA", extension: ".maxqda.txt", write: maxqda },
  { label: "Text for NVivo", extension: ".nvivo.txt", write: nvivo },
  { label: "Subtitles", extension: ".srt", write: srt, needsTranscript: true },
  { label: "Subtitles for the web", extension: ".vtt", write: vtt, needsTranscript: true },
  { label: "Turns, for scoring", extension: ".rttm", write: rttm },
];

let saved = editor.result;

export const files = {
  onsave: () => {},
  /** Whether the result as it stands was downloaded. Nothing tells a page that a download failed. */
  get isSaved() {
    return saved === editor.result;
  },
};

/** @param {(typeof FORMATS)[0]} format */
function save({ extension, write }) {
  const download = editor.result.name + extension;
  const href = URL.createObjectURL(new Blob([write(editor.result)], { type: "application/octet-stream" }));
  element("a", { href, download }).click();
  say(`Sent ${download} to your downloads.`);
  if (write === json) saved = editor.result;
  files.onsave();
}

export function saveResult() {
  if (document.activeElement instanceof HTMLElement && document.activeElement.isContentEditable) {
    document.activeElement.blur(); // keeps what was typed
  }
  save(FORMATS[0]);
}

export function offerFiles() {
  const [result, ...others] = FORMATS.filter(
    (format) => editor.result.transcript || !format.needsTranscript,
  ).map((format) => ({
    label: format.label,
    hint: format.extension.replace(".corrected", ""),
    run: () => save(format),
  }));
  const more = [{ label: "Open a saved result…", run: () => byId("chooser").click() }];
  if (editor.steps.length > 1) more.push({ label: "Discard all changes…", run: discard });
  openMenu(byId("file"), [result], others, more);
}

async function discard() {
  const question =
    "Go back to the result that the page was made with, and clear your changes from this browser?";
  if (!(await ask(`${question} This cannot be undone.`, "Discard"))) return;
  editor.goTo(0, editor.steps.slice(0, 1));
  say("Discarded all changes.");
}

/** Opening is a step like any other, so it can be undone. @param {File} file */
async function open(file) {
  try {
    const result = parse(await file.text());
    const question = `${file.name} seems to be of another recording than this page. Open it all the same?`;
    if (!isSameMeeting(result, editor.steps[0].state.result) && !(await ask(question, "Open"))) return;
    saved = result;
    editor.apply(`Opened ${file.name}`, [], { result, lanes: [] });
    say(`Opened ${file.name}.`);
  } catch (error) {
    say(`${file.name} was not opened. ${error instanceof InputError ? error.message : "It cannot be read."}`);
  }
}

/** @param {Result[]} results */
function isSameMeeting(...results) {
  const [a, b] = results.map(({ sources }) => sources.map((source) => source.checksum).join(""));
  return a && b ? a === b : results[0].name === results[1].name;
}

export function bindFiles() {
  const chooser = /** @type {HTMLInputElement} */ (byId("chooser"));
  byId("open").onclick = () => chooser.click();
  chooser.onchange = async () => {
    if (chooser.files?.[0]) await open(chooser.files[0]);
    chooser.value = ""; // so that the same file can be chosen again
  };
  addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  });
}
