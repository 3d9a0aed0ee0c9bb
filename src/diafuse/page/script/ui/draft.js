// Keeping every step in the browser's database, so that work outlives a reload or a crash.
//
// Record [id, n] holds step n as a patch on the step before. Record [id, 0] says which step is the present.

import { diff, patched } from "../result/patches.js";

/** @import { Editor, Step } from "./editor.js" */
/** @typedef {{ at: number, stamp: number, typing?: Edit[] }} Head */

export class Draft {
  /** Called whenever `status` may have changed. */
  onchange = () => {};
  /** Called before another tab's steps take the place of this one's. */
  onnews = () => {};
  /** @type {IDBDatabase | undefined} */
  #database;
  /** @type {Step[]} */
  #stored = [];
  #stamp = 0; // of the head as this tab last saw it
  #writes = 0; // that have yet to reach the disk
  #failed = false;

  /** @param {string} id names the result that the page was made from @param {Editor} editor */
  constructor(id, editor) {
    this.id = id;
    this.editor = editor;
  }

  get status() {
    if (this.#failed) return "failed";
    return this.#writes ? "writing" : "stored";
  }

  /** Take up what an earlier visit or another tab left. Returns whether there was anything new. */
  async load() {
    try {
      const database = this.#database ?? (await openDatabase());
      this.#database = database;
      const request = database.transaction("steps").objectStore("steps").getAll(this.#from(0));
      /** @type {[Head?, ...(Omit<Step, "state"> & { patch: import("../result/patches.js").Patch })[]]} */
      const [head, ...records] = await outcome(request);
      if ((head?.stamp ?? 0) === this.#stamp || this.status !== "stored") return false;
      const steps = this.editor.steps.slice(0, 1);
      for (const { patch, ...step } of records) {
        steps.push({ ...step, state: patched(steps[steps.length - 1].state, patch) });
      }
      this.onnews();
      [this.#stored, this.#stamp] = [this.#writes ? [] : steps, head?.stamp ?? 0];
      this.editor.goTo(head?.at ?? 0, steps);
      if (head?.typing?.length) this.editor.apply("Typed over words", head.typing);
      return true;
    } catch {
      this.#failed = true; // storage is turned off, as in some private windows
      return false;
    }
  }

  /** Store the steps that are new. @param {Edit[]} typing what is half typed, to be applied after a crash */
  save(typing = []) {
    const { steps, at } = this.editor;
    const first = Math.max(
      [...steps, null].findIndex((step, n) => step !== this.#stored[n]),
      1,
    );
    try {
      const transaction = this.#database?.transaction("steps", "readwrite", { durability: "strict" });
      if (!transaction) return;
      const store = transaction.objectStore("steps");
      const isBlank = steps.length === 1 && !typing.length;
      this.#stamp = isBlank ? 0 : Math.random();
      store.delete(this.#from(isBlank ? 0 : first));
      if (!isBlank) store.put({ at, stamp: this.#stamp, typing }, [this.id, 0]);
      steps.slice(first).forEach(({ state, ...step }, n) => {
        store.put({ ...step, patch: diff(steps[first + n - 1].state, state) }, [this.id, first + n]);
      });
      transaction.oncomplete = transaction.onabort = ({ type }) => {
        this.#writes--;
        if (type === "abort") this.#stored = [];
        this.#failed = type === "abort" || (this.#failed && first > 1);
        this.onchange();
      };
      transaction.commit();
      this.#stored = steps;
      this.#writes++;
    } catch {
      this.#failed = true;
    }
  }

  /** The keys of this result's records from `n` on. @param {number} n */
  #from(n) {
    return IDBKeyRange.bound([this.id, n], [this.id, Infinity]);
  }
}

function openDatabase() {
  const request = indexedDB.open("diafuse");
  request.onupgradeneeded = () => request.result.createObjectStore("steps");
  return outcome(request);
}

/** @param {IDBRequest} request */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
