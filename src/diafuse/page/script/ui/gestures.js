// The pointer on the timeline: a click plays, and a drag moves an edge, reassigns a turn or adds one.

import { addTurn, assignRow, moveEdges } from "./commands.js";
import { byId } from "./dom.js";
import { cursor, editor, player } from "./model.js";
import { timeline } from "./timeline.js";

const REACH = { mouse: 5, touch: 14 }; // px by which a pointer may miss a turn or an edge
const DRAG = 4; // px of movement that make a press a drag
const SHORTEST = 0.05; // seconds of a turn that a drag leaves

const { canvas } = timeline;

/** @typedef {{ x: number, y: number, time: number, lane: number, row?: Row, edge?: "start" | "end" }} Hit */

/** What lies under a pointer. @param {PointerEvent} event @returns {Hit} */
function hit({ clientX, clientY, pointerType }) {
  const { left, top } = canvas.getBoundingClientRect();
  const [x, y, isTouch] = [clientX - left, clientY - top, pointerType === "touch"];
  const [time, lane] = [timeline.timeAt(x), timeline.laneAt(y)];
  const reach = REACH[isTouch ? "touch" : "mouse"] / timeline.scale;
  const near = (timeline.lanes[lane] ?? []).filter(
    (row) => row.start - reach <= time && time <= row.end + reach,
  );
  const row = near.find((row) => row.start <= time && time <= row.end) ?? near[0];
  if (!row || row.turn < 0) return { x, y, time, lane, row };
  // A finger scrolls, but on the selected turn's edges. A narrow turn keeps its middle, to be dragged by.
  const edge = time - row.start < row.end - time ? "start" : "end";
  const isOnEdge =
    Math.abs(time - row[edge]) <= reach && Math.abs(time - row[edge]) < (row.end - row.start) / 3;
  return { x, y, time, lane, row, edge: isOnEdge && (!isTouch || row === cursor.row) ? edge : undefined };
}

/** What a drag would make. @param {Hit} from @param {Hit} to */
function outcome({ row, edge, lane, time }, to) {
  const at = Math.max(player.span.start, Math.min(to.time, player.span.end));
  if (row && edge === "start")
    return { lane, start: Math.max(Math.min(at, row.end - SHORTEST), 0), end: row.end };
  if (row && edge === "end") return { lane, start: row.start, end: Math.max(at, row.start + SHORTEST) };
  if (row) return { lane: editor.lanes[to.lane] ? to.lane : lane, start: row.start, end: row.end };
  const isTurn = editor.lanes[lane] && Math.abs(at - time) >= SHORTEST;
  return isTurn ? { lane, start: Math.min(time, at), end: Math.max(time, at) } : null;
}

/** @param {Hit} from @param {Span & { lane: number }} made */
function drop({ row, edge, lane }, made) {
  const speaker = editor.lanes[made.lane] ?? "";
  if (!row) addTurn(made, speaker);
  else if (edge) moveEdges(row, { [edge]: made[edge] });
  else if (made.lane !== lane) assignRow(row, speaker);
}

/** @param {Hit} at */
function click({ row, time }) {
  if (row) cursor.hear(editor.rows.indexOf(row), row.start < time && time < row.end ? time : row.start);
  else cursor.seek(time);
}

export function bindGestures() {
  /** @type {Hit | null} */
  let press = null;
  let isDragging = false;
  const reset = () => {
    [press, isDragging, timeline.preview] = [null, false, null];
    timeline.draw();
  };

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    byId("timeline").focus({ preventScroll: true }); // ends any typing, which changes the rows
    press = hit(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const at = hit(event);
    canvas.style.cursor = (press ?? at).edge ? "ew-resize" : "pointer";
    if (!press || (event.pointerType === "touch" && !press.edge)) return;
    isDragging ||= Math.hypot(at.x - press.x, at.y - press.y) > DRAG;
    if (!isDragging) return;
    if (press.lane < 0) cursor.seek(at.time);
    timeline.preview = outcome(press, at);
    timeline.draw();
  };
  canvas.onpointerup = (event) => {
    const [from, made] = [press, timeline.preview];
    reset();
    if (from && made) drop(from, made);
    else if (from) click(from.lane < 0 ? hit(event) : from);
  };
  canvas.onpointercancel = reset;
  addEventListener("keydown", () => press && reset(), { capture: true }); // Esc, or a key that edits

  const active = { passive: false };
  canvas.addEventListener("touchstart", (event) => press?.edge && event.preventDefault(), active);
  const pinch = (/** @type {WheelEvent} */ event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    timeline.zoomBy(Math.exp(-event.deltaY / 200), event.offsetX);
  };
  canvas.addEventListener("wheel", pinch, active);
}
