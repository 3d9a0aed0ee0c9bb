// Playback, the transcript and the corrections. Users' text reaches the page only as text nodes and values.

const COLOURS = ["#2f7ed8", "#e8801a", "#1f9e74", "#c4519c", "#7d63d6", "#b39b00", "#d9453d", "#17a2b8", "#8c6239", "#6aa121", "#f08fa8", "#708090"];
const SKIP = 5; // seconds
const CHUNK = 50; // lines that the browser lays out together, when they come into view
const SLACK = 0.01; // seconds by which a player may land before the time asked for

const byId = (id) => document.getElementById(id);
const { result, lines, audioStart } = JSON.parse(byId("data").textContent);
const speakers = [...new Set([...result.turns, ...lines].map((item) => item.speaker))];
const start = Math.min(result.start, result.turns[0]?.start ?? Infinity);
const end = result.turns.reduce((latest, turn) => Math.max(latest, turn.end), result.end);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Playback. The position is kept here, so the page also works without audio.

const audio = element("audio");
const timeline = new Timeline(byId("timeline"), start, end, (time, turn) => (turn ? hear(turn) : seek(time)));
let position = start;
let stopAt = Infinity;
let isBehind = true; // the player has yet to be sent to the position

function show(time, jumped) {
  position = time;
  timeline.moveTo(time, jumped);
  if (byId("clock").textContent !== clock(time)) byId("clock").textContent = clock(time);
  if (jumped || audio.paused) Object.assign(byId("timeline"), { ariaValueNow: time, ariaValueText: clock(time) });
}

function seek(time, line) {
  stopAt = Infinity;
  show(Math.max(start, Math.min(time, end)), true);
  markLine(line ?? lineAt(position), true);
  isBehind = true;
  catchUp();
}

// Move the player to the position, one seek at a time: Chromium can stall for good when seeks overlap.
function catchUp() {
  if (!isBehind || audio.readyState < audio.HAVE_CURRENT_DATA || audio.seeking) return;
  isBehind = false;
  audio.currentTime = position - audioStart;
}

function play() {
  if (audio.src) audio.play().catch(() => {}); // interrupted by a pause; real faults raise an error event
}

// Play a turn or a line to its end. A turn marks its own speaker's line, though another may be going on.
function hear(span, line = lineOf(span)) {
  seek(span.start, line);
  stopAt = span.end;
  play();
}

function toggle() {
  if (!audio.paused) return audio.pause();
  if (audio.ended || position >= end) seek(start);
  stopAt = Infinity;
  play();
}

function follow() {
  if (audio.paused || isBehind) return;
  const time = audioStart + audio.currentTime;
  if (time >= stopAt) audio.pause();
  else if (stopAt === Infinity || time >= lines[marked]?.end) markLine(lineAt(time), false);
  show(time, false);
}

let frame;
audio.onplay = function everyFrame() {
  cancelAnimationFrame(frame);
  follow();
  if (!audio.paused) frame = requestAnimationFrame(everyFrame);
};
audio.oncanplay = audio.onseeked = catchUp;
audio.ontimeupdate = follow; // a hidden tab gets no frames
audio.onplaying = () => (byId("play").textContent = "Pause");
audio.onpause = () => (byId("play").textContent = "Play");
audio.onerror = () => byId("contents").append(" This browser cannot play it.");

// The audio comes last in the file, so that everything else works while it loads.
addEventListener("DOMContentLoaded", () => {
  const parts = [...document.querySelectorAll("script.audio")].map((part) => {
    part.remove();
    return Uint8Array.fromBase64?.(part.text) ?? Uint8Array.from(atob(part.text), (byte) => byte.charCodeAt());
  });
  if (!parts.length) return;
  audio.src = URL.createObjectURL(new Blob(parts, { type: "audio/mpeg" }));
  document.body.append(audio);
  byId("play").disabled = byId("speed").disabled = false;
});

// The transcript, or the list of turns.

const rows = lines.map((line, index) =>
  element(
    "div",
    { className: "line", id: `line-${index}`, role: "option", onclick: () => getSelection().isCollapsed && hear(line, index) },
    element("span", { className: "number quiet" }, clock(line.start)),
    element("span", { className: "who", dir: "auto" }),
    element("span", { dir: "auto" }, line.text || `${(line.end - line.start).toFixed(1)} s`),
  ),
);
for (let first = 0; first < rows.length; first += CHUNK) {
  byId("script").append(element("div", { className: "chunk" }, ...rows.slice(first, first + CHUNK)));
}
let marked = -1;

// The latest line that has begun; or an earlier, longer one that is still going on after it.
function lineAt(time) {
  const latest = firstWhere(lines, (line) => line.start > time + SLACK) - 1;
  return [latest, latest - 1, latest - 2].find((index) => lines[index]?.end > time) ?? latest;
}

function lineOf(turn) {
  const isOwn = (line) => line.end > turn.start && line.start < turn.end && versions.at(-1).get(line.speaker) === turn.speaker;
  const index = lines.findIndex(isOwn);
  return index < 0 ? undefined : index;
}

function markLine(index, jumped) {
  if (index === marked || !rows[index]) return;
  const list = byId("script");
  const view = list.getBoundingClientRect();
  const inView = (row, box = row.getBoundingClientRect()) => box.top >= view.top && box.bottom <= view.bottom;
  const isFollowing = jumped || marked < 0 || inView(rows[marked]);
  rows[marked]?.removeAttribute("aria-selected");
  rows[(marked = index)].ariaSelected = true;
  list.setAttribute("aria-activedescendant", rows[index].id);
  // Only the list scrolls, never the page. Lines that come into view change height, so aim again after.
  const aim = () => {
    const top = rows[marked].getBoundingClientRect().top - list.getBoundingClientRect().top;
    list.scrollTop += top - view.height / 4;
  };
  if (isFollowing && !inView(rows[index])) {
    aim();
    requestAnimationFrame(() => requestAnimationFrame(aim));
  }
}

function step(direction) {
  const index = Math.max(0, Math.min(marked + direction, lines.length - 1));
  if (lines[index]) hear(lines[index], index);
}

// Names. Each correction adds a Map from the original speakers to their names.

const versions = [new Map(speakers.map((speaker) => [speaker, speaker]))];
let downloaded = versions[0];

function rename(old, name) {
  const names = versions.at(-1);
  const verb = [...names.values()].includes(name) ? "was merged into" : "is now";
  versions.push(new Map([...names].map(([speaker, current]) => [speaker, current === old ? name : current])));
  byId("status").textContent = `${old} ${verb} ${name}. Download the result to keep your changes.`;
  render();
}

// A speaker's controls are made once, so that the keyboard's focus survives each change.
const people = new Map(speakers.map((speaker) => [speaker, speakerControls(speaker)]));

function speakerControls(speaker) {
  const current = () => versions.at(-1).get(speaker);
  const mergeInto = (name) => {
    rename(current(), name);
    [...people.values()].find(({ input, item }) => item.isConnected && input.value === name).input.focus();
  };
  const input = element("input", { dir: "auto", ariaLabel: `Name of ${speaker}`, autocomplete: "off" });
  input.onchange = () => {
    const name = input.value.trim();
    if (!name || name === current()) input.value = current();
    else if ([...versions.at(-1).values()].includes(name)) mergeInto(name);
    else rename(current(), name);
  };
  const merge = element("select", { onchange: () => mergeInto(merge.value) });
  merge.onkeydown = (event) => {
    if (!event.key.startsWith("Arrow") || !merge.showPicker) return;
    event.preventDefault(); // on a closed list an arrow key would choose, and so merge, at once
    merge.showPicker();
  };
  const listen = element("button", { disabled: audioStart === null }, "Hear");
  const meter = element("div", { className: "meter" });
  const time = element("span", { className: "number quiet" });
  return { input, merge, listen, meter, time, item: element("li", {}, input, listen, merge, meter, time) };
}

function render() {
  const names = versions.at(-1);
  const turns = renamedTurns(result.turns, names);
  const seconds = talkTime(turns);
  const total = [...seconds.values()].reduce((sum, value) => sum + value, 0);
  const lanes = new Map();
  speakers.forEach((speaker, index) => {
    const name = names.get(speaker);
    if (lanes.has(name)) people.get(speaker).item.remove();
    else lanes.set(name, { name, colour: COLOURS[index % COLOURS.length], turns: [], ...people.get(speaker) });
  });
  for (const turn of turns) lanes.get(turn.speaker).turns.push(turn);

  [...lanes.values()].forEach(({ name, colour, turns, item, input, merge, listen, meter, time }, index) => {
    const share = `${Math.round((100 * (seconds.get(name) ?? 0)) / (total || 1))}%`;
    const others = [...lanes.keys()].filter((other) => other !== name).map((other) => new Option(other, other));
    const longest = turns.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a), turns[0]);
    input.value = name;
    time.textContent = `${clock(Math.round(seconds.get(name) ?? 0))} · ${share}`;
    merge.replaceChildren(element("option", { hidden: true }, "Merge…"), ...others);
    Object.assign(merge, { ariaLabel: `Merge ${name} into`, disabled: !others.length });
    Object.assign(listen, { ariaLabel: `Hear ${name}`, onclick: () => longest && hear(longest) });
    item.style.setProperty("--colour", colour);
    meter.style.setProperty("--share", share);
    if (!item.isConnected) byId("speakers").insertBefore(item, byId("speakers").children[index] ?? null);
  });

  timeline.setLanes([...lanes.values()]);
  byId("labels").replaceChildren(...[...lanes.keys()].map((name) => element("div", { dir: "auto" }, name)));
  Object.assign(byId("labels").style, { paddingTop: `${RULER}px`, lineHeight: `${timeline.laneHeight}px` });

  rows.forEach((row, index) => {
    const { name, colour } = lanes.get(names.get(lines[index].speaker));
    const who = row.children[1];
    if (who.textContent !== name) who.textContent = who.title = name;
    row.style.setProperty("--colour", colour);
    row.classList.toggle("goes-on", names.get(lines[index - 1]?.speaker) === name);
  });
  byId("summary").textContent = `${clock(end - start)} long, ${seconds.size} speaker${seconds.size === 1 ? "" : "s"}.`;
  byId("undo").disabled = versions.length === 1;
}

byId("undo").onclick = () => {
  versions.pop();
  byId("status").textContent = "The last change was undone.";
  render();
};

byId("download").onclick = () => {
  downloaded = versions.at(-1);
  const file = new Blob([JSON.stringify(renamedResult(result, downloaded))], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: `${result.name}.corrected.json` }).click();
};

addEventListener("beforeunload", (event) => versions.at(-1) !== downloaded && event.preventDefault());

// Controls and keys.

const KEYS = {
  " ": toggle,
  "+": () => timeline.zoomBy(2),
  "=": () => timeline.zoomBy(2),
  "-": () => timeline.zoomBy(1 / 2),
  0: () => timeline.zoomBy(0),
  ArrowLeft: () => seek(position - SKIP),
  ArrowRight: () => seek(position + SKIP),
};
// These scroll the page, except on the timeline and in the transcript.
const LIST_KEYS = {
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
  Enter: () => step(0),
  Home: () => seek(start, 0),
  End: () => seek(end),
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTaken = target.matches("input, select") || (key === " " && target.matches("button"));
  const action = KEYS[key] ?? (target.matches("#timeline, #script") && LIST_KEYS[key]);
  if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
byId("play").onclick = toggle;
byId("speed").onchange = () => (audio.playbackRate = Number(byId("speed").value));
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = KEYS[0];
Object.assign(byId("timeline"), { ariaValueMin: start, ariaValueMax: end });

render();
show(start, true);
