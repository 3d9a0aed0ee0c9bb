"""From several microphones to one clearer channel."""

import os
from threading import Event
from typing import Any

from diafuse.audio.inputs import Inputs, listed
from diafuse.audio.recording import open_recording
from diafuse.audio.wav import wav_writer
from diafuse.dsp.units import RATE
from diafuse.files import AnyPath, atomic_write, check_outputs
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread
from diafuse.spatial import beamform as summing
from diafuse.spatial.steering import steer


def beamform(
    audio: Inputs,
    output: AnyPath,
    *,
    delays: AnyPath | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
    **choices: Any,
) -> tuple[str, ...]:
    """Sum the microphones into one clearer channel, as BeamformIt does, and return any warnings.

    `output` is a WAV file of 16 bits at 16 kHz, and `delays` a file in BeamformIt's .del layout. Neither
    replaces a file that diafuse did not write, unless `force` is given. The `choices` are `diarize`'s for the
    audio: sample_rate, channels, start, end, offsets, clock and join.
    """
    runtime = Runtime(threads, progress, cancel)
    given = listed(audio, choices.get("sample_rate"))
    inputs = [path for path in given if isinstance(path, str | os.PathLike)]
    check_outputs([output, delays] if delays else [output], inputs, force=force)
    with one_blas_thread(), open_recording(given, runtime=runtime, **choices) as recording:
        steering = steer(recording, runtime)
        with atomic_write(output) as draft, wav_writer(draft, RATE, 16) as write:
            for block in summing.beamform(recording, steering, runtime):
                write(block)
        if delays:
            summing.write_delays(delays, steering, recording.start)
        return recording.notes
