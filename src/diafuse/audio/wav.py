"""Writing sound as WAV files of one channel, 16 bits and 16 kHz."""

import wave
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import numpy as np

from diafuse.dsp.units import RATE, Floats
from diafuse.files import AnyPath, atomic_write


def write_wavs(paths: Sequence[AnyPath], blocks: Iterable[Floats]) -> None:
    """Write consecutive blocks of (paths, samples), a row to each file. None appears until all are whole."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(atomic_write(path)) for path in paths]
        files = []
        for draft in drafts:  # all are closed before any takes its place
            files.append(stack.enter_context(wave.open(str(draft), "wb")))
            files[-1].setparams((1, 2, RATE, 0, "NONE", ""))
        for block in blocks:
            for file, sound in zip(files, block, strict=True):
                file.writeframesraw(np.rint(32767 * sound.clip(-1, 1)).astype(np.int16).tobytes())
