"""The tracks' files: their names, and writing them whole or not at all."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, count
from numbers import Real
from operator import call
from pathlib import Path

from diafuse.audio import solo
from diafuse.audio.originals import Original, open_originals
from diafuse.audio.recording import Recording
from diafuse.audio.reopening import is_source
from diafuse.audio.wav import wav_writer
from diafuse.dsp.units import FRAME, RATE, to_samples
from diafuse.errors import InputError
from diafuse.files import AnyPath, atomic_write, is_own, make_folder, safe_name
from diafuse.result import Result
from diafuse.runtime import QUIET, Runtime
from diafuse.separation.signals import Separator
from diafuse.separation.tracks import CHUNK_SECONDS, SpeakerTrack, chunks


def save_tracks(
    result: Result,
    recording: Recording,
    folder: AnyPath,
    *,
    turn_down: float | None = None,
    keep: Iterable[AnyPath] = (),
    force: bool = False,
    runtime: Runtime = QUIET,
) -> dict[str, Path]:
    """Write a WAV file for each speaker, as `diafuse.save_tracks` says. None appears until all are whole."""
    floor, folder = gain_between_turns(turn_down), make_folder(folder)
    if not result.turns:
        return {}
    inputs = [source.path for source in recording.sources if source.path]
    inputs += [str(path) for path in folder.iterdir() if is_source(result, path)]
    paths = track_paths(result.speakers, folder, [*inputs, *keep], force)
    separator = Separator(result, recording, recording.start)
    with _tracks(result, recording, separator, floor, runtime) as tracks, ExitStack() as stack:
        drafts = [stack.enter_context(atomic_write(path)) for path in paths.values()]
        writers = [  # all are closed before any draft takes its place
            stack.enter_context(wav_writer(draft, track.microphone.rate, track.microphone.bits))
            for draft, track in zip(drafts, tracks, strict=True)
        ]
        end = max(track.span.stop / track.microphone.rate for track in tracks)
        for second, signals in chunks(separator.blocks(runtime), len(tracks), to_samples(recording.start)):
            jobs = [partial(track.render, second, own) for track, own in zip(tracks, signals, strict=True)]
            for write, audio in zip(writers, runtime.map(call, jobs), strict=True):
                write(audio)
            if second + CHUNK_SECONDS >= end:
                break
    return paths


def gain_between_turns(turn_down: float | None) -> float:
    """The factor for so many decibels, or 0 for None."""
    if turn_down is not None and not (isinstance(turn_down, Real) and turn_down >= 0):
        raise InputError(f"--turn-down must be a number of decibels from 0 up, not {turn_down!r}")
    return 10 ** (-(math.inf if turn_down is None else float(turn_down)) / 20)


def track_paths(
    speakers: Sequence[str], folder: Path, inputs: Iterable[AnyPath], force: bool = False
) -> dict[str, Path]:
    """A file in the folder for each speaker, on any system.

    A name gets a number if it is another speaker's, ignoring case, or an input's, or a link's or folder's;
    or, unless `force` is given, any file's but diafuse's own, unedited.
    """
    kept = [path for path in inputs if Path(path).exists()]
    paths: dict[str, Path] = {}

    def is_free(path: Path) -> bool:
        if _folded(path) in map(_folded, paths.values()) or path.is_symlink():
            return False
        if not path.exists():
            return True
        return path.is_file() and not any(map(path.samefile, kept)) and (force or is_own(path))

    for speaker in speakers:
        stem = safe_name(speaker)
        names = chain([f"{stem}.wav"], (f"{stem} ({number}).wav" for number in count(2)))
        paths[speaker] = next(filter(is_free, map(folder.joinpath, names)))
    return paths


@contextmanager
def _tracks(
    result: Result, recording: Recording, separator: Separator, floor: float, runtime: Runtime
) -> Iterator[list[SpeakerTrack]]:
    """Each speaker's track. A microphone that records nobody else is left as it is."""
    active = solo.activity(result, recording.start, recording.samples, FRAME)
    isolated = solo.isolated(recording, active, separator.references, ~separator.filtered)
    scales = (1 / recording.gains[separator.references]).tolist()
    with open_originals(recording, separator.references.tolist(), runtime) as microphones:
        yield [
            SpeakerTrack(
                microphone,
                _span(recording, microphone),
                separator.kept[row],
                floor=1.0 if isolated[row] else floor,
                scale=scales[row] if separator.filtered[row] and not isolated[row] else None,
            )
            for row, microphone in enumerate(microphones)
        ]


def _span(recording: Recording, microphone: Original) -> range:
    """The recording's samples at a microphone's rate. It ends with the microphone, if it nearly does."""
    start, stop = (recording.start + samples / RATE for samples in (0, recording.samples))
    first, last, own = (
        round(start * microphone.rate),
        round(stop * microphone.rate),
        microphone.pieces[-1].stop,
    )
    return range(first, own if abs(own - last) <= microphone.rate / RATE + 1 else last)


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFD", path.name).casefold()
