"""What `run` and `convert` do with a result: check the plan first, then name, transcribe, save and print."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import diafuse
from diafuse import formats
from diafuse.cli.terminal import progress_bars, table, write
from diafuse.errors import InputError
from diafuse.files import AnyPath, check_outputs, make_folder
from diafuse.result import PageAudio, Result

STDOUT = Path("-")


@dataclass(frozen=True)
class Plan:
    """Outputs that are known to be possible."""

    files: dict[Path, str]  # with the format of each
    printed: str | None  # the format for stdout


def plan(outputs: Sequence[Path], format: str | None, inputs: Iterable[AnyPath | None], words: bool) -> Plan:
    """`format` is for a file whose extension leaves it open, as .json does, and otherwise for stdout."""
    wanted = formats.check(None, format or "rttm", transcript=words)
    paths = [path for path in outputs if path != STDOUT]
    check_outputs(paths, filter(None, inputs))
    taken = [path for path in paths if format and STDOUT not in outputs and _could_be(path, wanted)]
    files = {
        path: (wanted if path in taken else formats.check(path, transcript=words)).name for path in paths
    }
    return Plan(files, wanted.name if STDOUT in outputs or (format and not taken) else None)


def voice_inputs(voices: Path | None) -> list[Path]:
    """The files that `--voices` reads."""
    if voices is None:
        return []
    from diafuse.speakers.voices import voice_files

    return voice_files(voices)


def check_tracks(folder: Path | None, audio: Sequence[AnyPath] | Result) -> None:
    """Refuse tracks that cannot be written, or whose recording cannot be read once more."""
    if folder is None:
        return
    if isinstance(audio, Result):
        from diafuse.audio.reopening import own_files

        audio = own_files(audio)
    for path in map(Path, audio):
        if path == STDOUT or path.is_fifo() or path.is_char_device():
            raise InputError(f"{path}: --tracks reads the recording again, so it needs a file, not a pipe")
    check_outputs([make_folder(folder) / "diafuse.check"])


def read_words(path: Path | None) -> Any:
    """The transcript in a file, if one is named."""
    if path is None:
        return None
    from diafuse.transcript.reading import read_transcript

    return read_transcript(path)


def read_names(renames: Sequence[str], speakers: Sequence[str] = ()) -> dict[str, str]:
    """OLD=NEW pairs. Names may hold "=" and ",", so the text is cut only around a speaker's label."""
    label = "|".join([*map(re.escape, sorted(speakers, key=len, reverse=True)), r"SPEAKER_\d+"])
    names = {}
    for pair in (pair for text in renames for pair in re.split(rf",\s*(?=(?:{label})=)", text)):
        if not (found := re.fullmatch(rf"({label}|[^=]+?)\s*=\s*(\S.*?)\s*", pair, re.DOTALL)):
            raise InputError(f"--rename {pair}: write OLD=NEW, as in 'SPEAKER_00=Ann Lee'")
        names[found[1]] = found[2]
    return names


def without_absent(result: Result, names: dict[str, str]) -> tuple[Result, dict[str, str]]:
    """A name for a speaker who was not found becomes a note: it is no reason to lose a run's work."""
    notes = [
        f"no speaker is called {old}, so nobody is named {names[old]}"
        for old in names.keys() - result.speakers
    ]
    present = {old: new for old, new in names.items() if old in result.speakers}
    return replace(result, notes=(*result.notes, *sorted(notes))), present


def finish(result: Result, names: dict[str, str], exclusive: bool, words: Any) -> Result:
    """The result as the user asked for it."""
    result = result.rename(names) if names else result
    result = result.exclusive() if exclusive else result
    return result if words is None else result.with_transcript(words)


def deliver(result: Result, plan: Plan, audio: PageAudio) -> None:
    """Save and print. Pages come last, as they are slow and may fail for want of their audio."""
    for path, format in sorted(plan.files.items(), key=lambda item: item[1] == "html"):
        result.save(path, format=format, audio=audio)
    if plan.printed:
        write(formats.dumps(result, plan.printed, audio=audio))
    elif not plan.files:
        write(
            f"{formats.dumps(result, 'txt') if result.transcript else _turns(result)}\n{_talk_time(result)}"
        )
    elif sys.stdout.isatty():
        write(_talk_time(result))


def deliver_tracks(
    result: Result,
    names: dict[str, str],
    folder: Path | None,
    audio: Sequence[Path] | None,
    keep: Iterable[AnyPath | None],
    threads: int | None,
) -> None:
    """Tracks are made from the turns with their overlap, even if the other outputs are exclusive."""
    if folder is not None:
        with progress_bars() as progress:
            settings: dict[str, Any] = {"keep": filter(None, keep), "threads": threads, "progress": progress}
            diafuse.save_tracks(result.rename(names), folder, audio=audio, **settings)


def _could_be(path: Path, format: formats.Format) -> bool:
    def fits(format: formats.Format) -> bool:
        return any(f"x{extension}".lower().endswith(path.suffix.lower()) for extension in format.extensions)

    return fits(format) or not any(map(fits, formats.FORMATS.values()))


def _turns(result: Result) -> str:
    rows = [(_clock(turn.start), _clock(turn.end), turn.speaker) for turn in result.turns]
    return table([("start", "end", "speaker"), *rows], ">><")


def _talk_time(result: Result) -> str:
    if not (seconds := result.talk_time):
        return "No speech was found.\n"
    total = sum(seconds.values())
    rows = [(speaker, _clock(own), f"{own / total:.0%}") for speaker, own in seconds.items()]
    return table([("speaker", "talk time", "share"), *rows], "<>>")


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}") + f":{tenths / 10:04.1f}"
