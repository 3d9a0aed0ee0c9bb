"""From a result to its files: the one path that `run`, `convert`, `live` and a batch's jobs share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diafuse.errors import InputError
from diafuse.files import AnyPath, mark
from diafuse.result import PageAudio, Result
from diafuse.runtime import Runtime
from diafuse.speakers.labels import relabelled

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
    turn_down: float | None = None  # decibels, between a track's turns
    keep: tuple[AnyPath, ...] = ()  # inputs, which not even `force` replaces
    force: bool = False
    kind: str | None = None  # under which the files go into the record of what diafuse wrote

    def __post_init__(self) -> None:
        if self.turn_down is not None:
            from diafuse.separation.writing import gain_between_turns

            gain_between_turns(self.turn_down)  # refuses a bad value before the slow work
            if self.tracks is None:
                raise InputError("--turn-down needs --tracks")

    def finish(self, result: Result) -> Result:
        """The result as it was asked for. A name for nobody is only a note: it is no reason to lose a run."""
        absent = sorted(self.names.keys() - result.speakers)
        absent = [old for old in absent if all(word.speaker != old for word in result.words)]
        notes = (f"no speaker is called {old}, so nobody is named {self.names[old]}" for old in absent)
        result = replace(result, notes=(*result.notes, *notes))
        if names := {old: new for old, new in self.names.items() if old not in absent}:
            result = relabelled(result, names)
        result = result.exclusive() if self.exclusive else result
        return result if self.transcript is None else result.with_transcript(self.transcript)

    def save(self, finished: Result, audio: PageAudio) -> None:
        """Write the files. Pages come last, as they are slow and may fail for want of their audio."""
        for path, format in sorted(self.files.items(), key=lambda item: item[1] == "html"):
            finished.save(path, format=format, audio=self.page_audio and audio, force=self.force)
            if self.kind:
                mark(path, self.kind)

    def save_tracks(self, found: Result, recording: Recording, runtime: Runtime) -> dict[str, Path]:
        """Write the tracks, from the turns with their overlap even if the other outputs are exclusive."""
        if self.tracks is None:
            return {}
        from diafuse.separation import writing

        paths = writing.save_tracks(
            replace(self, exclusive=False).finish(found),
            recording,
            self.tracks,
            turn_down=self.turn_down,
            keep=[*self.keep, *self.files],
            force=self.force,
            runtime=runtime,
        )
        for path in paths.values():
            mark(path, TRACK)
        return paths


def read_words(path: AnyPath | None) -> Any:
    """The transcript in a file, if one is named."""
    if path is None:
        return None
    from diafuse.transcript.reading import read_transcript

    return read_transcript(path)
