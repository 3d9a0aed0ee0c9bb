"""One meeting's work, and whether an earlier batch has done it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diafuse import __version__
from diafuse.api.delivery import Delivery
from diafuse.api.diarization import diarized
from diafuse.batch.meetings import TRACKS, MeetingFiles
from diafuse.batch.receipts import Receipt, read_receipt, receipt_path
from diafuse.batch.transcripts import clock_note, read_best
from diafuse.errors import InputError
from diafuse.files import adopt, check_outputs, checksum, is_own
from diafuse.formats import FORMATS
from diafuse.runtime import Runtime

KIND = "batch"  # what another command writes in an output's place is the user's correction


@dataclass(frozen=True)
class Recipe:
    """What all the meetings of a batch share."""

    output: Path
    formats: tuple[str, ...]
    delivery: Delivery  # a job fills in the files, and its own folder of tracks
    choices: Mapping[str, Any]  # for `diarize`, with the voice model and the known voices settled
    models: tuple[str, ...]  # checksums
    notes: tuple[str, ...]  # for every result

    @property
    def tracks(self) -> bool:
        return self.delivery.tracks is not None


@dataclass(frozen=True)
class Job:
    """Everything that a worker, on this machine or another, needs to know."""

    meeting: MeetingFiles
    recipe: Recipe

    def run(self, threads: int) -> tuple[str, ...]:
        """Diarize and save, and return the meeting's own warnings."""
        meeting, recipe, runtime, key = self.meeting, self.recipe, Runtime(threads), self._key()
        self._adopt_earlier_outputs()
        transcript, words, notes = read_best(meeting)
        self._check_words(words, notes)
        inputs = (*recipe.delivery.keep, *meeting.files, *filter(None, [transcript]))
        kept = self.kept()
        check_outputs([path for path in self.outputs.values() if path not in kept], inputs, force=True)
        with diarized(meeting.files, runtime, **self._choices) as (found, recording):
            if transcript and (note := clock_note(transcript, found)):
                words, notes = None, [*notes, note]
                self._check_words(words, notes)
            found, kept = replace(found, notes=found.notes + recipe.notes), self.kept()  # time has passed
            delivery = replace(
                recipe.delivery,
                files={path: format for format, path in self.outputs.items() if path not in kept},
                transcript=words,
                tracks=self._tracks if recipe.tracks else None,
                keep=inputs,
                kind=KIND,
            )
            result = delivery.finish(found)
            delivery.save(result, recording)
            outputs = {format: checksum(path) for path, format in delivery.files.items()}
            paths = delivery.save_tracks(found, recording, runtime).values()
        tracks = {path.name: checksum(path) for path in paths} if recipe.tracks else None
        Receipt(key, outputs, tracks).save(self._receipt)
        return (*notes, *(note for note in result.notes if note not in recipe.notes))

    def is_done(self) -> bool:
        """Whether each output is kept, or was made from the same input, options, models and version."""
        receipt, kept = read_receipt(self._receipt), self.kept()
        wanted = {format: path for format, path in self.outputs.items() if path not in kept}
        if not wanted and not self.recipe.tracks:
            return True
        tracks = receipt.tracks if self.recipe.tracks else {}
        with suppress(OSError):
            return (
                receipt.key == self._key()
                and all(receipt.outputs.get(format) == checksum(path) for format, path in wanted.items())
                and tracks is not None
                and all((self._tracks / name).is_file() for name in tracks)
                and not (self.recipe.delivery.force and self._edited_tracks(receipt))
            )
        return False

    def kept(self) -> list[Path]:
        """The outputs that are not to be replaced, as diafuse did not write them or they were edited."""
        if self.recipe.delivery.force:
            return []
        receipt = read_receipt(self._receipt)
        return [
            *(
                path
                for format, path in self.outputs.items()
                if path.is_file() and receipt.outputs.get(format) != checksum(path) and not is_own(path, KIND)
            ),
            *self._edited_tracks(receipt),
        ]

    @property
    def outputs(self) -> dict[str, Path]:
        stem, folder = self.meeting.stem, self.recipe.output
        return {format: folder / f"{stem}{FORMATS[format].extension}" for format in self.recipe.formats}

    @property
    def _tracks(self) -> Path:
        return self.recipe.output / f"{self.meeting.stem}{TRACKS}"

    @property
    def _receipt(self) -> Path:
        return receipt_path(self.recipe.output, self.meeting.stem)

    @property
    def _choices(self) -> dict[str, Any]:
        meeting, choices = self.meeting, {**self.recipe.choices, "name": self.meeting.name}
        choices["channels"] = choices["channels"] or meeting.channels
        if meeting.in_step and choices["offsets"] is None and not choices["join"]:
            choices["offsets"] = [0.0] * len(meeting.files)
        return choices

    def _key(self) -> str:
        """Inputs are known by their status, not read: the change time moves even if a copy keeps the date."""
        statuses = {str(file): file.stat() for file in (*self.meeting.files, *self.meeting.transcripts)}
        inputs = {path: (each.st_size, each.st_mtime_ns, each.st_ctime_ns) for path, each in statuses.items()}
        choices = {**self._choices, "voice_model": None}  # known by its checksum, wherever it lies
        delivery = self.recipe.delivery
        facts = [__version__, inputs, choices, self.recipe.models, delivery.exclusive, delivery.page_audio]
        facts += [delivery.turn_down]
        return hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode()).hexdigest()

    def _check_words(self, words: Any, notes: list[str]) -> None:
        needy = [format for format in self.recipe.formats if FORMATS[format].needs_transcript]
        if needy and words is None and not self.recipe.choices["transcribe"]:
            cause = notes[-1] if notes else "none lies beside the audio; give --transcribe"
            raise InputError(f"{needy[0]} needs a transcript: {cause}")

    def _edited_tracks(self, receipt: Receipt) -> list[Path]:
        """Tracks are large, so only those touched since the receipt are read."""
        known = {self._tracks / name: each for name, each in (receipt.tracks or {}).items()}
        return [
            path
            for path in known
            if self.recipe.tracks
            and path.is_file()
            and path.stat().st_mtime_ns >= self._receipt.stat().st_mtime_ns
            and checksum(path) != known[path]
        ]

    def _adopt_earlier_outputs(self) -> None:
        """What the receipt vouches for is diafuse's own, whichever host or user wrote it."""
        receipt = read_receipt(self._receipt)
        known = {self._tracks / name: each for name, each in (receipt.tracks or {}).items()}
        known |= {path: receipt.outputs.get(format, "") for format, path in self.outputs.items()}
        for path, each in known.items():
            if each and not is_own(path):
                adopt(path, each)
