"""From a result and its recording to the same result with words."""

import os
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from io import BytesIO
from itertools import batched
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from diafuse.dsp.units import Floats
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.recognition import Recogniser, TimedWord
from diafuse.recognition.clips import join, pack, unpack
from diafuse.recognition.residue import Found, without_residue
from diafuse.recognition.signals import Signals, Span, separated
from diafuse.recognition.stretches import Stretch, find_passages, find_stretches, skipped
from diafuse.recognition.words import fit_turns, segments_of
from diafuse.result import Result
from diafuse.result.turns import Turn, thousandths
from diafuse.result.words import Word
from diafuse.runtime import Runtime

if TYPE_CHECKING:
    from diafuse.audio.recording import Recording

DEFAULT_MODEL = "small"
BATCH = 4  # clips that are decoded together; more take memory and save little
PASSES = ("transcribing", "transcribing what was skipped")


def prepare(
    model: AnyPath | Recogniser | None, language: str | None, hints: Sequence[str], runtime: Runtime
) -> Transcriber:
    """Load a recogniser and check the choices, so that a bad one fails before the slow work."""
    hints = (hints,) if isinstance(hints, str) else tuple(hints)
    if not all(isinstance(hint, str) for hint in hints):
        raise InputError(f"hints must be text, not {hints!r}")
    hints = tuple(filter(None, map(str.strip, hints)))
    if isinstance(model, Recogniser):
        return Transcriber(model, language, hints, runtime)
    if not isinstance(model, str | os.PathLike | None):
        raise InputError(f"asr_model must be a name, a folder or a Recogniser, not {type(model).__name__}")
    from diafuse.recognition.loading import load_whisper

    whisper = load_whisper(model or DEFAULT_MODEL, runtime)
    whisper.check(language, hints)
    return Transcriber(whisper, language, hints, runtime)


@dataclass(frozen=True)
class Transcriber:
    """A loaded recogniser and the user's choices."""

    recogniser: Recogniser
    language: str | None
    hints: tuple[str, ...]
    runtime: Runtime

    def __call__(self, result: Result, recording: Recording) -> Result:
        """The result with its words, and with turns that hold them whole."""
        turns = tuple(_shifted(turn, -recording.start) for turn in result.turns)
        with TemporaryFile() as file:
            signals = separated(Result(turns), recording, file, self.runtime)
            stretches = (find_stretches if recording.channel_count > 1 else find_passages)(signals)
            return self._transcribe(result, signals, stretches, recording.start)

    def turn(self, turn: Turn, samples: Floats) -> Result:
        """One turn with its words, from its speaker's signal at 16 kHz, which begins at the turn's start."""
        spans = [Span(0, len(samples), turn.speaker)] if len(samples) else []
        signals = Signals(spans, [turn.speaker], [samples[None]], BytesIO())
        return self._transcribe(Result((turn,)), signals, find_passages(signals), turn.start)

    def _transcribe(self, result: Result, signals: Signals, stretches: list[Stretch], start: float) -> Result:
        """The signals begin at `start` seconds on the result's clock."""
        found, language = self._recognise(signals, stretches)
        turns = [_shifted(turn, -start) for turn in result.turns]
        segments = [
            [_shifted(word, start) for word in segment]
            for stretch, words in without_residue(found, signals).items()
            for segment in segments_of(words, stretch, turns)
        ]
        turns, segments = fit_turns(result.turns, segments)
        return replace(result, turns=tuple(turns)).with_words(segments, language)

    def _recognise(self, signals: Signals, stretches: list[Stretch]) -> tuple[Found, str | None]:
        """Every stretch's words, and the language, which the first words decide for the whole meeting."""
        found: dict[Stretch, list[TimedWord]] = {}
        language, waiting = self.language, stretches
        for stage in PASSES:
            clips, waiting, done = pack(waiting), [], 0
            for batch in batched(clips, BATCH, strict=False):
                self.runtime.progress(stage, done / len(clips))
                sounds = [join([signals.read(s.spans, s.start, s.stop) for s in clip]) for clip in batch]
                hypotheses = self.recogniser.recognise(sounds, language, self.hints)
                for clip, hypothesis in zip(batch, hypotheses, strict=True):
                    language = language or (hypothesis.language if hypothesis.words else None)
                    for stretch, words in zip(clip, unpack(hypothesis.words, clip), strict=True):
                        found[stretch] = words
                        waiting += skipped(stretch, words) if words or len(clip) > 1 else []
                done += len(batch)
                self.runtime.progress(stage, done / len(clips))
        return found, language


def _shifted[T: (Turn, Word)](timed: T, seconds: float) -> T:
    return replace(timed, start=thousandths(timed.start + seconds), end=thousandths(timed.end + seconds))
