// The timeline: a canvas as wide as the view, pinned inside a strip as wide as the zoomed meeting.
// The browser does the scrolling, and only the turns in view are drawn.

const RULER = 22; // px
const CLOSEST = 150; // px a second; keeps 24 hours within the widest element that browsers lay out
const TICK_SPACING = 80; // px at least
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600]; // seconds
const REACH = 4; // px by which a click may miss a turn

function clock(seconds) {
  const whole = Math.floor(Math.max(seconds, 0));
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

// The index of the first item for which `isPast` holds, given that it holds for all later ones.
function firstWhere(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Timeline {
  lanes = []; // {colour, turns}, with turns in order and apart
  laneHeight = 30;
  zoom = 1; // the strip's width over the view's
  time = 0;

  // `onPick(time, turn)` hears of each click, with the turn under it if there is one.
  constructor(view, start, end, onPick) {
    Object.assign(this, { view, start, span: Math.max(end - start, 1) });
    this.strip = view.firstElementChild;
    this.canvas = view.querySelector("canvas");
    const resize = () => {
      this.zoomBy(1);
      this.moveTo(this.time, true);
    };
    new ResizeObserver(() => requestAnimationFrame(resize)).observe(view);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    view.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const time = this.timeAt(offsetX);
      const turns = this.lanes[Math.floor((offsetY - RULER) / this.laneHeight)]?.turns ?? [];
      const within = (reach) => turns.find((turn) => turn.start - reach <= time && time <= turn.end + reach);
      onPick(time, within(0) ?? within(REACH / this.scale));
    });
    const pinch = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 200), event.offsetX);
    };
    this.canvas.addEventListener("wheel", pinch, { passive: false });
  }

  get scale() {
    return (this.view.clientWidth * this.zoom) / this.span; // px a second
  }

  timeAt(x) {
    return this.start + (this.view.scrollLeft + x) / this.scale;
  }

  xOf(time) {
    return (time - this.start) * this.scale - this.view.scrollLeft;
  }

  setLanes(lanes) {
    this.lanes = lanes;
    this.laneHeight = lanes.length > 6 ? 22 : 30;
    this.zoomBy(1);
  }

  // Zoom about the pixel `x`: by default the playhead, or the middle if the playhead is out of view.
  zoomBy(factor, x = this.xOf(this.time)) {
    const width = this.view.clientWidth;
    if (!width) return;
    if (!(x >= 0 && x <= width)) x = width / 2;
    const anchor = this.timeAt(x);
    this.zoom = Math.max(1, Math.min(this.zoom * factor, (CLOSEST * this.span) / width));
    const height = RULER + this.lanes.length * this.laneHeight;
    this.strip.style.width = `${100 * this.zoom}%`;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.view.scrollLeft += this.xOf(anchor) - x;
    this.draw();
  }

  // Move the playhead. The view follows it, unless it is playing on where the user has scrolled away.
  moveTo(time, jumped) {
    const width = this.view.clientWidth;
    const inView = (x) => x >= -1 && x <= width;
    const follow = (jumped || inView(this.xOf(this.time))) && !inView(this.xOf(time));
    this.time = time;
    if (follow) this.view.scrollLeft += this.xOf(time) - width / 10;
    this.draw();
  }

  draw() {
    const pen = this.canvas.getContext("2d");
    const style = getComputedStyle(this.view);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [from, to, scale] = [this.timeAt(0), this.timeAt(width), this.scale];
    const fill = (colour) => (pen.fillStyle = style.getPropertyValue(colour));
    if (!scale) return;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    pen.font = `11px ${style.fontFamily}`;
    const step = TICKS.find((tick) => tick * scale >= TICK_SPACING) ?? TICK_SPACING / scale;
    for (let tick = Math.floor(from / step) * step; tick <= to; tick += step) {
      const x = Math.round((tick - from) * scale);
      fill("--line");
      pen.fillRect(x, 4, 1, height);
      fill("--quiet");
      pen.fillText(clock(tick), x + 4, 14);
    }

    this.lanes.forEach(({ colour, turns }, lane) => {
      pen.fillStyle = colour;
      for (let i = firstWhere(turns, (turn) => turn.end >= from); turns[i]?.start <= to; i++) {
        const left = (Math.max(turns[i].start, from) - from) * scale;
        const right = (Math.min(turns[i].end, to) - from) * scale;
        pen.fillRect(left, RULER + lane * this.laneHeight + 3, Math.max(right - left, 0.3), this.laneHeight - 6);
      }
    });
    fill("--ink");
    pen.fillRect((this.time - from) * scale - 1, 0, 2, height);
  }
}
