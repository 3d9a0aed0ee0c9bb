"""What a run found, and what it did to find it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from diafuse.errors import InputError, needs_extra
from diafuse.files import AnyPath
from diafuse.result import edits
from diafuse.result.document import document_of, with_words
from diafuse.result.turns import Turn, exclusive, talk_time
from diafuse.result.words import Word, words_of

if TYPE_CHECKING:
    from pyannote.core import Annotation

    from diafuse.audio.recording import Recording
    from diafuse.dsp.units import Bools

# What a page plays: the result's own sources (True), nothing (False), or the given files or recording.
type PageAudio = bool | AnyPath | Sequence[AnyPath] | Recording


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
    suggestions: Mapping[str, str] = field(default_factory=dict)  # by speaker: a name that may be theirs

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """The transcript's words in its order, each with a speaker and with times, known or estimated."""
        return tuple(word for word in words_of(self.transcript, self.turns) if word.text)

    @property
    def speakers(self) -> tuple[str, ...]:
        """The speakers in order of first appearance."""
        return tuple(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def talk_time(self) -> dict[str, float]:
        """Seconds of speech by speaker, in order of first appearance."""
        return talk_time(self.turns)

    def activity(self, step: float = 0.01) -> Bools:
        """(speakers, frames): who talks in the middle of each frame. Frame i starts at `i * step` seconds."""
        import numpy as np

        if not 0.001 <= step < math.inf:
            raise InputError(f"step must be a number of seconds from 0.001 up, not {step!r}")
        end = max([self.end, *(turn.end for turn in self.turns)])
        rows = {speaker: row for row, speaker in enumerate(self.speakers)}
        active = np.zeros((len(rows), math.ceil(round(end / step, 6))), bool)
        for turn in self.turns:
            first, stop = (math.ceil(round(time / step - 0.5, 6)) for time in (turn.start, turn.end))
            active[rows[turn.speaker], max(first, 0) : stop] = True
        return active

    def exclusive(self) -> Result:
        """This result with one speaker at a time. A short reply inside a long turn disappears."""
        return edits.with_turns(self, exclusive(self.turns))

    # Each edit returns a new result, in which turns and words still agree.
    apply = edits.apply
    rename = edits.rename
    merge = edits.merge
    assign = edits.assign
    assign_words = edits.assign_words
    split = edits.split
    join = edits.join
    move = edits.move
    add = edits.add
    delete = edits.delete
    retype = edits.retype

    def explicit(self) -> Result:
        """This result with every word's times and spelling written into `transcript`, as edits leave it."""
        return replace(
            self, transcript=self.transcript and with_words(self.transcript, self.words, self.words)
        )

    def with_words(self, segments: Iterable[Sequence[Word]], language: str | None = None) -> Result:
        """This result with a transcript of words that have speakers already. Segments may overlap in time."""
        return replace(self, transcript=document_of(segments, language))

    def with_transcript(self, transcript: AnyPath | Mapping[str, Any] | Iterable[Any]) -> Result:
        """This result with a transcript in which every word has a speaker.

        `transcript` is a file (a recogniser's JSON, SRT or WebVTT),
        or what a recogniser's library returned, which is left unchanged. To check a file before diarizing,
        read it with `diafuse.transcript.reading.read_transcript` and pass what that returns.
        """
        from diafuse.transcript.attribution import attributed
        from diafuse.transcript.reading import read_transcript

        return attributed(self, read_transcript(transcript))

    def save(
        self, path: AnyPath, *, format: str | None = None, audio: PageAudio = True, force: bool = False
    ) -> None:
        """Write this result in the format that the extension names, such as `.rttm`, `.vtt` or `.html`.

        A page (`.html`) contains the recording unless `audio` is False; `audio` may also name its files.
        A file that diafuse did not write is replaced only with `force`.
        """
        from diafuse import formats

        formats.save(self, path, format=format, audio=audio, force=force)

    def to_annotation(self) -> Annotation:
        """The turns as a `pyannote.core.Annotation`."""
        with needs_extra("pyannote"):
            from pyannote.core import Annotation, Segment

        records = ((Segment(t.start, t.end), track, t.speaker) for track, t in enumerate(self.turns))
        return Annotation.from_records(records, uri=self.name)
