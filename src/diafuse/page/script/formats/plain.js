// Text, subtitles and RTTM, to the byte as `diafuse.formats` writes them.

import { oneLine } from "../result/text.js";
import { byParagraph, bySegment, byTurn, rounded } from "./utterances.js";

const BOM = "\ufeff"; // by which programs on Windows know UTF-8
// SRT has no escapes, so an invisible character goes inside whatever players would take for a tag or a time.
const SRT_MARKUP = /<(?=[/a-zA-Z])|\{(?=\\|[\p{L}\p{N}_]:)|--(?=>)/gu;

/** `1:01:05`, with at least `digits` for the hours. @param {number} seconds */
export function hms(seconds, digits = 1) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return parts.map((part, i) => `${Math.floor(part)}`.padStart(i ? 2 : digits, "0")).join(":");
}

/** @param {string} text */
export function escaped(text) {
  return oneLine(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {import("./utterances.js").Utterance} said */
export function when({ start, end, text }) {
  return text ? hms(start) : `${hms(start)} - ${hms(end)}`;
}

/** @param {Result} result */
export function txt(result) {
  const lines = byParagraph(result).map(
    (said) => `[${when(said)}] ${oneLine(said.speaker)}${said.text && ": "}${said.text}\n`,
  );
  return lines.join(result.transcript ? "\n" : "");
}

/** @param {Result} result */
export function maxqda(result) {
  const lines = spokenTurns(result).map(({ start, speaker, text }) => {
    const name = oneLine(speaker).replaceAll(":", "\ua789"); // MAXQDA ends a name at the first colon
    return `[${hms(start, 2)}] ${name}:${text && " "}${text}\n`;
  });
  return BOM + lines.join("\n");
}

/** @param {Result} result */
export function nvivo(result) {
  const time = (/** @type {number} */ seconds, /** @type {(x: number) => number} */ round) => {
    const tenths = round(Math.round(seconds * 1000) / 100);
    return `${hms(tenths / 10, 2)}.${tenths % 10}`;
  };
  const lines = spokenTurns(result).map(
    ({ start, end, speaker, text }) =>
      `${time(start, Math.floor)}-${time(end, Math.ceil)}\t${oneLine(speaker)}\t${text}\n`,
  );
  return `${BOM}Timespan\tSpeaker\tContent\n${lines.join("")}`;
}

/** @param {Result} result */
export function srt(result) {
  const cues = bySegment(result).map((said, i) => {
    const line = `[${oneLine(said.speaker)}]: ${said.text}`.replace(SRT_MARKUP, "$&\u2060");
    return `${i + 1}\n${timing(said, ",")}\n${line}\n\n`;
  });
  return cues.join("");
}

/** @param {Result} result */
export function vtt(result) {
  const cues = bySegment(result).map(
    (said) => `${timing(said, ".")}\n<v ${escaped(said.speaker)}>${escaped(said.text)}</v>\n`,
  );
  return ["WEBVTT\n", ...cues].join("\n");
}

/** @param {Result} result */
export function rttm(result) {
  const token = (/** @type {string} */ text) => text.trim().split(/\s+/).join("_") || "_";
  /** @type {Map<string, string>} */
  const labels = new Map();
  const lines = rounded(result.turns).map(({ start, end, speaker }) => {
    let label = labels.get(speaker) ?? token(speaker);
    while (!labels.has(speaker) && [...labels.values()].includes(label)) label += "_";
    labels.set(speaker, label);
    return `SPEAKER ${token(result.name)} 1 ${start.toFixed(3)} ${(end - start).toFixed(3)} <NA> <NA> ${label} <NA> <NA>\n`;
  });
  return lines.join("");
}

/** @param {Result} result */
function spokenTurns(result) {
  return byTurn(result).filter(({ text }) => text || !result.transcript);
}

/** @param {Span} span @param {string} point */
function timing({ start, end }, point) {
  return [start, end].map((time) => `${hms(time, 2)}${point}${time.toFixed(3).slice(-3)}`).join(" --> ");
}
