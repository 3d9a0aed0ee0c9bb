"""Making a saved result agree with itself after someone has edited its JSON by hand.

The JSON says who spoke in three places (turns, segments, words) and what was said in two (segments, words).
A checksum of each shows which of them was edited, and the others follow it.
"""

import math
import zlib
from collections.abc import Mapping
from copy import replace

from diafuse.result import Result
from diafuse.result.document import Document, main_speaker, records, with_segments, with_words
from diafuse.result.text import bare, join_words, split_words
from diafuse.result.turns import Lanes
from diafuse.result.words import Record


def checksums(result: Result) -> dict[str, int]:
    """The CRC-32 of each part that people edit. The page computes the same."""
    document = result.transcript or {"segments": []}
    words = list(records(document))
    parts = {
        "turns": (
            f"{math.floor(t.start * 1000 + 0.5)} {math.floor(t.end * 1000 + 0.5)} {t.speaker}"
            for t in result.turns
        ),
        "segments": (segment["speaker"] for segment in document["segments"]),
        "speakers": [word["speaker"] for word in words],
        "texts": (segment["text"] for segment in document["segments"]),
        "words": [word["word"] for word in words],
    }
    return {name: zlib.crc32("\n".join(lines).encode(errors="replace")) for name, lines in parts.items()}


def reconciled(result: Result, saved: Mapping[str, int]) -> Result:
    """The result with what was edited since `saved` carried into the rest. In doubt, turns and texts win."""
    edited = {name for name, value in checksums(result).items() if saved.get(name) != value}
    if (document := result.transcript) is None or not edited:
        return result
    if saved and edited & {"texts", "words"}:
        result = replace(result, transcript=_with_one_text(document, edited)).explicit()
    elif any(not segment["words"] and segment["text"].strip() for segment in document["segments"]):
        result = replace(result, transcript=_with_one_text(document, set()))
    return _with_one_speaker(result, edited) if edited & {"turns", "segments", "speakers"} else result


def _with_one_text(document: Document, edited: set[str]) -> Document:
    """Make each segment's text and words say the same."""
    segments = []
    for segment in document["segments"]:
        text, words = segment["text"], [word["word"].strip() for word in segment["words"]]
        if not words:
            listed = [{"word": word.strip(), "speaker": segment["speaker"]} for word in split_words(text)]
            segment = segment | {"words": listed}
        elif "texts" in edited:
            if not text.strip():
                continue
        elif "words" in edited and (bare("".join(words)) != bare(text) or any(w not in text for w in words)):
            segment = segment | {"text": join_words(words)}
        segments.append(segment)
    return with_segments(document | {"segments": []}, segments)  # which makes the top level's text anew


def _with_one_speaker(result: Result, edited: set[str]) -> Result:
    """Make turns, segments and words name the same speakers."""
    from diafuse.transcript.attribution import REACH, UNKNOWN, speakers_of  # needs NumPy

    assert result.transcript is not None
    segments, words, lanes = result.transcript["segments"], result.words, Lanes(result.turns)
    odd = {i for i, s in enumerate(segments) if s["words"] and s["speaker"] != main_speaker(s["words"])}

    def was_relabelled(segment: Record, time: float) -> bool:
        """Whether it is the segment's own label that was edited, and not its words' labels."""
        return "segments" in edited and (
            "speakers" not in edited or lanes.distance(segment["speaker"], time) > 0
        )

    agreed = list(words)  # under the speakers that the turns give them
    wishes: dict[str, list[int]] = {}  # words whose turns are to follow them, by speaker
    for index, (word, by_turns) in enumerate(zip(words, speakers_of(words, result.turns), strict=True)):
        segment = segments[word.segment]
        own, other = (lanes.distance(speaker, word.middle) for speaker in (word.speaker, by_turns))
        has_left = own == math.inf and word.speaker != UNKNOWN
        if other < own and (other <= REACH or has_left) and not (word.speaker == UNKNOWN and other):
            agreed[index] = replace(word, speaker=by_turns)
            if "speakers" in edited and ("turns" not in edited or word.segment in odd):
                wishes.setdefault(word.speaker, []).append(index)
        elif (
            word.segment in odd
            and word.speaker == main_speaker(segment["words"])
            and was_relabelled(segment, (segment["start"] + segment["end"]) / 2)
        ):
            wishes.setdefault(segment["speaker"], []).append(index)

    if agreed != list(words) or (odd and "speakers" in edited):
        result = replace(result, transcript=with_words(result.transcript, words, agreed))
    for speaker, indices in wishes.items():
        result = result.assign_words(indices, speaker)
    return result
