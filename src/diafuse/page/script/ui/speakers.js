// The list of speakers: their names, shares of the talk and suggested names, and merging.

import { talkTime } from "../result/turns.js";
import { visit } from "./commands.js";
import { badge, byId, clock, colourOf, element, say, setChildren } from "./dom.js";
import { editor } from "./model.js";
import { ask, openMenu } from "./popups.js";

/** Each lane's controls are made once, so that the keyboard's focus outlives a change. @type {ReturnType<typeof controls>[]} */
const made = [];

export function renderSpeakers() {
  const seconds = talkTime(editor.result.turns);
  const total = seconds.values().reduce((sum, value) => sum + value, 0);
  const suggestions = new Map(Object.entries(editor.result.suggestions ?? {}));
  const items = editor.lanes.flatMap((speaker, lane) => {
    if (speaker === null) return [];
    made[lane] ??= controls(lane);
    const { item, name, hear, merge, time, suggestion } = made[lane];
    const share = `${Math.round((100 * (seconds.get(speaker) ?? 0)) / (total || 1))}%`;
    const isUsed = editor.rows.some((row) => row.speaker === speaker);
    if (name.textContent !== speaker) name.textContent = speaker;
    time.textContent = `${clock(Math.round(seconds.get(speaker) ?? 0))} · ${share}`;
    item.style.setProperty("--share", share);
    Object.assign(hear, { ariaLabel: `Hear ${speaker}`, disabled: !isUsed });
    Object.assign(merge, {
      textContent: isUsed ? "Merge" : "Remove",
      ariaLabel: `${isUsed ? "Merge" : "Remove"} ${speaker}`,
      ariaHasPopup: isUsed ? "menu" : null,
      disabled: isUsed && editor.lanes.filter(Boolean).length < 2,
      onclick: () =>
        isUsed ? offerMerge(merge, speaker) : setLanes(`Removed ${speaker}`, editor.lanes.with(lane, null)),
    });
    const suggested = suggestions.get(speaker);
    Object.assign(suggestion, {
      hidden: !suggested,
      textContent: `Sounds like ${suggested ?? ""}: use this name`,
    });
    suggestion.onclick = () => rename(speaker, suggested ?? "");
    return item;
  });
  setChildren(byId("speakers"), items);
  byId("close-gaps").hidden = !editor.lanes.includes(null);
}

export function addSpeaker() {
  const { speaker, lanes } = editor.newSpeaker();
  setLanes(`Added ${speaker}`, lanes);
  made[lanes.indexOf(speaker)].name.focus();
}

export function closeGaps() {
  setLanes("Renumbered the speakers", editor.lanes.filter(Boolean));
}

/** @param {number} lane */
function controls(lane) {
  const speaker = () => editor.lanes[lane] ?? "";
  const name = nameField(speaker);
  name.ariaLabel = `Name of speaker ${lane + 1}`;
  const hear = element("button", { className: "needs-audio", onclick: () => hearLongest(speaker()) }, "Hear");
  const merge = element("button");
  const time = element("span", { className: "number quiet" });
  const suggestion = element("button", { className: "suggestion" });
  const buttons = element("span", { className: "group" }, hear, merge);
  const item = element(
    "li",
    {},
    badge(lane),
    name,
    buttons,
    element("div", { className: "share" }),
    time,
    suggestion,
  );
  item.style.setProperty("--colour", colourOf(lane));
  return { item, name, hear, merge, time, suggestion };
}

/** A field that wraps a long name, and selects it for typing over. @param {() => string} speaker */
function nameField(speaker) {
  const field = element("div", {
    className: "name",
    role: "textbox",
    contentEditable: "plaintext-only",
    dir: "auto",
  });
  field.spellcheck = false;
  field.onfocus = () => getSelection()?.selectAllChildren(field);
  field.onmousedown = (event) => {
    if (document.activeElement === field) return;
    event.preventDefault(); // the click would put a caret in place of the selection
    field.focus();
  };
  field.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (event.key === "Escape") field.textContent = speaker();
    field.blur();
  };
  field.onblur = () => {
    if (document.activeElement === field) return; // the window lost the focus
    const typed = field.textContent;
    field.textContent = speaker();
    getSelection()?.removeAllRanges();
    if (typed !== speaker()) rename(speaker(), typed.replaceAll(/\s+/g, " ").trim());
  };
  return field;
}

/** @param {string} speaker @param {string} name */
async function rename(speaker, name) {
  if (!name || name === speaker) return;
  if (!editor.lanes.includes(name)) return relabel(`Renamed ${speaker} to ${name}`, [[speaker, name]]);
  const answer = await ask(
    `There is already a speaker called ${name}.`,
    "Swap the two names",
    "Merge into one",
  );
  const swap = [speaker, name].map((old, i, both) => /** @type {[string, string]} */ ([old, both[1 - i]]));
  if (answer.startsWith("Swap")) relabel(`Swapped the names ${speaker} and ${name}`, swap);
  else if (answer) mergeInto(speaker, name);
}

/** @param {string} speaker @param {string} other */
function mergeInto(speaker, other) {
  relabel(
    `Merged ${speaker} into ${other}`,
    [[speaker, other]],
    editor.lanes.with(editor.lanes.indexOf(speaker), null),
  );
}

/** @param {string} label @param {[string, string][]} pairs old and new names */
function relabel(label, pairs, lanes = editor.lanes.map((old) => new Map(pairs).get(old ?? "") ?? old)) {
  const known = pairs.filter(([old]) => editor.rows.some((row) => row.speaker === old));
  editor.apply(label, [{ op: "rename", names: Object.fromEntries(known) }], { lanes });
  say(`${label}.`);
}

/** @param {string} label @param {State["lanes"]} lanes */
function setLanes(label, lanes) {
  editor.apply(label, [], { lanes });
  say(`${label}.`);
}

/** @param {Element} anchor @param {string} speaker */
function offerMerge(anchor, speaker) {
  const items = editor.lanes.flatMap((other, lane) =>
    other === null || other === speaker
      ? []
      : { label: `Into ${other}`, icon: badge(lane), run: () => mergeInto(speaker, other) },
  );
  openMenu(anchor, items);
}

/** @param {string} speaker */
function hearLongest(speaker) {
  const own = editor.rows.filter((row) => row.speaker === speaker);
  visit(editor.rows.indexOf(own.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a))));
}
