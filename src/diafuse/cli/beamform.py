"""`diafuse beamform`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import diafuse
from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars, say_notes
from diafuse.errors import InputError


@arg.with_choices(arg.audio_choices, arg.clock_choices)
def beamform(
    files: arg.Files,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The WAV file to write.")],
    delays: Annotated[Path | None, Option(metavar="FILE", help="Also write BeamformIt's .del file.")] = None,
    force: arg.Force = False,
    threads: arg.Threads = None,
    **choices: Any,
) -> None:
    """Sum the microphones into one clearer channel."""
    if output.suffix.lower() != ".wav":
        raise InputError(f"{output}: beamform writes WAV, so the name must end in .wav")
    with progress_bars() as progress:
        notes = diafuse.beamform(
            files, output, delays=delays, force=force, threads=threads, progress=progress, **choices
        )
    say_notes(notes)
