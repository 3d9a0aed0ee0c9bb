"""From a result to each speaker's own sound."""

from collections.abc import Iterable
from pathlib import Path
from threading import Event

from diafuse.api.delivery import Delivery
from diafuse.audio import reopening
from diafuse.audio.inputs import Inputs
from diafuse.files import AnyPath, make_folder
from diafuse.result import Channel, Result
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread


def save_tracks(
    result: Result,
    folder: AnyPath,
    *,
    audio: Inputs | None = None,
    sample_rate: int | None = None,
    turn_down: float | None = None,
    keep: Iterable[AnyPath] = (),
    force: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
) -> dict[str, Path]:
    """Write each speaker's speech as a full-length WAV file, and return the files by speaker.

    A track has the recording's own rate, depth and level. With several microphones the other speakers are
    taken out. Between its turns it is silent, or `turn_down` decibels quieter.

    `audio` gives the recording where the result's own files are not to be found. Only diafuse's own unedited
    files are replaced, or with `force` any but the recording and those in `keep`. A taken name gets a number.
    """
    runtime = Runtime(threads, progress, cancel)
    delivery = Delivery(tracks=make_folder(folder), turn_down=turn_down, keep=tuple(keep), force=force)
    if not result.turns:
        return {}
    with one_blas_thread(), reopening.reopen(result, audio, sample_rate, runtime) as recording:
        return delivery.save_tracks(result, recording, runtime)


def best_channels(
    result: Result, *, audio: Inputs | None = None, sample_rate: int | None = None
) -> tuple[Channel, ...]:
    """For each turn, the microphone on which it stands furthest above the other speakers and the noise.

    `source` counts the result's files, or those in `audio` if it has none, and `index` that file's channels.
    """
    with reopening.reopen(result, audio, sample_rate) as recording:
        return reopening.best_channels(result, recording)
