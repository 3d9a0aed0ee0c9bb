"""The layouts of Whisper's ports and of Transformers, each to WhisperX's."""

from codecs import getincrementaldecoder
from collections.abc import Iterable

from diafuse.result.text import SECONDS_PER_WORD, split_words
from diafuse.transcript.segments import Record, in_place_of, sentences, word

LONGEST_WORD = 1.5  # seconds; chunks that are longer on average are phrases, even without a space in them
RESTART = 5.0  # seconds by which time must run backwards to show that the clock began again


def whisper_cpp(document: Record) -> Record:
    """`transcription` lists segments, with `offsets` in milliseconds and perhaps with `tokens`."""
    segments = document["transcription"]
    _mend_characters(segments)
    _mend_characters(token for segment in segments for token in segment.get("tokens", []))
    listed = [s | _offsets(s) | {"words": _joined_tokens(s.get("tokens", []))} for s in segments]
    return in_place_of(document, ["transcription"], listed)


def _mend_characters(records: Iterable[Record]) -> None:
    """A token may end within a character's bytes. Give the character to the one that completes it."""
    decoder = getincrementaldecoder("utf-8")("replace")
    for record in records:
        record["text"] = decoder.decode(record["text"].encode(errors="surrogateescape"))


def _offsets(record: Record) -> dict[str, float]:
    return {"start": float(record["offsets"]["from"]) / 1000, "end": float(record["offsets"]["to"]) / 1000}


def _joined_tokens(tokens: list[Record]) -> list[Record]:
    """Words from the tokens that `--output-json-full` lists; a token with a space begins a word."""
    words: list[Record] = []
    for token in tokens:
        text = token["text"]
        if not text or text.startswith(("[_", "<|")):  # the model's own marks, such as [_BEG_]
            continue
        times = _offsets(token) if "offsets" in token else {}
        times = times if times and 0 <= times["start"] <= times["end"] else {}
        if not words or len(split_words(words[-1]["word"] + text)) > 1 or text[0].isspace():
            words.append(word(text, times.get("start"), times.get("end"), token.get("p")))
        else:
            words[-1]["word"] += text
            if times and any(map(str.isalnum, text)):  # a full stop is timed into the pause after it
                words[-1]["end"] = times["end"]
    return words


def transformers(document: Record) -> Record:
    """`chunks` of a phrase or a word each, with a `timestamp` pair in seconds, where either may be null."""
    chunks = document["chunks"]
    starts = [chunk["timestamp"][0] for chunk in chunks]
    segments: list[Record] = []
    origin = latest = 0.0
    for chunk, following in zip(chunks, [*starts[1:], None], strict=False):
        start, end = chunk["timestamp"]
        if start is not None and origin + start < latest - RESTART:  # each 30 s window may count from 0
            origin = latest
        start = latest if start is None else origin + start
        if end is None and following is not None and origin + following > start:
            end = following
        end = start + SECONDS_PER_WORD * len(split_words(chunk["text"])) if end is None else origin + end
        latest = max(start, end)
        rest = {key: value for key, value in chunk.items() if key != "timestamp"}
        segments.append(rest | {"start": start, "end": latest})

    seconds = sum(segment["end"] - segment["start"] for segment in segments)
    if all(len(s["text"].split()) <= 1 for s in segments) and seconds <= LONGEST_WORD * len(segments):
        words = [word(s["text"], s["start"], s["end"]) for s in segments]
        return in_place_of(document, ["chunks"], sentences(words, document.get("text")))
    return in_place_of(document, ["chunks"], segments)


def word_list(document: Record) -> Record:
    """`words` with times in seconds and no segments, as OpenAI's API gives when asked for words alone."""
    listed = (w | {"word": w.get("word") or w.get("text") or ""} for w in document["words"])
    words = [each for each in listed if each["word"].strip()]
    return in_place_of(document, ["words"], sentences(words, document.get("text")))
