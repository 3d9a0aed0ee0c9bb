// A ZIP archive without compression (PKWARE's APPNOTE, section 4.3), which is all that DOCX needs.

import { crc32 } from "./crc.js";

const UTF8_NAMES = 0x800;
const FIRST_DAY = 0x21; // 1 January 1980

const short = (/** @type {number} */ value) => [value & 0xff, (value >>> 8) & 0xff];
const long = (/** @type {number} */ value) => [...short(value), ...short(value >>> 16)];

/** @param {Record<string, string>} files the text of each path */
export function zip(files) {
  const encoder = new TextEncoder();
  const [parts, directory] = [/** @type {BlobPart[]} */ ([]), /** @type {number[]} */ ([])];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, bytes] = [encoder.encode(path), encoder.encode(text)];
    const entry = [
      [20, UTF8_NAMES, 0, 0, FIRST_DAY].flatMap(short), // version, flags, method, time, date
      [crc32(bytes), bytes.length, bytes.length].flatMap(long),
      [name.length, 0].flatMap(short),
    ].flat();
    const header = Uint8Array.of(...long(0x04034b50), ...entry, ...name);
    directory.push(
      ...long(0x02014b50),
      ...short(20),
      ...entry,
      ...Array(10).fill(0),
      ...long(offset),
      ...name,
    );
    parts.push(header, bytes);
    offset += header.length + bytes.length;
  }
  const count = Object.keys(files).length;
  const end = [long(0x06054b50), [0, 0, count, count].flatMap(short), long(directory.length), long(offset)];
  return new Blob([...parts, Uint8Array.from([directory, ...end, short(0)].flat())]);
}
