"""From a result to its files: the one path that `run`, `convert`, `live` and a batch's jobs share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from diafuse.api.labelling import Audio
from diafuse.files import AnyPath, make_folder, mark
from diafuse.result import PageAudio, Result
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread

if TYPE_CHECKING:
    from diafuse.audio.recording import Recording

TRACK = "track"  # the kind by which a batch tells earlier tracks from a meeting


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What is wanted of a result."""

    files: Mapping[Path, str] = field(default_factory=dict)  # with the format of each
    names: Mapping[str, str] = field(default_factory=dict)  # new by old
    transcript: Any = None  # from `read_words`
    exclusive: bool = False
    page_audio: bool = True
    tracks: Path | None = None  # a folder
    keep: tuple[AnyPath, ...] = ()  # inputs, which not even `force` replaces
    force: bool = False

    def finish(self, result: Result) -> Result:
        """The result as it was asked for. A name for nobody is only a note: it is no reason to lose a run."""
        absent = sorted(self.names.keys() - {*result.speakers, *(word.speaker for word in result.words)})
        notes = (f"no speaker is called {old}, so nobody is named {self.names[old]}" for old in absent)
        result = replace(result, notes=(*result.notes, *notes))
        if names := {old: new for old, new in self.names.items() if old not in absent}:
            result = result.rename(names)
        result = result.exclusive() if self.exclusive else result
        return result if self.transcript is None else result.with_transcript(self.transcript)

    def save(self, finished: Result, audio: PageAudio) -> None:
        """Write the files. Pages come last, as they are slow and may fail for want of their audio."""
        for path, format in sorted(self.files.items(), key=lambda item: item[1] == "html"):
            finished.save(path, format=format, audio=self.page_audio and audio, force=self.force)

    def save_tracks(self, found: Result, recording: Recording, runtime: Runtime) -> dict[str, Path]:
        """Write the tracks, from the turns with their overlap even if the other outputs are exclusive."""
        if self.tracks is None:
            return {}
        result, folder = replace(self, exclusive=False).finish(found), make_folder(self.tracks)
        if not result.turns:
            return {}
        from diafuse.audio.reopening import is_source
        from diafuse.dsp.units import to_samples
        from diafuse.files import is_own
        from diafuse.separation.signals import separate
        from diafuse.separation.writing import track_paths, write_tracks

        used = [source.path for source in recording.sources if source.path]
        others = [p for p in folder.iterdir() if is_source(result, p) or not (self.force or is_own(p))]
        paths = track_paths(result.speakers, folder, [*used, *others, *self.keep, *self.files])
        blocks = separate(result, recording, recording.start, runtime)
        write_tracks(list(paths.values()), to_samples(recording.start), blocks)
        for path in paths.values():
            mark(path, TRACK)
        return paths


def read_words(path: AnyPath | None) -> Any:
    """The transcript in a file, if one is named."""
    if path is None:
        return None
    from diafuse.transcript.reading import read_transcript

    return read_transcript(path)


def save_tracks(
    result: Result,
    folder: AnyPath,
    *,
    audio: Audio | None = None,
    sample_rate: int | None = None,
    keep: Iterable[AnyPath] = (),
    force: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
) -> dict[str, Path]:
    """Write each speaker's speech as a full-length WAV file, and return the files by speaker.

    With several microphones, a beam at each speaker turns the others down. `audio` gives the recording where
    the result's own files are not to be found. Only diafuse's own unedited files are replaced, or with
    `force` any but the recording and those in `keep`. A track whose name is taken gets a number.
    """
    from diafuse.audio.reopening import reopen

    runtime = Runtime(threads, progress, cancel)
    delivery = Delivery(tracks=make_folder(folder), keep=tuple(keep), force=force)
    if not result.turns:
        return {}
    with one_blas_thread(), reopen(result, audio, sample_rate, runtime) as recording:
        return delivery.save_tracks(result, recording, runtime)
