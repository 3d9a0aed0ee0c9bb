"""One meeting's work, and the receipt by which a later batch knows that it is done."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diafuse import __version__
from diafuse.api import diarize, save_tracks
from diafuse.batch.meetings import Meeting
from diafuse.files import atomic_write, check_outputs
from diafuse.formats import FORMATS
from diafuse.formats.sources import file_checksum

RECEIPTS = ".diafuse"  # a folder among the results


@dataclass(frozen=True)
class Recipe:
    """What all the meetings of a batch share."""

    output: Path
    formats: tuple[str, ...]
    exclusive: bool
    page_audio: bool
    tracks: bool
    choices: Mapping[str, Any]  # for `diarize`, with the voice model and the known voices settled
    models: tuple[str, ...]  # checksums
    notes: tuple[str, ...]  # for every result


@dataclass(frozen=True)
class Job:
    """Everything that a worker, on this machine or another, needs to know."""

    meeting: Meeting
    recipe: Recipe

    def run(self, threads: int) -> tuple[str, ...]:
        """Diarize and save, and return the meeting's own warnings."""
        recipe, key = self.recipe, self._key()
        samples = recipe.choices["voices"].files if recipe.choices["voices"] else ()
        check_outputs(self._outputs.values(), [*self.meeting.files, *samples])
        found = diarize(self.meeting.files, threads=threads, **recipe.choices)
        result = replace(found, name=self.meeting.name, notes=found.notes + recipe.notes)
        if recipe.exclusive:
            result = result.exclusive()
        for format, path in self._outputs.items():
            result.save(path, format=format, audio=recipe.page_audio)
        receipt: dict[str, Any] = {"key": key, "outputs": self._checksums()}
        if recipe.tracks:
            paths = save_tracks(found, self._tracks, keep=samples, threads=threads).values()
            receipt["tracks"] = {path.name: file_checksum(path) for path in paths}
        with atomic_write(self._receipt) as draft:
            draft.write_text(json.dumps(receipt), encoding="utf-8")
        return found.notes

    def is_done(self) -> bool:
        """Whether every output is as it was written, from the same input, options, models and version."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            receipt = json.loads(self._receipt.read_bytes())
            tracks = dict(receipt["tracks"]) if self.recipe.tracks else {}
            return (
                receipt["key"] == self._key()
                and self._checksums().items() <= receipt["outputs"].items()
                and all(file_checksum(self._tracks / name) == known for name, known in tracks.items())
            )
        return False

    @property
    def _outputs(self) -> dict[str, Path]:
        name, folder = self.meeting.name, self.recipe.output
        return {format: folder / f"{name}{FORMATS[format].extension}" for format in self.recipe.formats}

    @property
    def _tracks(self) -> Path:
        return self.recipe.output / f"{self.meeting.name}.tracks"

    @property
    def _receipt(self) -> Path:
        return self.recipe.output / RECEIPTS / f"{self.meeting.name}.done"

    def _key(self) -> str:
        """Inputs are known by their status, not read: the change time moves even if a copy keeps the date."""
        statuses = {str(file): file.stat() for file in self.meeting.files}
        inputs = {path: (each.st_size, each.st_mtime_ns, each.st_ctime_ns) for path, each in statuses.items()}
        recipe = self.recipe
        choices = {**recipe.choices, "voice_model": None}  # known by its checksum, wherever it lies
        facts = [__version__, inputs, choices, recipe.models, recipe.exclusive, recipe.page_audio]
        return hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode()).hexdigest()

    def _checksums(self) -> dict[str, str]:
        return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in self._outputs.items()}
