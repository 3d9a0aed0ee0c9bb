"""Diarizing a corpus of meetings: in parallel, resumably, and with each failure kept to its meeting."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Any

from diafuse.api.delivery import Delivery
from diafuse.api.diarization import diarize
from diafuse.api.labelling import Labelling, load_labeller
from diafuse.batch.folders import find_meetings
from diafuse.batch.job import Job, Recipe
from diafuse.batch.manifests import read_manifest
from diafuse.batch.meetings import Corpus
from diafuse.batch.receipts import RECEIPTS
from diafuse.batch.scheduling import Outcome, run_all
from diafuse.batch.supervisions import CORPUS_FORMATS, save_corpus
from diafuse.batch.transcripts import with_candidates
from diafuse.errors import DiafuseError, InputError
from diafuse.files import AnyPath, check_outputs, make_folder
from diafuse.formats import check
from diafuse.models.catalogue import SEGMENTER, digest
from diafuse.models.loading import models_for
from diafuse.options import Options, take
from diafuse.runtime import Progress, Runtime, no_progress

KEPT = "kept, as it was edited or is not diafuse's; --force replaces it"


@dataclass(frozen=True)
class Summary:
    """What became of each meeting, by name."""

    done: tuple[str, ...]
    skipped: tuple[str, ...]  # done by an earlier batch
    failed: dict[str, str]  # with the cause
    notes: tuple[str, ...]  # warnings, a line each
    passed_over: dict[Path, str]  # files that are part of no meeting, with the reason


def diarize_folder(
    folder: AnyPath,
    output: AnyPath,
    *,
    formats: Sequence[str] = ("rttm",),
    pattern: str | None = None,
    transcripts: bool = True,
    exclusive: bool = False,
    audio: bool = True,
    tracks: bool = False,
    turn_down: float | None = None,
    force: bool = False,
    scheduler: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
    **choices: Any,
) -> Summary:
    """Diarize each sub-folder and each loose media file into `output/<name>.rttm`, unless already done.

    Workers are new processes, so a script must call this under `if __name__ == "__main__":`.

    Args:
        folder: The meetings; or a Kaldi wav.scp or a lhotse recording manifest that lists them.
        formats: Names of the formats to write. "lhotse" and "kaldi" are files for the whole corpus.
        pattern: A glob, such as "*Array1*", that picks files within each meeting.
        transcripts: Whether a transcript that lies beside a meeting's audio is used, unless transcribing.
        exclusive: One speaker at a time.
        audio: Whether pages contain the recording.
        tracks: Also write each speaker's speech into `output/<name>.tracks/`.
        turn_down: Decibels by which a track is quieter between its turns; by default it is silent.
        force: Also replace outputs that were edited, or that diafuse did not write.
        scheduler: The address of a Dask scheduler, to run there instead.
        threads: How many local cores to use; on Dask, the threads for each meeting (1 by default).
        cancel: An event that stops the batch. The meetings that are done stay done.
        choices: Passed to `diarize`.
    """
    folder, output = Path(folder).absolute(), Path(output).absolute()
    runtime = Runtime(threads, progress, cancel)
    if output.resolve() == folder.resolve():
        raise InputError(f"{output}: is also the input; choose another folder for the results")
    choices = _spelt_out(choices)
    options, labelling = take(Options, {**choices, "speech": None}), take(Labelling, dict(choices))
    own_formats, corpus_formats = _formats(formats)
    delivery = Delivery(
        exclusive=exclusive,
        page_audio=audio,
        tracks=output if tracks else None,
        turn_down=turn_down,
        force=force,
    )
    corpus = _find(folder, output, pattern)
    if transcripts and not labelling.transcribe and own_formats != ("rttm",):
        corpus.meetings = with_candidates(corpus.meetings)
    words = labelling.transcribe or any(meeting.transcripts for meeting in corpus.meetings)
    for name in own_formats:
        check(None, name, transcript=words)
    check_outputs([make_folder(output / RECEIPTS) / "check", output / "diafuse.check"])

    settled, models, notes = _settle_models(options, labelling, runtime)
    samples = settled["voices"].files if settled["voices"] else ()
    delivery = replace(delivery, keep=tuple(samples))
    recipe = Recipe(output, own_formats, delivery, choices | settled, models, notes)
    voices = {file.resolve() for file in samples}  # which may lie among the meetings
    jobs = [
        Job(each, recipe) for each in corpus.meetings if not voices.issuperset(map(Path.resolve, each.files))
    ]
    due, kept = [job for job in jobs if not job.is_done()], [path for job in jobs for path in job.kept()]
    outcomes = run_all(due, scheduler, runtime) if due else {}
    kept += [path for job in due for path in job.kept()]

    for used in (*samples, *(file for meeting in corpus.meetings for file in meeting.transcripts)):
        corpus.passed_over.pop(used, None)
    said = [*notes, *corpus.notes, *corpus.passed_over_notes(folder), *(f"{path}: {KEPT}" for path in kept)]
    summary = _summary([job.meeting.name for job in jobs], outcomes, corpus, said)
    outputs = {job.meeting: job.outputs for job in jobs if job.meeting.name not in summary.failed}
    if corpus_formats and (kept := save_corpus(outputs, corpus_formats, output, force)):
        note = f"{kept[0]}: {KEPT}. Until then, the corpus's other files are left as they are"
        return replace(summary, notes=(*summary.notes, note))
    return summary


def _summary(names: list[str], outcomes: dict[str, Outcome], corpus: Corpus, notes: list[str]) -> Summary:
    done, failed = [], dict(corpus.failed)
    for name in filter(outcomes.__contains__, names):
        if isinstance(outcome := outcomes[name], BaseException):
            expected = isinstance(outcome, DiafuseError | OSError)
            failed[name] = str(outcome) if expected else f"{type(outcome).__name__}: {outcome}"
        else:
            done.append(name)
            notes += [f"{name}: {note}" for note in outcome]
    skipped = tuple(name for name in names if name not in outcomes)
    return Summary(tuple(done), skipped, failed, tuple(dict.fromkeys(notes)), corpus.passed_over)


def _spelt_out(choices: dict[str, Any]) -> dict[str, Any]:
    """`diarize`'s keywords with their defaults, so that giving a default does not make results stale."""
    call = inspect.signature(diarize).bind("", **choices)
    call.apply_defaults()
    return {name: each for name, each in call.kwargs.items() if name not in ("threads", "progress", "cancel")}


def _formats(names: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The formats of each meeting, and those of the whole corpus, which are made from its JSON or RTTM."""
    names = [name.lower() for name in ([names] if isinstance(names, str) else names)]
    own = [check(None, name).name for name in names if name not in CORPUS_FORMATS]
    whole = [name for name in names if name in CORPUS_FORMATS]
    if whole and "json" not in own:
        own.append("rttm")
    return tuple(dict.fromkeys(own)), tuple(dict.fromkeys(whole))


def _find(path: Path, output: Path, pattern: str | None) -> Corpus:
    corpus = read_manifest(path, pattern) if path.is_file() else find_meetings(path, output, pattern)
    if not corpus.meetings and not corpus.failed:
        if (path / "wav.scp").is_file():
            return _find(path / "wav.scp", output, pattern)
        notes = "".join(f"; {note}" for note in corpus.passed_over_notes(path))
        raise InputError(f"{path}: holds no audio or video files to diarize{notes}")
    return corpus


def _settle_models(
    options: Options, labelling: Labelling, runtime: Runtime
) -> tuple[dict[str, Any], tuple[str, ...], tuple[str, ...]]:
    """Resolve the models and read the voices once, so that every meeting gets the same.

    Returns the keywords that say so to `diarize`, the models' checksums, and notes.
    """
    if labelling.remember and labelling.voices is None:
        raise InputError("--remember needs --voices FOLDER, in which to store the voices")
    load_labeller(replace(labelling, voices=None, remember=False), None, runtime)  # fetches the recogniser
    voice, missing = models_for(options, runtime.progress)
    notes, known = [missing] if missing else [], None
    if labelling.voices is not None:
        from diafuse.models.embedder import load_embedder
        from diafuse.speakers.voices import Voices, naming_model, read_voices

        voice = voice or naming_model(options.voice_model, runtime.progress)
        known = labelling.voices
        if not isinstance(known, Voices):
            known = read_voices(
                Path(known).absolute(), load_embedder(voice), runtime, remember=labelling.remember
            )
        notes, known = [*notes, *known.notes], replace(known, notes=())
    settled = {
        "weighting": options.weighting,
        "voice_model": voice.absolute() if voice else "none",
        "voices": known,
    }
    return settled, (SEGMENTER.sha256, digest(voice) if voice else "none"), tuple(notes)
