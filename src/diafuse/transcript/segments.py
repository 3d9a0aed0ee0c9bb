"""What the recognisers' readers share: making records of words, and segments of a long run of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from diafuse.result.text import join_words
from diafuse.result.words import has_times, spellings

type Record = dict[str, Any]

SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")
LONG_PAUSE = 1.0  # seconds between words that end a segment
LONGEST_SEGMENT = 30  # words; about two lines more than a subtitle should have


def word(text: str, start: float | None, end: float | None, confidence: float | str | None = None) -> Record:
    """A word's record, without what is not known."""
    record: Record = {"word": text}
    if start is not None and end is not None:
        record |= {"start": float(start), "end": float(end)}
    return record if confidence is None else record | {"score": float(confidence)}


def sentences(words: list[Record], text: str | None = None) -> Iterator[Record]:
    """Timed words, cut into segments at full stops and pauses. `text` has their spacing and punctuation."""
    if not all(map(has_times, words)):
        raise ValueError("a word has no times")
    texts = spellings({"text": text or join_words(word["word"].strip() for word in words), "words": words})
    cuts = [0]
    for index, (last, following) in enumerate(pairwise(words), 1):
        paused = following["start"] - last["end"] > LONG_PAUSE
        if paused or SENTENCE_END.search(texts[index - 1][-8:]) or index - cuts[-1] >= LONGEST_SEGMENT:
            cuts.append(index)
    for first, stop in pairwise([*cuts, len(words)]) if words else ():
        own = words[first:stop]
        start, end = min(word["start"] for word in own), max(word["end"] for word in own)
        yield {"start": start, "end": end, "text": "".join(texts[first:stop]).strip(), "words": own}


def in_place_of(document: Record, keys: Iterable[str], segments: Iterable[Record]) -> Record:
    """The document with segments, in order of start, in place of the `keys` that held its words."""
    rest = {key: value for key, value in document.items() if key not in keys}
    return rest | {"segments": sorted(segments, key=lambda segment: segment["start"])}
