// The result's JSON, as far as the page reads it, and the page's own values. Times are seconds.

interface Span {
  start: number;
  end: number;
}

interface Turn extends Span {
  speaker: string;
  confidence?: number;
}

interface WordRecord extends Span {
  word: string;
  speaker: string;
  estimated?: boolean;
}

interface Segment extends Span {
  text: string;
  speaker: string;
  words: WordRecord[];
  tokens?: unknown;
}

interface Transcript {
  segments: Segment[];
  text?: unknown;
  words?: unknown;
  word_segments?: unknown;
}

interface Result extends Span {
  name: string;
  turns: Turn[];
  transcript: Transcript | null;
  embeddings: Record<string, number[]>;
  suggestions?: Record<string, string>;
  sources: { path: string | null; checksum: string }[];
  checksums?: Record<string, number>;
}

/** A word in the flat list of a transcript's words. `text` has the space after it. */
interface Word extends Span {
  text: string;
  speaker: string;
  segment: Segment;
  record: WordRecord;
}

/** One call of a `Result` method: its name, and its arguments. */
interface Edit extends Partial<Span> {
  op: string;
  turn?: number;
  word?: number;
  words?: number[];
  time?: number;
  text?: string;
  speaker?: string;
  into?: string;
  names?: Record<string, string>;
}

/** A turn with the words that it owns, or words whose speaker has no turn. */
interface Row extends Turn {
  /** Its index in the result's turns, or -1. */
  turn: number;
  words: Word[];
  /** Of each word, among all the words. */
  indices: number[];
  text: string;
}

/** What undo goes back to. A speaker's lane sets their colour and number key; a merge leaves one null. */
interface State {
  result: Result;
  lanes: (string | null)[];
}
