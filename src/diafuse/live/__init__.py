"""Diarization while people speak."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Self
from warnings import warn

import numpy as np
import soxr

from diafuse.api.diarization import diarized
from diafuse.api.labelling import Labelling, load_labeller
from diafuse.audio.decode.container import check_limits
from diafuse.audio.decode.resample import LOUDEST, Samples
from diafuse.audio.recording import Recording
from diafuse.dsp.units import RATE, Floats
from diafuse.errors import InputError, check_count
from diafuse.files import AnyPath
from diafuse.live.backlog import Backlog
from diafuse.live.captions import LIVE_MODEL, Captions
from diafuse.live.changes import Change, Ledger
from diafuse.live.labels import label_of, number_of, sure_names, under_labels
from diafuse.live.recorder import Recorder
from diafuse.methods.fused.online import Tracker
from diafuse.models.loading import load_models
from diafuse.options import Options
from diafuse.recognition import Recogniser
from diafuse.recognition.transcriber import prepare
from diafuse.result import Result
from diafuse.result.turns import Turn, in_order
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread

LATENCIES = 0.25, 5.0  # seconds; with what may be revised, the longest fills the segmenter's window
REVISED_SECONDS = 2.0  # beyond the latency, for which a decision may still change
NOW_SECONDS = 0.3  # a turn that reaches this near the end of the audio is going on


class Live:
    """Says who is speaking as the audio arrives. The changes depend on the audio alone.

    Args:
        sample_rate, channels: Those of the blocks to come.
        latency: Seconds by which each moment has been decided. There is a step every half of it.
        record: A new WAV file, to which the audio is written as it comes.
        offline: Have `close` diarize the whole again, which is more accurate. Unless it is recorded, the
            audio waits in a temporary file.
        transcribe: Give final turns their words. `asr_model` is by default "base" for those.
        voices, voice_model, language, asr_model, hints, threads, progress: As for `diarize`.
    """

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        *,
        latency: float = 1.0,
        record: AnyPath | None = None,
        offline: bool = False,
        voices: AnyPath | None = None,
        voice_model: AnyPath | None = None,
        transcribe: bool = False,
        language: str | None = None,
        asr_model: AnyPath | Recogniser | None = None,
        hints: Sequence[str] = (),
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> None:
        for name, count in dict(sample_rate=sample_rate, channels=channels, threads=threads).items():
            check_count(name, count)
        check_limits("the stream", channels, sample_rate, 0)
        if not (isinstance(latency, int | float) and LATENCIES[0] <= latency <= LATENCIES[1]):
            raise InputError("the latency must be from {:g} to {:g} s, not {!r}".format(*LATENCIES, latency))
        self._rate, self._channels, self._latency = int(sample_rate), int(channels), float(latency)
        self._step = int(latency / 2 * sample_rate)
        self._runtime, self._offline = Runtime(threads, progress), offline
        models = load_models(Options(voice_model=voice_model), self._runtime)
        self.notes, self._embedder, self._voice_model = models.notes, models.embedder, voice_model
        asked = Labelling(
            voices=voices, transcribe=transcribe, language=language, asr_model=asr_model, hints=hints
        )
        asked = asked if offline else Labelling(voices=voices)
        with one_blas_thread():
            label = load_labeller(asked, voice_model, self._runtime, models.embedder)
        self._transcriber = label.transcriber
        self._voices, self._names = label.namer.voices if label.namer else None, dict[str, str]()
        self._tracker, self._ledger = Tracker(channels, models), Ledger()
        self._captions = None
        if transcribe:
            self._captions = Captions(
                prepare(asr_model or LIVE_MODEL, language, hints, self._runtime), self._signal
            )
        self._backlog = Backlog(self._rate, channels)
        self._resampler = soxr.ResampleStream(sample_rate, RATE, channels) if sample_rate != RATE else None
        self._recorder = Recorder(record, self._rate, channels) if record or offline else None
        self._ended = False
        self._result: Result | None = None

    @property
    def seconds(self) -> float:
        """Of audio diarized so far."""
        return self._backlog.taken / self._rate

    @property
    def speaking(self) -> set[str]:
        """Who is talking at the end of the audio so far."""
        now = (turn.speaker for turn in self._ledger.open.values() if turn.end > self.seconds - NOW_SECONDS)
        return {self._names.get(label, label) for label in now}

    @property
    def talk_time(self) -> dict[str, float]:
        """Each speaker's seconds so far."""
        seconds: dict[str, float] = defaultdict(float)
        for label, own in self._ledger.talk_time.items():
            seconds[self._names.get(label, label)] += own
        return dict(seconds)

    def push(self, block: Samples) -> list[Change]:
        """Take (channels, samples) of int16, int32 or floats; return the turns that are new or changed."""
        self._receive(block)
        return [change for changes in self._steps() for change in changes]

    def follow(self, source: Iterable[Samples], warn: Callable[[str], None] = warn) -> Iterator[list[Change]]:
        """Yield each step's changes until a source of blocks ends or `stop` is called.

        The source is read and recorded on a thread of its own, so falling behind loses no audio. `warn` is
        told of that, from that thread.
        """
        for _ in self._backlog.fill(source, self._receive, warn):
            yield from self._steps()

    def stop(self) -> None:
        """Have `follow` end with the audio that has arrived. Safe in a signal handler or another thread."""
        self._backlog.stopping = True

    def flush(self) -> list[Change]:
        """End the stream, and return the changes that make every turn final."""
        if self._ended:
            return []
        self._ended = True
        return [change for changes in self._steps() for change in changes] + self._advance(last=True)

    def close(self) -> Result:
        """End the stream, and return its turns: the live ones, or with `offline` better ones."""
        if self._result is None:
            try:
                with self.finished(self._runtime.progress) as (self._result, _):
                    pass
            finally:
                self._release()
        return self._result

    @contextmanager
    def finished(self, progress: Progress) -> Iterator[tuple[Result, Recording | None]]:
        """What `close` returns, and any recording, which stays open for outputs that need it."""
        self.flush()
        live, recorder = self._live_result(), self._recorder
        if not (self._offline and recorder and recorder.samples):
            self._result = live
            yield live, None
            return
        with diarized(
            recorder.path or recorder.mapped(),
            replace(self._runtime, progress=progress),
            sample_rate=None if recorder.path else self._rate,
            voices=self._voices,
            voice_model=self._voice_model,
        ) as (result, recording):
            result = under_labels(result, live, self._names)
            self._result = self._transcriber(result, recording) if self._transcriber else result
            yield self._result, recording

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        if kind is None:
            self.close()
        self._release()

    def _release(self) -> None:
        self._ended, self._resampler = True, None  # soxr complains of a stream that lives until exit
        if self._captions:
            self._captions.close()
        if self._recorder:
            self._recorder.close()

    def _receive(self, given: Samples) -> None:
        if self._ended:
            raise InputError("the stream has ended, and takes no more audio")
        block = _checked(np.asarray(given), self._channels)
        if self._recorder:
            self._recorder.write(block)
        self._backlog.put(block)

    def _steps(self) -> Iterator[list[Change]]:
        while len(self._backlog) >= self._step:
            yield self._advance()

    def _advance(self, last: bool = False) -> list[Change]:
        since = self._horizon(self._backlog.taken)
        samples = self._backlog.take(min(len(self._backlog), self._step))
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples.T), last).T
        needed = min((turn.start for turn in self._ledger.open.values()), default=None)
        with one_blas_thread():
            found = self._tracker.step(samples, since, needed if self._captions else None)
            if self._voices and found:
                self._names = sure_names(self._centroids(), self._names, self._voices)
        turns = [Turn(turn.start, turn.end, label_of(turn.speaker)) for turn in found]
        until = np.inf if last else self._horizon(self._backlog.taken)
        changes = self._ledger.revise(turns, since, until, at := round(self.seconds, 3))
        return [
            replace(change, speaker=self._names[change.speaker], label=change.speaker)
            if change.speaker in self._names
            else change
            for change in (self._captions(changes, at, last) if self._captions else changes)
        ]

    def _signal(self, turn: Turn) -> Floats:
        return self._tracker.signal(number_of(turn.speaker), turn.start, turn.end)

    def _centroids(self) -> dict[str, Floats]:
        return {label_of(number): voice for number, voice in self._tracker.centroids().items()}

    def _horizon(self, taken: int) -> float:
        """The time before which the next step changes nothing."""
        return max(round((taken + self._step) / self._rate - self._latency - REVISED_SECONDS, 3), 0.0)

    def _live_result(self) -> Result:
        turns = tuple(in_order(self._ledger.final))
        spoke = {turn.speaker for turn in turns}
        result = Result(
            turns,
            end=self.seconds,
            method="fused",
            voice_model=self._embedder.fingerprint if self._embedder else None,
            embeddings={who: tuple(own.tolist()) for who, own in self._centroids().items() if who in spoke},
            notes=self.notes,
        )
        result = result.with_words(self._captions.segments) if self._captions else result
        return result.rename({label: name for label, name in self._names.items() if label in spoke})


def _checked(block: Samples, channels: int) -> Samples:
    """A copy of a block as (channels, samples), of int16 or float32."""
    block = block[None] if block.ndim == 1 and channels == 1 else block
    if block.ndim != 2 or len(block) != channels:
        raise InputError(f"the block: its shape is {block.shape}; it must be ({channels}, samples)")
    if block.dtype == np.int16:
        return block.copy()
    if block.dtype == np.int32:
        return np.multiply(block, 2.0**-31, dtype=np.float32)
    if block.dtype.kind != "f":
        raise InputError(f"the block: samples of type {block.dtype}; use int16, int32 or float")
    if not float(np.abs(block).max(initial=0)) < LOUDEST:
        raise InputError("the block: has NaN or infinite samples")
    return block.astype(np.float32)
