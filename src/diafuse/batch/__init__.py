"""Diarizing a folder of meetings: in parallel, resumably, and with each failure kept to its meeting."""

import inspect
import math
from collections.abc import Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from diafuse.api import diarize
from diafuse.batch.executors import LocalExecutor, dask_executor
from diafuse.batch.job import RECEIPTS, Job, Recipe
from diafuse.batch.meetings import find_meetings
from diafuse.errors import DiafuseError, InputError
from diafuse.files import AnyPath, check_outputs, make_folder
from diafuse.formats import check
from diafuse.models import hub
from diafuse.options import Options, check_count
from diafuse.runtime import Progress, Runtime, no_progress, usable_cores


@dataclass(frozen=True)
class Summary:
    """What became of each meeting, by name."""

    done: tuple[str, ...]
    skipped: tuple[str, ...]  # done by an earlier batch
    failed: dict[str, str]  # with the cause
    notes: tuple[str, ...]  # warnings, a line each


def diarize_folder(
    folder: AnyPath,
    output: AnyPath,
    *,
    formats: Sequence[str] = ("rttm",),
    exclusive: bool = False,
    audio: bool = True,
    tracks: bool = False,
    scheduler: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Summary:
    """Diarize each sub-folder and each loose media file into `output/<name>.rttm`, unless already done.

    Workers are new processes, so a script must call this under `if __name__ == "__main__":`.

    Args:
        formats: Names of the formats to write.
        exclusive: One speaker at a time.
        audio: Whether pages contain the recording.
        tracks: Also write each speaker's speech into `output/<name>.tracks/`.
        scheduler: The address of a Dask scheduler, to run there instead.
        threads: How many local cores to use; on Dask, the threads for each meeting (1 by default).
        choices: Passed to `diarize`.
    """
    folder, output = Path(folder).absolute(), Path(output).absolute()
    if output.resolve() == folder.resolve():
        raise InputError(f"{output}: is also the input; choose another folder for the results")
    call = inspect.signature(diarize).bind(folder, **choices)
    call.apply_defaults()  # so that spelling out a default does not make earlier results stale
    choices = {name: value for name, value in call.kwargs.items() if name not in ("threads", "progress")}
    check_count("threads", threads)
    options = Options(**{f.name: choices[f.name] for f in fields(Options) if f.name in choices})
    formats = tuple(check(None, name, transcript=False).name for name in formats)
    meetings, failed = find_meetings(folder, output)
    check_outputs([make_folder(output / RECEIPTS) / "check", output / "diafuse.check"])

    voice, missing = hub.models_for(options, progress)  # once, so that every meeting gets the same
    notes, known = [missing] if missing else [], None
    if choices["voices"] is not None:
        from diafuse.models.embedder import load_embedder
        from diafuse.speakers.voices import naming_model, read_voices

        voice = voice or naming_model(options.voice_model, progress)
        known = read_voices(
            Path(choices["voices"]).absolute(), load_embedder(voice), Runtime(threads, progress)
        )
        notes, known = [*notes, *known.notes], replace(known, notes=())
        samples = {file.resolve() for file in known.files}  # which may lie among the meetings
        meetings = [each for each in meetings if not samples.issuperset(map(Path.resolve, each.files))]
    recipe = Recipe(
        output=output,
        formats=formats,
        exclusive=exclusive,
        page_audio=audio,
        tracks=tracks,
        choices={
            **choices,
            "weighting": options.weighting,
            "voice_model": voice.absolute() if voice else "none",
            "voices": known,
        },
        models=(hub.SEGMENTER.sha256, hub.digest(voice) if voice else "none"),
        notes=tuple(notes),
    )
    jobs = [job for meeting in meetings if not (job := Job(meeting, recipe)).is_done()]
    outcomes = _run(jobs, scheduler, threads, progress) if jobs else {}

    done, skipped = [], []
    for name in (meeting.name for meeting in meetings):
        if (outcome := outcomes.get(name)) is None:
            skipped.append(name)
        elif isinstance(outcome, BaseException):
            expected = isinstance(outcome, DiafuseError | OSError)
            failed[name] = str(outcome) if expected else f"{type(outcome).__name__}: {outcome}"
        else:
            done.append(name)
            notes += [f"{name}: {note}" for note in outcome]
    return Summary(tuple(done), tuple(skipped), failed, tuple(notes))


def _run(
    jobs: list[Job], scheduler: str | None, threads: int | None, progress: Progress
) -> dict[str, tuple[str, ...] | BaseException]:
    """Each meeting's warnings, or its error. The largest go first, so that no long one is left to the end."""
    jobs = sorted(jobs, key=lambda job: -job.meeting.size)
    cores = threads or usable_cores()
    shares = [threads or 1] * len(jobs) if scheduler else share_cores([j.meeting.size for j in jobs], cores)
    outcomes: dict[str, tuple[str, ...] | BaseException] = {}
    progress("meetings", 0.0)
    with dask_executor(scheduler) if scheduler else LocalExecutor(min(cores, len(jobs))) as executor:
        names = {executor.submit(Job.run, j, n): j.meeting.name for j, n in zip(jobs, shares, strict=True)}
        for future in as_completed(names):
            lost = DiafuseError("the scheduler gave it up") if future.cancelled() else None
            outcomes[names[future]] = lost or future.exception() or future.result()
            progress("meetings", len(outcomes) / len(jobs))
    return outcomes


def share_cores(sizes: Sequence[int], cores: int) -> list[int]:
    """Threads for each meeting in turn: its share of the work that is left.

    That is one while many remain, and more at the end, when other workers are running out of meetings.

    >>> share_cores([5, 5, 5, 5, 5], cores=2)
    [1, 1, 1, 2, 2]
    """
    shares, left = [], sum(sizes)
    for size in sizes:
        shares.append(min(math.floor(cores * size / max(left, 1)) + 1, cores))
        left -= size
    return shares
