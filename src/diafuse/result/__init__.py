"""What a run found, and what it did to find it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from diafuse.errors import InputError, needs_extra
from diafuse.files import AnyPath
from diafuse.result.turns import Turn, exclusive, merged, talk_time

if TYPE_CHECKING:
    from pyannote.core import Annotation

# What a page plays: the result's own sources (True), nothing (False), or the given files.
type PageAudio = bool | AnyPath | Sequence[AnyPath]


@dataclass(frozen=True)
class Source:
    """One input file or array, and where it lies on the result's clock."""

    path: str | None  # None for an array or standard input
    offset: float  # seconds on the result's clock at which it starts
    duration: float  # seconds
    drift_ppm: float = 0.0  # how much faster its clock runs than the result's
    # Set in a result that was read from a file, whose `path` is followed only to a file with this checksum.
    checksum: str | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Channel:
    """One microphone."""

    source: int  # index into `Result.sources`
    index: int  # from 0 within that source, counting through all its audio streams
    dropped: str | None = None  # why it was not used, such as "silent"


@dataclass(frozen=True)
class Result:
    """Who spoke when in one meeting. Turns are sorted by start, and may overlap."""

    turns: tuple[Turn, ...]
    name: str = "meeting"
    start: float = 0.0  # seconds; the span that was diarized
    end: float = 0.0
    sources: tuple[Source, ...] = ()
    channels: tuple[Channel, ...] = ()
    method: str | None = None
    weighting: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)  # by stream; they add up to 1
    weight_history: tuple[Mapping[str, float], ...] = ()
    voice_model: str | None = None  # fingerprint of the model that made the embeddings
    embeddings: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by speaker; unit length
    notes: tuple[str, ...] = ()  # warnings, a line each
    transcript: dict[str, Any] | None = field(default=None, repr=False)  # WhisperX's layout, with speakers

    @property
    def speakers(self) -> tuple[str, ...]:
        """The speakers in order of first appearance."""
        return tuple(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def talk_time(self) -> dict[str, float]:
        """Seconds of speech by speaker, in order of first appearance."""
        return talk_time(self.turns)

    def exclusive(self) -> Result:
        """This result with one speaker at a time. A short reply inside a long turn disappears."""
        turns = tuple(exclusive(self.turns))
        heard = {turn.speaker for turn in turns}
        embeddings = {speaker: vector for speaker, vector in self.embeddings.items() if speaker in heard}
        return replace(self, turns=turns, embeddings=embeddings)

    def rename(self, names: Mapping[str, str]) -> Result:
        """This result under other names, as in `{"SPEAKER_00": "Ann Lee"}`.

        Speakers who end up with one name become one: their turns are joined, and their embeddings
        averaged by talk time.
        """
        from diafuse.transcript.document import renamed, speakers

        seconds = self.talk_time
        for old, new in names.items():
            if old not in self.speakers and not (self.transcript and old in speakers(self.transcript)):
                known = ", ".join(map(repr, self.speakers)) or "none"
                raise InputError(f"{self.name}: no speaker is called {old!r}; the speakers are {known}")
            if not isinstance(new, str) or not new.strip():
                raise InputError(f"{self.name}: the new name for {old!r} must be some text, not {new!r}")

        voices: dict[str, list[tuple[float, tuple[float, ...]]]] = {}
        for old, vector in self.embeddings.items():
            voices.setdefault(names.get(old, old), []).append((seconds.get(old, 0.0), vector))
        return replace(
            self,
            turns=tuple(merged(Turn(t.start, t.end, names.get(t.speaker, t.speaker)) for t in self.turns)),
            embeddings={name: _mean_direction(weighted) for name, weighted in voices.items()},
            transcript=self.transcript and renamed(self.transcript, names),
        )

    def with_transcript(self, transcript: AnyPath | Mapping[str, Any] | Iterable[Any]) -> Result:
        """This result with a transcript in which every word has a speaker.

        `transcript` is a file (the JSON of Whisper, faster-whisper, WhisperX or whisper.cpp, SRT or WebVTT),
        or what one of those libraries returned, which is left unchanged. To check a file before diarizing,
        read it with `diafuse.transcript.reading.read_transcript` and pass what that returns.
        """
        from diafuse.transcript.attribution import attributed
        from diafuse.transcript.reading import read_transcript

        return attributed(self, read_transcript(transcript))

    def save(self, path: AnyPath, *, format: str | None = None, audio: PageAudio = True) -> None:
        """Write this result in the format that the extension names, such as `.rttm`, `.vtt` or `.html`.

        A page (`.html`) contains the recording unless `audio` is False; `audio` may also name its files.
        """
        from diafuse import formats

        formats.save(self, path, format=format, audio=audio)

    def to_annotation(self) -> Annotation:
        """The turns as a `pyannote.core.Annotation`."""
        with needs_extra("pyannote"):
            from pyannote.core import Annotation, Segment

        records = ((Segment(t.start, t.end), track, t.speaker) for track, t in enumerate(self.turns))
        return Annotation.from_records(records, uri=self.name)


def _mean_direction(weighted: Sequence[tuple[float, tuple[float, ...]]]) -> tuple[float, ...]:
    """The unit vector along a weighted sum of unit vectors."""
    first = weighted[0][1]
    total = [sum(weight * vector[i] for weight, vector in weighted) for i in range(len(first))]
    length = math.hypot(*total)
    return tuple(value / length for value in total) if length and len(weighted) > 1 else first
