// Cutting text into words and joining it again, in scripts with and without spaces. See `diafuse.result.text`.

const HAN = String.raw`\u3040-\u30ff\u3400-\u9fff`;
const OPENING = String.raw`\u300c\u300e\uff08`;
const CLOSING = String.raw`\u3001-\u3003\u300d\u300f\uff01\uff09\uff0c\uff1a\uff1b\uff1f.,!?`;
const WORD = new RegExp(String.raw`([${OPENING}]*[${HAN}][${CLOSING}]*|[^\s${HAN}]+)(\s*)`, "g");
const UNSPACED_END = new RegExp(String.raw`[${HAN}\u3000-\u303f\uff00-\uffef]$`);
const UNUSUAL = /[^ -~]| {2}/; // most texts have nothing to replace, and testing is quicker
const BLANKS = /[\p{Cc}\p{White_Space}\ufffe\uffff]+/gu;

/** The words of a text, each with its punctuation and any space after it. @param {string} text */
export function splitWords(text) {
  return [...text.matchAll(WORD)].map(([, word, space]) => (space ? `${word} ` : word));
}

/** Stretches of text as one, with a space between them where the script has spaces. @param {string[]} texts */
export function joinTexts(texts) {
  const spaced = texts.filter(Boolean).map((text) => (UNSPACED_END.test(text.slice(-1)) ? text : `${text} `));
  return spaced.join("").trimEnd();
}

/** Text without line breaks, tabs or control characters. @param {string} text */
export function oneLine(text) {
  return (UNUSUAL.test(text) ? text.replace(BLANKS, " ") : text).trim();
}
