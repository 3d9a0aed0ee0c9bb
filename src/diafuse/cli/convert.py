"""`diafuse convert`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import diafuse
from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars
from diafuse.runtime import Runtime


@arg.with_choices(arg.labelling_choices, asked=arg.output_choices)
def convert(
    file: Annotated[Path, Argument(metavar="RESULT", help="A result's JSON, RTTM, or a corrected file.")],
    asked: arg.Choices,
    audio: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The recording, if it has moved. Repeatable.")
    ] = None,
    name: arg.Name = None,
    voice_model: arg.VoiceModel = None,
    threads: arg.Threads = None,
    **choices: Any,
) -> None:
    """Write a saved result in other formats, without diarizing again."""
    from diafuse.api.labelling import Labelling, labelled
    from diafuse.cli import delivery

    saved, labelling = diafuse.load(file), Labelling(**choices)
    saved = replace(saved, name=name or saved.name)
    inputs = [file, *(audio or []), voice_model, *delivery.voice_inputs(choices["voices"])]
    plan = delivery.plan(
        inputs=inputs,
        words=bool(saved.transcript),
        speakers=saved.speakers,
        transcribe=labelling.transcribe,
        **asked,
    )
    if not labelling.names:  # nothing slow would be lost, so a name for nobody is an error
        saved.rename(plan.delivery.names)
    said = saved.notes if file.suffix.lower() == ".json" else ()  # other files' notes are from reading them
    with ExitStack() as stack:
        with progress_bars() as progress:
            opened = labelled(
                saved,
                labelling,
                Runtime(threads, progress),
                voice_model=voice_model,
                audio=audio or None,
                needs_audio=bool(plan.delivery.tracks),
            )
            found, recording = stack.enter_context(opened)
        delivery.deliver(found, plan, recording, threads, audio or True, said)
