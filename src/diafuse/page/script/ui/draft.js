// Keeping every step in the browser's database, so that work outlives a reload or a crash.
//
// Record [id, n] holds step n as a patch on the step before. Record [id, 0] says which step is the present.

import { diff, patched } from "../result/patches.js";
import { Cipher } from "./cipher.js";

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
  #cipher;
  #queue = Promise.resolve(); // keeps the writes in order while they are encrypted

  /**
   * @param {string} id names the result that the page was made from
   * @param {string} key
   * @param {Editor} editor
   */
  constructor(id, key, editor) {
    this.id = id;
    this.#cipher = new Cipher(key);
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
      if (this.status !== "stored") return false;
      const stamp = this.#stamp;
      const request = database.transaction("steps").objectStore("steps").getAll(this.#from(0));
      const [first, ...rest] = await outcome(request);
      /** @type {Head | undefined} */
      const head = first && (await this.#cipher.decrypt(first));
      if ((head?.stamp ?? 0) === stamp) return false;
      /** @type {(Omit<Step, "state"> & { patch: import("../result/patches.js").Patch })[]} */
      const records = await Promise.all(rest.map(this.#cipher.decrypt, this.#cipher));
      if (this.#stamp !== stamp || this.status !== "stored") return false; // this tab went on meanwhile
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
    const [database, { steps, at }] = [this.#database, this.editor];
    if (!database) return;
    const first = Math.max(
      [...steps, null].findIndex((step, n) => step !== this.#stored[n]),
      1,
    );
    const isBlank = steps.length === 1 && !typing.length;
    this.#stamp = isBlank ? 0 : Math.random();
    const patches = steps
      .slice(first)
      .map(({ state, ...step }, n) => ({ ...step, patch: diff(steps[first + n - 1].state, state) }));
    const records = isBlank ? [] : [{ at, stamp: this.#stamp, typing }, ...patches];
    const finish = (/** @type {boolean} */ isWritten) => {
      this.#writes--;
      if (!isWritten) this.#stored = [];
      this.#failed = !isWritten || (this.#failed && first > 1);
      this.onchange();
    };
    const write = async () => {
      const encrypted = await Promise.all(records.map((record) => this.#cipher.encrypt(record)));
      const transaction = database.transaction("steps", "readwrite", { durability: "strict" });
      const store = transaction.objectStore("steps");
      store.delete(this.#from(isBlank ? 0 : first));
      for (const [n, record] of encrypted.entries()) store.put(record, [this.id, n && first + n - 1]);
      transaction.commit();
      transaction.oncomplete = transaction.onabort = ({ type }) => finish(type === "complete");
    };
    this.#stored = steps;
    this.#writes++;
    this.#queue = this.#queue.then(write).catch(() => finish(false));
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
