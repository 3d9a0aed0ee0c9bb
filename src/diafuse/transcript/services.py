"""The layouts of the large cloud recognisers, each to WhisperX's. Of several guesses, the first is read."""

import re
from collections.abc import Iterator
from typing import Any

from diafuse.transcript.segments import Record, in_place_of, sentences, word

_ISO_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
TICKS = 1e7  # Azure's, in a second


def deepgram(document: Record) -> Record:
    """`results.channels` each list their words, in seconds."""
    segments: list[Record] = []
    for channel in document["results"]["channels"]:
        for best in channel["alternatives"][:1]:
            segments += sentences(
                [
                    word(w.get("punctuated_word") or w["word"], w["start"], w["end"], w.get("confidence"))
                    for w in best["words"]
                ]
            )
    return in_place_of(document, ["results"], segments)


def assemblyai(document: Record) -> Record:
    """`words` in milliseconds, or the same within `utterances`, `sentences` or `paragraphs`."""
    parts = document.get("utterances") or document.get("sentences") or document.get("paragraphs") or []
    channels: dict[str | None, list[Record]] = {}
    for w in document.get("words") or [w for part in parts for w in part["words"]]:
        record = word(w["text"], w["start"] / 1000, w["end"] / 1000, w.get("confidence"))
        channels.setdefault(w.get("channel"), []).append(record)
    segments = (segment for words in channels.values() for segment in sentences(words))
    return in_place_of(document, ["words", "utterances", "sentences", "paragraphs"], segments)


def amazon(document: Record) -> Record:
    """`results.items`, or each channel's, are words with seconds as text, and punctuation with no times."""
    results = document["results"]
    segments: list[Record] = []
    for channel in (results.get("channel_labels") or {}).get("channels") or [results]:
        words: list[Record] = []
        opening = ""
        for item in channel["items"]:
            best = item["alternatives"][0]
            text = best["content"]
            if item["type"] != "punctuation":
                words.append(
                    word(opening + text, item["start_time"], item["end_time"], best.get("confidence"))
                )
                opening = ""
            elif words and text not in "\u00bf\u00a1":
                words[-1]["word"] += text
            else:
                opening += text
        segments += sentences(words)
    return in_place_of(document, ["results"], segments)


def google(document: Record) -> Record:
    """`results` whose words have `startTime` and `endTime` in version 1, and `…Offset` in version 2."""
    found = _google_results(_camel_case(document))
    results = [result for result in found if result.get("alternatives")]
    bests = [result["alternatives"][0] for result in results]
    listed = [list(map(_google_word, best.get("words", []))) for best in bests]
    # With its own diarization, version 1 adds a last result that repeats every word.
    if len(bests) > 1 and listed[-1] and not bests[-1].get("transcript", "").strip():
        keep = slice(-1) if any(listed[:-1]) else slice(-1, None)
    elif len(bests) > 1 and listed[0] and _repeats(listed[-1], [w for words in listed[:-1] for w in words]):
        keep = slice(-1)
    else:
        keep = slice(None)

    segments: list[Record] = []
    reached: dict[int, float] = {}  # by channel: where its last result ended
    for result, best, words in list(zip(results, bests, listed, strict=True))[keep]:
        channel, text = result.get("channelTag", 0), best.get("transcript", "").strip()
        end = _google_time(result, "resultEnd")
        if words and all("start" in each for each in words):
            segments += sentences(words, text)
        elif text and end is None:
            raise ValueError("it has no times; ask for word time offsets")
        elif text:
            segments.append({"start": reached.get(channel, 0.0), "end": end, "text": text})
        reached[channel] = end or (segments[-1]["end"] if segments else 0.0)
    if any(found) and not segments and all(_google_time(each, "resultEnd") is None for each in found):
        raise KeyError("transcript")  # another maker's `results`, with neither Google's words nor its times
    return in_place_of(document, ["results", "response"], segments)


def _repeats(last: list[Record], earlier: list[Record]) -> bool:
    return [w.get("start") for w in last] == [w.get("start") for w in earlier] and "start" in last[0]


def _google_results(document: Record) -> list[Record]:
    """Through the wrappers of a long operation, and of version 2's batches, which list results by file."""
    results = document.get("response", document).get("results", [])
    if isinstance(results, list):
        return results
    if len(results) != 1:
        raise ValueError(f"it holds the results of {len(results)} recordings; expected one")
    [file] = results.values()
    return _google_results((file.get("inlineResult") or file)["transcript"])


def _google_word(w: Record) -> Record:
    text = w["word"].partition("|")[0]  # Japanese words come with their reading
    start, end = _google_time(w, "start"), _google_time(w, "end")
    return word(text, start or 0.0, end, w.get("confidence") or None)  # a zero is left out


def _google_time(record: Record, name: str) -> float | None:
    """A protobuf duration, as "1.5s" or as seconds and nanos."""
    value = record.get(f"{name}Time", record.get(f"{name}Offset"))
    if isinstance(value, dict):
        return int(value.get("seconds", 0)) + value.get("nanos", 0) / 1e9
    return None if value is None else float(str(value).removesuffix("s"))


def _camel_case(value: Any) -> Any:
    """The REST API's spelling of the keys that Google's Python client spells with underscores."""
    if isinstance(value, dict):
        return {
            re.sub(r"_(.)", lambda m: m[1].upper(), key): _camel_case(item) for key, item in value.items()
        }
    return list(map(_camel_case, value)) if isinstance(value, list) else value


def azure_batch(document: Record) -> Record:
    """`recognizedPhrases` with their `nBest`, whose words are as displayed or as spoken."""

    def segments() -> Iterator[Record]:
        for phrase in document["recognizedPhrases"]:
            for best in (phrase.get("nBest") or [])[:1]:
                yield _azure_segment(phrase, best["display"], best.get("displayWords") or best.get("words"))

    return in_place_of(document, ["recognizedPhrases", "combinedRecognizedPhrases"], segments())


def azure_fast(document: Record) -> Record:
    """`phrases` with their words."""
    segments = (_azure_segment(phrase, phrase["text"], phrase.get("words")) for phrase in document["phrases"])
    return in_place_of(document, ["phrases", "combinedPhrases"], segments)


def _azure_segment(phrase: Record, text: str, words: list[Record] | None) -> Record:
    start, end = _azure_span(phrase)
    listed = [
        word(w.get("displayText") or w.get("text") or w["word"], *_azure_span(w), w.get("confidence"))
        for w in words or []
    ]
    return {"start": start, "end": end, "text": text, "words": listed}


def _azure_span(record: Record) -> tuple[float, float]:
    """From an offset and a duration in ticks, in milliseconds or as in "PT1M2.5S"."""

    def seconds(name: str) -> float:
        if f"{name}InTicks" in record:
            return float(record[f"{name}InTicks"]) / TICKS
        value = record.get(f"{name}Milliseconds")
        if found := _ISO_DURATION.fullmatch(str(value := record[name] if value is None else value)):
            return 3600 * int(found[1] or 0) + 60 * int(found[2] or 0) + float(found[3] or 0)
        return float(value) / 1000

    return seconds("offset"), round(seconds("offset") + seconds("duration"), 7)
