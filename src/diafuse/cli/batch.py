"""`diafuse batch`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import diafuse
from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars, say, say_notes


@arg.with_choices(arg.labelling_choices, arg.method_choices, arg.audio_choices)
def batch(
    corpus: Annotated[
        Path,
        Argument(metavar="CORPUS", help="A folder of meetings, a wav.scp or a lhotse recording manifest."),
    ],
    output: arg.OutputFolder,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="NAME",
            help="What to write. Repeatable.  [default: rttm]",
        ),
    ] = None,
    pattern: Annotated[
        str | None, Option(metavar="GLOB", help="Use only each meeting's files that match, as in '*Array1*'.")
    ] = None,
    no_transcripts: Annotated[
        bool, Option("--no-transcripts", help="Ignore transcripts that lie beside the audio.")
    ] = False,
    exclusive: arg.Exclusive = False,
    no_audio: arg.NoAudio = False,
    tracks: Annotated[
        bool, Option("--tracks", help="Write a WAV file for each speaker into <name>.tracks.")
    ] = False,
    turn_down: arg.TurnDown = None,
    force: arg.Force = False,
    threads: arg.Threads = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    **choices: Any,
) -> None:
    """Diarize a corpus of meetings, skipping those already done."""
    with progress_bars() as progress:
        summary = diafuse.diarize_folder(
            corpus,
            output,
            formats=arg.items(*formats or ["rttm"]),
            pattern=pattern,
            transcripts=not no_transcripts,
            exclusive=exclusive,
            audio=not no_audio,
            tracks=tracks,
            turn_down=turn_down,
            force=force,
            scheduler=scheduler,
            threads=threads,
            progress=progress,
            **choices,
        )
    say_notes(summary.notes)
    for name, cause in summary.failed.items():
        say(f"error: {name}: {cause}")
    say(f"{len(summary.done)} done, {len(summary.skipped)} already done, {len(summary.failed)} failed")
    if summary.failed:
        raise Exit(1)
