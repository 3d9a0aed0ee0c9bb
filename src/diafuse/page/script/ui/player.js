// Playback. The position is kept here and not in the audio element, so a page without audio has one too.

import { byId, clock, element, say } from "./dom.js";

const SPEEDS = [0.5, 0.65, 0.8, 1, 1.25, 1.5, 2];

export class Player {
  /** Called with each new position; `jumped` unless playback led there. */
  onmove = (/** @type {number} */ _time, /** @type {boolean} */ _jumped) => {};
  /** Playback pauses here, at the end of the turn that was asked for. */
  stopAt = Infinity;
  #audio = element("audio");
  #speed = /** @type {HTMLSelectElement} */ (byId("speed"));
  #isBehind = true; // the audio has yet to be sent to the position
  #frame = 0;

  /** @param {Span} span @param {number | null} audioStart seconds at which the page's audio begins */
  constructor(span, audioStart) {
    this.span = span;
    this.time = span.start;
    this.hasAudio = audioStart !== null;
    this.audioStart = audioStart ?? 0;
    const audio = this.#audio;
    audio.oncanplay = audio.onseeked = () => this.#catchUp();
    audio.ontimeupdate = () => this.#follow(); // a hidden tab gets no frames
    audio.onplay = audio.onpause = () => {
      byId("play").textContent = audio.paused ? "Play" : "Pause";
      this.#everyFrame();
    };
    audio.onerror = () => say("This browser cannot play the audio, or has no sound device.");
    this.#speed.append(...SPEEDS.map((speed) => new Option(`${speed}×`, `${speed}`, false, speed === 1)));
    this.#speed.onchange = () => this.changeSpeed(0);
    // The audio comes last in the file, so that everything else works while it loads.
    addEventListener("DOMContentLoaded", () => this.#load());
  }

  get isPlaying() {
    return !this.#audio.paused;
  }

  /** @param {number} time */
  seek(time) {
    this.stopAt = Infinity;
    this.#isBehind = true;
    this.#show(Math.max(this.span.start, Math.min(time, this.span.end)), true);
    this.#catchUp();
  }

  /** Play from the position. @param {number} until */
  play(until = Infinity) {
    this.stopAt = until;
    if (this.#audio.src) this.#audio.play().catch(() => {}); // cut short by a pause; faults raise `error`
  }

  pause() {
    this.#audio.pause();
  }

  toggle() {
    if (this.isPlaying) return this.pause();
    if ((this.#audio.ended && !this.#isBehind) || this.time >= this.span.end) this.seek(this.span.start);
    this.play();
  }

  /** @param {number} steps along `SPEEDS` */
  changeSpeed(steps) {
    this.#speed.selectedIndex = Math.max(0, Math.min(this.#speed.selectedIndex + steps, SPEEDS.length - 1));
    this.#audio.playbackRate = this.#audio.defaultPlaybackRate = SPEEDS[this.#speed.selectedIndex];
  }

  #load() {
    const parts = [...document.querySelectorAll("script.audio")].map((part) => {
      part.remove();
      const text = part.textContent;
      return Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
    });
    if (!parts.length) return;
    this.#audio.src = URL.createObjectURL(new Blob(parts, { type: "audio/mpeg" }));
    document.body.append(this.#audio);
  }

  /** @param {number} time @param {boolean} jumped */
  #show(time, jumped) {
    this.time = time;
    if (byId("clock").textContent !== clock(time)) byId("clock").textContent = clock(time);
    this.onmove(time, jumped);
  }

  // One seek at a time: Chromium can stall for good when seeks overlap.
  #catchUp() {
    const audio = this.#audio;
    if (!this.#isBehind || audio.readyState < audio.HAVE_CURRENT_DATA || audio.seeking) return;
    this.#isBehind = false;
    audio.currentTime = this.time - this.audioStart;
  }

  #everyFrame() {
    cancelAnimationFrame(this.#frame);
    this.#follow();
    if (this.isPlaying) this.#frame = requestAnimationFrame(() => this.#everyFrame());
  }

  #follow() {
    if (!this.isPlaying || this.#isBehind) return;
    const time = this.audioStart + this.#audio.currentTime;
    if (time >= this.stopAt) {
      this.pause();
      this.#isBehind = true; // it has run on a little
    }
    this.#show(Math.min(time, this.stopAt), false);
    this.#catchUp();
  }
}
