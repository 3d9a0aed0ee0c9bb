"""From recordings to a result."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from threading import Event
from typing import Any

from diafuse.api.labelling import AsrModel, KnownVoices, Labelling, load_labeller
from diafuse.audio.inputs import Inputs
from diafuse.audio.recording import Recording, open_recording
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.methods.outcome import Outcome
from diafuse.models.loading import load_models
from diafuse.options import Options, Span, take
from diafuse.result import Result
from diafuse.result.turns import Turn, merged, rounded
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread
from diafuse.streams import Stream

_METHODS = {"fused": "fused.offline", "icsi": "published.icsi", "mvbic": "published.mvbic"}  # their modules


def diarize(
    audio: Inputs,
    *,
    sample_rate: int | None = None,
    name: str | None = None,
    speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    method: str = Options.method,
    streams: Sequence[str | Stream] | None = None,
    weighting: str | Mapping[str, float] | None = None,
    voice_model: AnyPath | None = None,
    voices: KnownVoices | None = None,
    name_by_file: bool = False,
    remember: bool = False,
    transcribe: bool = False,
    language: str | None = None,
    asr_model: AsrModel | None = None,
    hints: Sequence[str] = (),
    channels: Sequence[int] | None = None,
    start: float | None = None,
    end: float | None = None,
    offsets: Sequence[float] | None = None,
    clock: AnyPath | None = None,
    join: bool = False,
    speech: Iterable[Span | Turn] | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
) -> Result:
    """Say who spoke when in one meeting.

    Args:
        audio: A file, as a path, bytes or a file object; an array of (channels, samples); or a list of
            either, with one for each recorder of the meeting.
        sample_rate: An array's, in Hz.
        name: The recording's id, as in RTTM. By default it comes from the files' names.
        speakers, min_speakers, max_speakers: The head count, or bounds on it, if known.
        method: "fused", or a published system: "icsi" or "mvbic".
        streams: Some of "mfcc", "delay", "level", "place" and "voice", and any `Stream` of your own.
        weighting: "auto" (the method's own), "balanced", "anguera", "mvbic", "equal", "entropy", or fixed
            weights by stream.
        voice_model: An ONNX file, or "none". By default DIAFUSE_VOICE_MODEL, or else the pinned model.
        voices: A sample such as "Ann Lee.wav", a result whose speakers were named, or a folder of those.
        name_by_file: Each person has a file of their own, which bears their name.
        remember: Store the voices in the `voices` folder, so that they keep their labels in later meetings.
        transcribe: Recognise the words too, each speaker's alone where the microphones allow it.
        language: Such as "de". By default it is detected.
        asr_model: A Whisper size, a Hub repository, a folder, or a `Recogniser` of your own.
        hints: Names and terms to spell right.
        channels: The channels to use, counted from 1 through all the files.
        start, end: The span to use, in seconds. Times stay on the whole recording's clock.
        offsets: The time at which each file starts, in seconds, in place of automatic alignment.
        clock: The file whose clock the result follows; by default the earliest.
        join: The files are one recorder's consecutive parts, in order.
        speech: The regions that are known to be speech, as (start, end) or turns, on the result's clock.
        threads: By default, every core that the process may use. The result does not depend on it.
        progress: Called with a stage's name and the share of it that is done, possibly from another thread.
        cancel: An event that another thread may set to stop the call.

    Raises:
        InputError: A file, array or option cannot be used.
        ModelError: A model cannot be found, downloaded or loaded.
        Cancelled: `cancel` was set.
    """
    choices = locals()
    runtime = take(Runtime, choices)
    with diarized(runtime=runtime, **choices) as (result, _):
        return result


@contextmanager
def diarized(
    audio: Inputs,
    runtime: Runtime,
    *,
    name: str | None = None,
    speech: Iterable[Span | Turn] | None = None,
    **choices: Any,
) -> Iterator[tuple[Result, Recording]]:
    """`diarize`, with the recording left open for the outputs that need it."""
    options, labelling = take(Options, choices), take(Labelling, choices)
    regions = None if speech is None else _regions(speech)
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise InputError(f"the recording's name must be some text, not {name!r}")
    models = load_models(options, runtime)
    run = import_module(f"diafuse.methods.{_METHODS[options.method]}").run
    with one_blas_thread():
        label = load_labeller(labelling, options.voice_model, runtime, models.embedder)
        with open_recording(audio, runtime=runtime, **choices) as recording:
            options = replace(options, speech=None if regions is None else _on_samples(regions, recording))
            outcome = run(recording, options, models, runtime)
            result = to_result(outcome, recording, options.method, options.speech)
            yield label(replace(result, name=name or result.name), recording), recording


def to_result(
    outcome: Outcome, recording: Recording, method: str, speech: Sequence[Span] | None = None
) -> Result:
    """Put a method's turns on the result's clock, and number the speakers in order of appearance."""
    start = recording.start
    end = start + recording.samples / RATE
    first, last = math.ceil(start * 1000) / 1000, math.floor(end * 1000) / 1000  # whole milliseconds within
    turns = rounded(
        replace(turn, start=float(max(start + turn.start, first)), end=float(min(start + turn.end, last)))
        for turn in (outcome.turns if speech is None else _within(outcome.turns, speech))
    )
    labels = dict.fromkeys(turn.speaker for turn in turns)
    names = {label: f"SPEAKER_{number:02}" for number, label in enumerate(labels)}
    return Result(
        turns=tuple(sorted(replace(turn, speaker=names[turn.speaker]) for turn in turns)),
        name=recording.name,
        start=start,
        end=end,
        sources=recording.sources,
        channels=recording.channels,
        method=method,
        weighting=outcome.weighting,
        weights=_plain(outcome.weights),
        weight_history=tuple(map(_plain, outcome.weight_history)),
        voice_model=outcome.voice_model,
        embeddings={
            name: tuple(outcome.embeddings[label].tolist())
            for label, name in names.items()
            if label in outcome.embeddings
        },
        notes=(*recording.notes, *outcome.notes),
    )


def _plain(weights: Mapping[str, float]) -> dict[str, float]:
    return {stream: float(weight) for stream, weight in weights.items()}


def _regions(speech: Iterable[Span | Turn]) -> list[Turn]:
    """The regions in order, joined where they meet."""
    try:
        spans = [(each.start, each.end) if isinstance(each, Turn) else each for each in speech]
        regions = [Turn(float(start), float(end), "") for start, end in spans]
        if all(0 <= region.start <= region.end for region in regions):
            return merged(regions)
    except TypeError, ValueError:
        pass
    raise InputError("speech: give turns, or (start, end) pairs of seconds from 0 up")


def _on_samples(regions: Iterable[Turn], recording: Recording) -> tuple[Span, ...]:
    """What the recording holds of the regions, in seconds from its first sample."""
    start, seconds = recording.start, recording.samples / RATE
    spans = ((max(region.start - start, 0.0), min(region.end - start, seconds)) for region in regions)
    return tuple(span for span in spans if span[0] < span[1])


def _within(turns: Iterable[Turn], spans: Sequence[Span]) -> Iterator[Turn]:
    """The parts of the turns that lie in the spans, which are in order."""
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    for turn in turns:
        for start, end in spans[bisect(ends, turn.start) : bisect(starts, turn.end)]:
            yield replace(turn, start=max(turn.start, start), end=min(turn.end, end))
