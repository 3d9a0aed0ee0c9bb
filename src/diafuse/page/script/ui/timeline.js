// The timeline: a canvas as wide as the view, pinned inside a strip as wide as the zoomed meeting.
// The browser does the scrolling, and only the turns in view are drawn.

import { firstWhere } from "../result/lists.js";
import { isDoubtful } from "../result/rows.js";
import { badge, byId, clock, colourOf, element } from "./dom.js";
import { cursor, editor, player } from "./model.js";

const CLOSEST = 150; // px a second; keeps 24 hours within the widest element that browsers lay out
const TICK_SPACING = 80; // px at least
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600]; // seconds
const BELOW = 3; // px between a turn and the next lane

const view = byId("timeline");
const canvas = /** @type {HTMLCanvasElement} */ (view.querySelector("canvas"));

class Timeline {
  canvas = canvas;
  /** Each lane's rows, in order. @type {Row[][]} */
  lanes = [];
  /** What a drag would make. @type {(Span & { lane: number }) | null} */
  preview = null;
  #zoom = 1; // the strip's width over the view's
  #size = { width: 0, ruler: 0, lane: 0, above: 0 }; // px
  #time = 0;
  /** @type {Row | undefined} */
  #outlined;

  constructor() {
    new ResizeObserver(() => requestAnimationFrame(() => this.#layOut())).observe(view);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    view.addEventListener("scroll", () => this.draw());
  }

  /** px a second */
  get scale() {
    return (this.#size.width * this.#zoom) / this.#duration;
  }

  get #duration() {
    return Math.max(player.span.end - player.span.start, 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return player.span.start + (view.scrollLeft + x) / this.scale;
  }

  /** @param {number} time */
  xOf(time) {
    return (time - player.span.start) * this.scale - view.scrollLeft;
  }

  /** @param {number} y */
  laneAt(y) {
    return Math.floor((y - this.#size.ruler) / this.#size.lane);
  }

  render() {
    const rows = Map.groupBy(editor.rows, (row) => row.speaker);
    this.lanes = editor.lanes.map((speaker) => rows.get(speaker ?? "") ?? []);
    const labels = editor.lanes.map((speaker, lane) =>
      speaker === null
        ? element("div")
        : element("div", { title: speaker }, badge(lane), element("bdi", {}, speaker)),
    );
    byId("labels").replaceChildren(...labels);
    view.parentElement?.classList.toggle("many", labels.length > 5);
    Object.assign(view, { ariaValueMin: player.span.start, ariaValueMax: player.span.end });
    this.#layOut();
  }

  /** Zoom about the pixel `x`: by default the playhead, or the middle if that is out of view. @param {number} factor */
  zoomBy(factor, x = this.xOf(this.#time)) {
    const { width } = this.#size;
    const fixed = x >= 0 && x <= width ? x : width / 2;
    const anchor = this.timeAt(fixed);
    this.#zoom = Math.max(1, Math.min(this.#zoom * factor, (CLOSEST * this.#duration) / width));
    byId("extent").style.width = `${100 * this.#zoom}%`;
    view.scrollLeft += this.xOf(anchor) - fixed;
    this.#placePlayhead();
    this.draw();
  }

  /** Move the playhead. The view follows, unless it plays on where the user scrolled away. @param {boolean} jumped */
  follow(jumped) {
    const { width } = this.#size;
    const isInView = (/** @type {number} */ time) => this.xOf(time) >= -1 && this.xOf(time) <= width + 1;
    if ((jumped || isInView(this.#time)) && !isInView(player.time)) {
      view.scrollLeft += this.xOf(player.time) - width / 10;
    }
    this.#time = player.time;
    this.#placePlayhead();
    if (jumped || !player.isPlaying) {
      Object.assign(view, { ariaValueNow: player.time, ariaValueText: clock(player.time) });
    }
    if (this.#outlined !== cursor.row) this.draw();
    if (jumped && cursor.row) {
      const label = byId("labels").children[editor.lanes.indexOf(cursor.row.speaker)];
      label.scrollIntoView({ block: "nearest" }); // many lanes scroll
    }
  }

  draw() {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const { width, ruler, lane: pitch, above } = this.#size;
    if (!width) return;
    const style = getComputedStyle(view);
    const [line, quiet, ink] = ["--line", "--quiet", "--ink"].map((name) => style.getPropertyValue(name));
    const [from, to, scale, height] = [this.timeAt(0), this.timeAt(width), this.scale, canvas.height];
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, canvas.clientHeight);

    pen.font = `11px ${style.fontFamily}`;
    const step = TICKS.find((tick) => tick * scale >= TICK_SPACING) ?? TICK_SPACING / scale;
    for (let tick = Math.floor(from / step) * step; tick <= to; tick += step) {
      const x = Math.round((tick - from) * scale);
      pen.fillStyle = line;
      pen.fillRect(x, 4, 1, height / devicePixelRatio);
      pen.fillStyle = quiet;
      pen.fillText(clock(tick), x + 4, 14);
    }

    /** @type {(span: Span, lane: number) => [x: number, y: number, width: number, height: number]} */
    const box = ({ start, end }, lane) => {
      const [left, right] = [start, end].map((time) =>
        Math.max(-9, Math.min((time - from) * scale, width + 9)),
      );
      const gap = right - left > 4 ? 1 : 0; // shows where a turn was split
      return [left, ruler + lane * pitch + above, Math.max(right - left - gap, 0.3), pitch - above - BELOW];
    };
    this.lanes.forEach((rows, lane) => {
      for (let i = firstWhere(rows, (row) => row.end >= from); rows[i]?.start <= to; i++) {
        const [x, y, w, h] = box(rows[i], lane);
        pen.fillStyle = colourOf(lane) + (isDoubtful(rows[i]) ? "55" : "");
        pen.fillRect(x, y, w, h);
        pen.fillStyle = colourOf(lane); // a doubtful turn is filled as high as its confidence
        if (isDoubtful(rows[i])) pen.fillRect(x, y + h, w, -h * (rows[i].confidence ?? 0) * 0.75);
      }
    });

    Object.assign(pen, { strokeStyle: ink, lineWidth: 1.5 });
    const { row } = cursor;
    this.#outlined = row;
    if (this.preview) {
      pen.fillStyle = `${colourOf(this.preview.lane)}88`;
      pen.fillRect(...box(this.preview, this.preview.lane));
      pen.strokeRect(...box(this.preview, this.preview.lane));
    } else if (row) {
      const [x, y, w, h] = box(row, editor.lanes.indexOf(row.speaker));
      pen.strokeRect(x - 1, y - 1, w + 2, h + 2);
    }
  }

  #layOut() {
    const style = getComputedStyle(view);
    const px = (/** @type {string} */ name) => Number.parseFloat(style.getPropertyValue(name));
    this.#size = { width: view.clientWidth, ruler: px("--ruler"), lane: px("--lane"), above: px("--above") };
    const [width, height] = [this.#size.width, this.#size.ruler + this.lanes.length * this.#size.lane];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.#placePlayhead();
    this.draw();
  }

  #placePlayhead() {
    byId("playhead").style.translate = `${(this.#time - player.span.start) * this.scale}px`;
  }
}

export const timeline = new Timeline();
