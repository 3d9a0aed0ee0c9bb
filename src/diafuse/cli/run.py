"""`diafuse run`."""

from contextlib import ExitStack
from typing import Any

from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars
from diafuse.runtime import Runtime


@arg.with_choices(
    arg.labelling_choices, arg.method_choices, arg.audio_choices, arg.clock_choices, asked=arg.output_choices
)
def run(
    files: arg.Files, asked: arg.Choices, threads: arg.Threads = None, name: arg.Name = None, **choices: Any
) -> None:
    """Diarize one meeting, from one file or several."""
    from diafuse.api.diarization import diarized
    from diafuse.cli import delivery

    inputs = [*files, choices["voice_model"], *delivery.voice_inputs(choices["voices"])]
    plan = delivery.plan(inputs=inputs, transcribe=choices["transcribe"], **asked)
    with ExitStack() as stack:
        with progress_bars() as progress:
            opened = diarized(files, Runtime(threads, progress), name=name, **choices)
            found, recording = stack.enter_context(opened)
        delivery.deliver(found, plan, recording, threads)
