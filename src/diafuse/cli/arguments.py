"""The options that several sub-commands share, and the reading of their values."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from diafuse.errors import InputError
from diafuse.options import METHODS, STREAMS, WEIGHTINGS, Options

type Choices = dict[str, Any]  # keyword arguments for the library
type Group = Callable[..., Choices]  # its parameters are options
type Command = Callable[..., Any]

Files = Annotated[
    list[str], Argument(metavar="FILES", help="Audio or video of one meeting; - is standard input.")
]
Outputs = Annotated[
    list[Path] | None,
    Option("--output", "-o", metavar="FILE", help="Write this, in the format of its extension. Repeatable."),
]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")]
Format = Annotated[
    str | None, Option("--format", metavar="NAME", help="Print this format, such as rttm, json, txt or srt.")
]
Transcript = Annotated[
    Path | None, Option(metavar="FILE", help="A recogniser's JSON, SRT or WebVTT, whose words get speakers.")
]
Transcribe = Annotated[bool, Option("--transcribe", help="Recognise the words. Needs the asr extra.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as de.  [default: detected]")]
Hints = Annotated[
    list[str] | None, Option("--hint", metavar="TEXT", help="Names or terms to spell right. Repeatable.")
]
Rename = Annotated[
    list[str] | None,
    Option(metavar="OLD=NEW", help="Name a speaker; one name for two merges them. Repeatable."),
]
Voices = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Name speakers from samples such as 'Ann Lee.wav', or from named results."),
]
NameByFile = Annotated[bool, Option("--name-by-file", help="Name each speaker after their own input file.")]
VoiceModel = Annotated[str | None, Option(metavar="FILE|none", help="Use this voice model, or none at all.")]
Tracks = Annotated[
    Path | None, Option(metavar="FOLDER", help="Write a full-length WAV file for each speaker.")
]
TurnDown = Annotated[
    float | None,
    Option(metavar="DB", help="Turn a track down by this much between turns, instead of silence."),
]
Exclusive = Annotated[bool, Option("--exclusive", help="One speaker at a time.")]
NoAudio = Annotated[bool, Option("--no-audio", help="Leave the recording out of an HTML page.")]
Force = Annotated[bool, Option("--force", help="Replace even files that are not as diafuse wrote them.")]
Name = Annotated[
    str | None, Option(metavar="ID", help="The recording's id, as in RTTM.  [default: from the file's name]")
]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]


def method_choices(
    speakers: Annotated[int | None, Option(metavar="N", help="How many people speak, if known.")] = None,
    min_speakers: Annotated[int | None, Option(metavar="N", help="At least this many.")] = None,
    max_speakers: Annotated[int | None, Option(metavar="N", help="At most this many.")] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = Options.method,
    streams: Annotated[str | None, Option(metavar="LIST", help=f"Some of {','.join(STREAMS)}.")] = None,
    weighting: Annotated[
        str, Option(metavar="RULE", help=f"{', '.join(WEIGHTINGS)}, or weights such as mfcc=0.9,delay=0.1.")
    ] = "auto",
    voice_model: VoiceModel = None,
) -> Choices:
    return {
        "speakers": speakers,
        "min_speakers": min_speakers,
        "max_speakers": max_speakers,
        "method": method,
        "streams": None if streams is None else items(streams),
        "weighting": _weights(weighting) if "=" in weighting else weighting,
        "voice_model": voice_model,
    }


def labelling_choices(
    transcribe: Transcribe = False,
    language: Language = None,
    asr_model: Annotated[
        str | None, Option(metavar="NAME", help="A Whisper size, a Hub repository or a folder.")
    ] = None,
    hints: Hints = None,
    voices: Voices = None,
    name_by_file: NameByFile = False,
    remember: Annotated[
        bool, Option("--remember", help="Store the voices in --voices, to know them in later meetings.")
    ] = False,
) -> Choices:
    return locals() | {"hints": tuple(hints or ())}


def output_choices(
    outputs: Outputs = None,
    format: Format = None,
    transcript: Transcript = None,
    rename: Rename = None,
    exclusive: Exclusive = False,
    no_audio: NoAudio = False,
    tracks: Tracks = None,
    turn_down: TurnDown = None,
    force: Force = False,
) -> Choices:
    return locals()


def audio_choices(
    channels: Annotated[
        str | None, Option(metavar="LIST", help="Channels to use, from 1 through all the files, as in 1,3-5.")
    ] = None,
    start: Annotated[str | None, Option(metavar="TIME", help="Begin here: seconds, or 1:02:03.")] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Stop here.")] = None,
    join: Annotated[bool, Option("--join", help="The files are one recorder's consecutive parts.")] = False,
) -> Choices:
    return {
        "channels": None if channels is None else [n for item in items(channels) for n in _range(item)],
        "start": None if start is None else _seconds(start, "--start"),
        "end": None if end is None else _seconds(end, "--end"),
        "join": join,
    }


def clock_choices(
    offsets: Annotated[
        str | None, Option(metavar="LIST", help="When each file starts, as in 0,12.5, instead of aligning.")
    ] = None,
    clock: Annotated[
        str | None, Option(metavar="FILE", help="Give times on this file's clock.  [default: the earliest]")
    ] = None,
) -> Choices:
    times = None if offsets is None else [_seconds(item, "--offsets") for item in items(offsets)]
    return {"offsets": times, "clock": clock}


def with_choices(*groups: Group, **named: Group) -> Callable[[Command], Command]:
    """Give a command each group's parameters as options.

    It gets what a named group returns as the argument of that name, and what the others do as `**choices`.
    """

    def decorate(command: Command) -> Command:
        parameters = inspect.signature(command).parameters.values()
        own = [each for each in parameters if each.kind != each.VAR_KEYWORD and each.name not in named]
        added = {group: inspect.signature(group).parameters for group in (*named.values(), *groups)}

        @wraps(command, assigned=("__name__", "__doc__"))
        def wrapper(**given: Any) -> Any:
            read = {group: group(**{name: given.pop(name) for name in added[group]}) for group in added}
            for group in groups:
                given |= read[group]
            return command(**given, **{name: read[group] for name, group in named.items()})

        everything = [*own, *(each for parameters in added.values() for each in parameters.values())]
        wrapper.__signature__ = inspect.Signature(everything)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in everything}
        return wrapper

    return decorate


def items(*lists: str) -> tuple[str, ...]:
    """The items of comma-separated lists."""
    return tuple(item.strip() for text in lists for item in text.split(",") if item.strip())


def _weights(text: str) -> dict[str, float]:
    try:
        pairs = [(name.strip(), float(weight)) for name, weight in (item.split("=") for item in items(text))]
    except ValueError:
        raise InputError(f"--weighting {text}: write fixed weights as in mfcc=0.9,delay=0.1") from None
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"--weighting {text}: a stream is named twice")
    return dict(pairs)


def _range(item: str) -> range:
    found = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", item)
    if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise InputError(f"--channels {item}: write numbers and rising ranges, as in 1,3-5")
    return numbers


def _seconds(text: str, option: str) -> float:
    if not (found := re.fullmatch(r"([-+]?)((?:\d+:){0,2}(?:\d+\.?\d*|\.\d+))", text.strip())):
        raise InputError(f"{option} {text}: write a time as seconds (90.5) or as 1:30 or 1:02:03")
    seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(found[2].split(":"))))
    return -seconds if found[1] == "-" else seconds
