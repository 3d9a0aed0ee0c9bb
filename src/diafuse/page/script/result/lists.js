// Searching and comparing lists.

/**
 * The index of the first item for which `isPast` holds, given that it holds for all later ones.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} isPast
 */
export function firstWhere(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Consecutive items with one key, in groups. @template T @param {T[]} items @param {(item: T) => unknown} key */
export function runsOf(items, key) {
  /** @type {T[][]} */
  const runs = [];
  items.forEach((item, i) => {
    if (!i || key(item) !== key(items[i - 1])) runs.push([]);
    runs[runs.length - 1].push(item);
  });
  return runs;
}

/** How many items two lists share at their start, and then at their end. @param {unknown[]} a @param {unknown[]} b */
export function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [first, last] = [0, 0];
  while (first < most && a[first] === b[first]) first++;
  while (first + last < most && a.at(-1 - last) === b.at(-1 - last)) last++;
  return [first, last];
}

/** The pairs of indices of a longest common subsequence. @param {string[]} a @param {string[]} b */
export function matches(a, b) {
  const [head, tail] = sharedEnds(a, b); // most of a text that is being typed over
  const [rows, columns] = [a.length - head - tail, b.length - head - tail];
  const isSame = (/** @type {number} */ i, /** @type {number} */ j) => a[head + i] === b[head + j];
  const lengths = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      lengths[i][j] = isSame(i, j)
        ? lengths[i + 1][j + 1] + 1
        : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = Array.from({ length: head }, (_, n) => [n, n]);
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (isSame(i, j)) pairs.push([head + i++, head + j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  for (let n = tail; n > 0; n--) pairs.push([a.length - n, b.length - n]);
  return pairs;
}
