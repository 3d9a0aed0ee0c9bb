"""What a command does with a result: its outputs are checked first, and afterwards saved and printed."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from diafuse import formats
from diafuse.api.delivery import Delivery, read_words
from diafuse.cli.terminal import progress_bars, say_notes, table, write
from diafuse.errors import InputError
from diafuse.files import AnyPath, check_outputs, make_folder
from diafuse.result import PageAudio, Result
from diafuse.runtime import Runtime

if TYPE_CHECKING:
    from diafuse.audio.recording import Recording

STDOUT = Path("-")


@dataclass(frozen=True)
class Plan:
    """Outputs that are known to be possible."""

    delivery: Delivery
    printed: str | None  # the format for stdout


def plan(
    outputs: Sequence[Path] | None,
    format: str | None,
    inputs: Iterable[AnyPath | None],
    words: bool = False,
    *,
    speakers: Sequence[str] = (),
    transcribe: bool = False,
    transcript: Path | None = None,
    rename: Sequence[str] | None = None,
    exclusive: bool = False,
    no_audio: bool = False,
    tracks: Path | None = None,
    turn_down: float | None = None,
    force: bool = False,
) -> Plan:
    """Check the output options. `words` says whether the result has any already.

    `format` is for a file whose extension leaves it open, as .json does, and otherwise for stdout.
    """
    if transcribe and transcript:
        raise InputError("give either --transcribe or --transcript, not both")
    outputs, words = outputs or [], words or transcribe or transcript is not None
    wanted = formats.check(None, format or "rttm", transcript=words)
    paths = [path for path in outputs if path != STDOUT]
    keep = tuple(filter(None, [*inputs, transcript]))
    check_outputs(paths, keep, force=force)
    taken = [path for path in paths if format and STDOUT not in outputs and _could_be(path, wanted)]
    delivery = Delivery(
        files={p: (wanted if p in taken else formats.check(p, transcript=words)).name for p in paths},
        names=read_names(rename or [], speakers),
        transcript=read_words(transcript),
        exclusive=exclusive,
        page_audio=not no_audio,
        tracks=tracks,
        turn_down=turn_down,
        keep=keep,
        force=force,
    )
    if tracks:
        check_outputs([make_folder(tracks) / "diafuse.check"])
    printed = STDOUT in outputs or (format and not taken)
    if printed and wanted.binary and sys.stdout.isatty():
        raise InputError(f"{wanted.name} is not text; save it with -o FILE{wanted.extension}")
    return Plan(delivery, wanted.name if printed else None)


def deliver(
    found: Result,
    plan: Plan,
    recording: Recording | None,
    threads: int | None = None,
    audio: PageAudio = True,
    said: Sequence[str] = (),
) -> None:
    """Save and print. A page plays `audio` if the recording is not open. Notes in `said` are not repeated."""
    result = plan.delivery.finish(found)
    say_notes(note for note in result.notes if note not in said)
    audio = plan.delivery.page_audio and (recording or audio)
    plan.delivery.save(result, audio)
    if plan.printed:
        write(formats.render(result, plan.printed, audio=audio))
    elif not plan.delivery.files:
        text = formats.dumps(result, "txt") if result.transcript else _turns(result)
        write(f"{text}\n{_talk_time(result)}")
    elif sys.stdout.isatty():
        write(_talk_time(result))
    if plan.delivery.tracks and recording:
        with progress_bars() as progress:
            plan.delivery.save_tracks(found, recording, Runtime(threads, progress))


def voice_inputs(voices: Path | None) -> list[Path]:
    """The files that `--voices` reads."""
    if voices is None:
        return []
    from diafuse.speakers.folder import voice_files

    return voice_files(voices)


def read_names(renames: Sequence[str], speakers: Sequence[str] = ()) -> dict[str, str]:
    """OLD=NEW pairs. Names may hold "=" and ",", so the text is cut only around a speaker's label."""
    label = "|".join([*map(re.escape, sorted(speakers, key=len, reverse=True)), r"SPEAKER_\d+"])
    names = {}
    for pair in (pair for text in renames for pair in re.split(rf",\s*(?=(?:{label})=)", text)):
        if not (found := re.fullmatch(rf"({label}|[^=]+?)\s*=\s*(\S.*?)\s*", pair, re.DOTALL)):
            raise InputError(f"--rename {pair}: write OLD=NEW, as in 'SPEAKER_00=Ann Lee'")
        names[found[1]] = found[2]
    return names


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
