"""From recordings to a result, to its names and tracks, or to one clearer channel."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diafuse.audio.inputs import Inputs
from diafuse.audio.recording import Recording, open_recording
from diafuse.dsp.units import RATE, to_samples
from diafuse.files import AnyPath, check_outputs, make_folder
from diafuse.methods.outcome import Outcome
from diafuse.models.loading import load_models
from diafuse.options import Options, check_count
from diafuse.result import Result
from diafuse.result.turns import Turn, rounded
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread
from diafuse.streams import Stream

if TYPE_CHECKING:
    from diafuse.speakers.voices import Voices

_METHODS = {"fused": "fused.offline", "icsi": "published.icsi", "mvbic": "published.mvbic"}  # their modules


def diarize(
    audio: Inputs,
    *,
    sample_rate: int | None = None,
    speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    method: str = Options.method,
    streams: Sequence[str | Stream] | None = None,
    weighting: str | Mapping[str, float] | None = None,
    voice_model: AnyPath | None = None,
    voices: AnyPath | Voices | None = None,
    name_by_file: bool = False,
    channels: Sequence[int] | None = None,
    start: float | None = None,
    end: float | None = None,
    offsets: Sequence[float] | None = None,
    clock: AnyPath | None = None,
    join: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Say who spoke when in one meeting.

    Args:
        audio: A file, several files of the one meeting, or an array of (channels, samples).
        sample_rate: An array's, in Hz.
        speakers, min_speakers, max_speakers: The head count, or bounds on it, if known.
        method: "fused", or a published system: "icsi" or "mvbic".
        streams: Some of "mfcc", "delay", "level", "place" and "voice", and any `Stream` of your own.
        weighting: "auto" (the method's own), "balanced", "anguera", "mvbic", "equal", "entropy", or fixed
            weights by stream.
        voice_model: An ONNX file, or "none". By default DIAFUSE_VOICE_MODEL, or else the pinned model.
        voices: A sample such as "Ann Lee.wav", a result whose speakers were named, or a folder of those.
        name_by_file: Each person has a file of their own, which bears their name.
        channels: The channels to use, counted from 1 through all the files.
        start, end: The span to use, in seconds. Times stay on the whole recording's clock.
        offsets: The time at which each file starts, in seconds, in place of automatic alignment.
        clock: The file whose clock the result follows; by default the earliest.
        join: The files are one recorder's consecutive parts, in order.
        threads: By default, every core that the process may use. The result does not depend on it.
        progress: Called with a stage's name and the share of it that is done, possibly from another thread.

    Raises:
        InputError: A file, array or option cannot be used.
        ModelError: A model cannot be found, downloaded or loaded.
    """
    options = Options(
        method=method,
        speakers=speakers,
        min_speakers=min_speakers,
        max_speakers=max_speakers,
        streams=None if streams is None else (streams,) if isinstance(streams, str) else tuple(streams),
        weighting=weighting,
        voice_model=voice_model,
    )
    runtime, namer = _runtime(threads, progress), None
    if voices is not None or name_by_file:
        from diafuse.speakers.namer import prepare

        with one_blas_thread():
            namer = prepare(voices, name_by_file, voice_model, runtime)
    models = load_models(options, runtime)
    run = import_module(f"diafuse.methods.{_METHODS[method]}").run
    with (
        one_blas_thread(),
        open_recording(
            audio,
            sample_rate=sample_rate,
            channels=channels,
            start=start,
            end=end,
            offsets=offsets,
            clock=clock,
            join=join,
            runtime=runtime,
        ) as recording,
    ):
        result = _result(run(recording, options, models, runtime), recording, method)
        return namer(result, recording) if namer else result


def name_speakers(
    result: Result,
    voices: AnyPath | None = None,
    *,
    name_by_file: bool = False,
    voice_model: AnyPath | None = None,
    audio: Inputs | None = None,
    sample_rate: int | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Name a finished result's anonymous speakers, as `diarize` would have. Names already given stay.

    The recording is read only for `name_by_file`, or if the result holds no embeddings. `audio` gives it
    where the result's own files are not to be found.
    """
    from diafuse.audio.reopening import reopen
    from diafuse.speakers.namer import prepare

    runtime = _runtime(threads, progress)
    with one_blas_thread():
        namer = prepare(voices, name_by_file, voice_model, runtime)
        with (
            reopen(result, audio, sample_rate, runtime) if namer.needs_audio(result) else nullcontext()
        ) as recording:
            return namer(result, recording)


def save_tracks(
    result: Result,
    folder: AnyPath,
    *,
    audio: Inputs | None = None,
    sample_rate: int | None = None,
    keep: Iterable[AnyPath] = (),
    threads: int | None = None,
    progress: Progress = no_progress,
) -> dict[str, Path]:
    """Write each speaker's speech as a full-length WAV file, and return the files by speaker.

    With several microphones, a beam at each speaker turns the others down. `audio` gives the recording where
    the result's own files are not to be found. Neither it nor any file in `keep` is ever written over.
    """
    from diafuse.audio.reopening import is_source, reopen
    from diafuse.separation.signals import separate
    from diafuse.separation.writing import track_paths, write_tracks

    runtime = _runtime(threads, progress)
    folder = make_folder(folder)
    if not result.turns:
        return {}
    with (
        one_blas_thread(),
        reopen(result, audio, sample_rate, runtime) as recording,
    ):
        used = [source.path for source in recording.sources if source.path]
        originals = [path for path in folder.iterdir() if is_source(result, path)]
        paths = track_paths(result.speakers, folder, [*used, *originals, *keep])
        blocks = separate(result, recording, recording.start, runtime)
        write_tracks(list(paths.values()), to_samples(recording.start), blocks)
    return paths


def beamform(
    audio: Inputs,
    output: AnyPath,
    *,
    delays: AnyPath | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> tuple[str, ...]:
    """Sum the microphones into one clearer channel, as BeamformIt does, and return any warnings.

    `output` is a WAV file of 16 bits at 16 kHz, and `delays` a file in BeamformIt's .del layout. The
    `choices` are `diarize`'s for the audio: sample_rate, channels, start, end, offsets, clock and join.
    """
    from diafuse.audio.wav import write_wavs
    from diafuse.spatial import beamform as summing
    from diafuse.spatial.steering import steer

    runtime = _runtime(threads, progress)
    check_outputs([output, delays] if delays else [output], _files(audio))
    with (
        one_blas_thread(),
        open_recording(audio, runtime=runtime, **choices) as recording,
    ):
        steering = steer(recording, runtime)
        write_wavs([output], (block[None] for block in summing.beamform(recording, steering, runtime)))
        if delays:
            summing.write_delays(delays, steering, recording.start)
        return recording.notes


def _runtime(threads: int | None, progress: Progress) -> Runtime:
    check_count("threads", threads)
    return Runtime(threads, progress)


def _result(outcome: Outcome, recording: Recording, method: str) -> Result:
    """Put a method's turns on the result's clock, and number the speakers in order of appearance."""
    start = recording.start
    end = start + recording.samples / RATE
    first, last = math.ceil(start * 1000) / 1000, math.floor(end * 1000) / 1000  # whole milliseconds within
    turns = rounded(
        Turn(float(max(start + turn.start, first)), float(min(start + turn.end, last)), turn.speaker)
        for turn in outcome.turns
    )
    labels = dict.fromkeys(turn.speaker for turn in turns)
    names = {label: f"SPEAKER_{number:02}" for number, label in enumerate(labels)}
    return Result(
        turns=tuple(sorted(Turn(turn.start, turn.end, names[turn.speaker]) for turn in turns)),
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


def _files(audio: Inputs) -> list[AnyPath]:
    given = audio if isinstance(audio, list | tuple) else [audio]
    return [path for path in given if isinstance(path, str | os.PathLike)]
