// The difference between two states, as a patch that is small enough to store after every edit.

import { sharedEnds } from "./lists.js";

/** @typedef {{ value: unknown } | { at: number, drop: number, items: unknown[] } | { keys: Entry[] }} Patch */
/** @typedef {[key: string, change: Patch | null]} Entry */

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * What turns `before` into `after`. Edits keep the objects that they do not change, so identity is enough.
 * @param {unknown} before
 * @param {unknown} after
 * @returns {Patch}
 */
export function diff(before, after) {
  if (Array.isArray(before) && Array.isArray(after)) {
    const [at, kept] = sharedEnds(before, after);
    return { at, drop: before.length - at - kept, items: after.slice(at, after.length - kept) };
  }
  if (!isRecord(before) || !isRecord(after)) return { value: after };
  const change = (/** @type {string} */ key) =>
    before[key] === after[key] ? null : diff(before[key], after[key]);
  return { keys: Object.keys(after).map((key) => [key, change(key)]) };
}

/** @template T @param {T} before @param {Patch} patch @returns {T} */
export function patched(before, patch) {
  if ("at" in patch) {
    const items = /** @type {unknown[]} */ (before);
    return /** @type {T} */ (
      items.slice(0, patch.at).concat(patch.items, items.slice(patch.at + patch.drop))
    );
  }
  if (!("keys" in patch)) return /** @type {T} */ (patch.value); // JSON leaves out an undefined one
  const record = /** @type {Record<string, unknown>} */ (before);
  const entries = patch.keys.map(([key, change]) => [
    key,
    change ? patched(record[key], change) : record[key],
  ]);
  return Object.fromEntries(entries);
}
