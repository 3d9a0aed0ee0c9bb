"""A whole corpus's turns for training recipes: lhotse's supervisions, and a Kaldi data directory's tables."""

import gzip
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from diafuse.batch.meetings import MeetingFiles
from diafuse.files import atomic_write, is_own
from diafuse.formats import load
from diafuse.formats.rttm import token
from diafuse.result import Result
from diafuse.result.turns import distinct
from diafuse.transcript.utterances import by_turn

ANONYMOUS = re.compile(r"SPEAKER_\d+")  # a label that means another person in each meeting


@dataclass(frozen=True)
class Supervision:
    """One turn, with ids that are unique in the corpus."""

    id: str
    meeting: MeetingFiles
    start: float
    end: float
    speaker: str
    text: str


def supervisions(results: Mapping[MeetingFiles, Result]) -> list[Supervision]:
    """The turns in the order of their ids.

    Kaldi needs that to be the speakers' order too. So an id is its speaker's and then "-", and a speaker's
    holds nothing that sorts before "-".
    """
    turns = [(meeting, turn) for meeting, result in results.items() for turn in by_turn(result)]
    people = [(m.name if ANONYMOUS.fullmatch(turn.speaker) else "", turn.speaker) for m, turn in turns]
    labels = (re.sub(r"[\x00-\-\s]+", "_", "_".join(filter(None, each))) for each in dict.fromkeys(people))
    speakers = dict(zip(dict.fromkeys(people), distinct(labels), strict=True))
    ids = distinct(
        f"{speakers[person]}-{token(meeting.name)}-{round(turn.start * 1000):08}-{round(turn.end * 1000):08}"
        for person, (meeting, turn) in zip(people, turns, strict=True)
    )
    found = (
        Supervision(id, meeting, turn.start, turn.end, speakers[person], turn.text)
        for id, person, (meeting, turn) in zip(ids, people, turns, strict=True)
    )
    return sorted(found, key=lambda each: each.id)


def _lhotse(turns: Sequence[Supervision]) -> Iterator[tuple[str, bytes]]:
    records = (
        {
            "id": turn.id,
            "recording_id": turn.meeting.name,
            "start": turn.start,
            "duration": round(turn.end - turn.start, 3),
            "channel": ids[0] if len(ids := turn.meeting.channel_ids) == 1 else ids,
            "speaker": turn.speaker,
        }
        | ({"text": turn.text} if turn.text else {})
        for turn in sorted(turns, key=lambda turn: (turn.meeting.name, turn.start))
    )
    yield "supervisions.jsonl.gz", gzip.compress(_lines(map(json.dumps, records)), 6, mtime=0)


def _kaldi(turns: Sequence[Supervision]) -> Iterator[tuple[str, bytes]]:
    yield "segments", _lines(f"{t.id} {token(t.meeting.name)} {t.start:.3f} {t.end:.3f}" for t in turns)
    yield "utt2spk", _lines(f"{turn.id} {turn.speaker}" for turn in turns)
    by_speaker: dict[str, list[str]] = {}
    for turn in turns:
        by_speaker.setdefault(turn.speaker, []).append(turn.id)
    yield "spk2utt", _lines(" ".join([speaker, *ids]) for speaker, ids in by_speaker.items())
    if any(turn.text for turn in turns):
        yield "text", _lines(f"{turn.id} {turn.text}" for turn in turns)


def _lines(lines: Iterator[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


# Each gives its files' names and contents.
CORPUS_FORMATS: dict[str, Callable[[Sequence[Supervision]], Iterator[tuple[str, bytes]]]] = {
    "lhotse": _lhotse,
    "kaldi": _kaldi,
}


def save_corpus(
    outputs: Mapping[MeetingFiles, Mapping[str, Path]], formats: Sequence[str], folder: Path, force: bool
) -> list[Path]:
    """Write the corpus's files from each meeting's JSON or RTTM, unless any must be kept: return those."""
    turns = supervisions({meeting: load(own.get("json") or own["rttm"]) for meeting, own in outputs.items()})
    files = {folder / name: data for format in formats for name, data in CORPUS_FORMATS[format](turns)}
    due = [path for path, data in files.items() if not path.is_file() or path.read_bytes() != data]
    kept = [path for path in due if path.exists() and not (force or is_own(path))]
    for path in () if kept else due:  # the tables must agree, so it is all or none
        with atomic_write(path) as draft:
            draft.write_bytes(files[path])
    return kept
