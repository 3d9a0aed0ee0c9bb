"""What the user brought: checking it before any slow work, then decoding it."""

import math
import os
import re
from collections.abc import Buffer, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from diafuse.audio.decode import Array, Decoded, decode_array, decode_file
from diafuse.audio.decode.container import check_limits, open_media
from diafuse.audio.decode.files import STDIN, Encoded, File, open_file
from diafuse.audio.decode.resample import Samples
from diafuse.audio.track import Scratch
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.runtime import Runtime

type Inputs = Encoded | Samples | Sequence[Encoded | Samples]  # one for each recorder
type Input = File | Array

# Folders that say what their files are, not which meeting they are of.
GENERIC_FOLDER = re.compile(
    r"(audio|sound|media|raw|wave?|flac|mp3|track|stem|channel|mic|microphone|recording)s?"
    r"([ _-]?(files|record))?",
    re.IGNORECASE,
)


def listed(inputs: Inputs, sample_rate: int | None) -> list[Any]:
    """What was given for each recorder, once it is known to be of a type that can be read."""
    several = isinstance(inputs, Iterable) and not isinstance(inputs, Mapping) and not _is_input(inputs)
    given: list[Any] = list(inputs) if several else [inputs]  # type: ignore[arg-type]
    wrong = next((type(each).__name__ for each in given if not _is_input(each)), None if given else "nothing")
    if wrong:
        raise InputError(
            "audio: give a path, a file's bytes, a binary file object or a NumPy array, "
            f"or a list of those with one for each recorder; got {'a list of ' * several}{wrong}"
        )
    if any(map(_is_array, given)):
        if not isinstance(sample_rate, Real) or not math.isfinite(sample_rate):
            raise InputError("the array: give its sample_rate, as a number of Hz")
    elif sample_rate is not None:
        label = given[0] if isinstance(given[0], str | os.PathLike) else "audio"
        raise InputError(f"{label}: sample_rate is only for arrays; a file states its own")
    if sum(isinstance(each, str) and each == STDIN for each in given) > 1:
        raise InputError("standard input: can be read only once")
    return given


def paths_of(inputs: Inputs, sample_rate: int | None) -> list[str]:
    """The files' paths, or none unless every input is a path."""
    given = listed(inputs, sample_rate)
    return list(map(os.fsdecode, given)) if all(isinstance(each, str | os.PathLike) for each in given) else []


def open_inputs(given: list[Any], sample_rate: int | None, stack: ExitStack) -> list[Input]:
    """Each of the `listed` inputs, open until the stack closes."""
    opened: list[Input] = []
    for index, each in enumerate(given):
        number = index + 1 if len(given) > 1 else None
        if _is_array(each):
            opened.append(
                Array.of(f"array {number}" if number else "the array", np.asarray(each), sample_rate or 0)
            )
        else:
            opened.append(stack.enter_context(open_file(each, number)))
    return opened


def _is_array(given: object) -> bool:
    return hasattr(given, "__array__") and not isinstance(given, np.generic)


def _is_input(given: object) -> bool:
    encoded = isinstance(given, str | os.PathLike | Buffer) and not isinstance(given, np.number)
    return encoded or _is_array(given) or hasattr(given, "read")


def check_placement(count: int, offsets: Sequence[float] | None, clock: AnyPath | None, join: bool) -> None:
    if join and (offsets is not None or clock is not None):
        raise InputError("--join puts the files end to end, so it cannot go with --offsets or --clock")
    if offsets is not None:
        if len(offsets) != count:
            raise InputError(f"--offsets needs a start time for each input: {count}, not {len(offsets)}")
        if not all(map(math.isfinite, offsets)):
            raise InputError("--offsets must be finite numbers of seconds")
        check_limits("--offsets", 1, RATE, max(map(abs, offsets)))


def find_clock(clock: AnyPath, given: list[Any]) -> int:
    """Which input that is, under whatever name."""
    real = [os.path.realpath(each) if isinstance(each, str | os.PathLike) else None for each in given]
    if os.path.realpath(clock) not in real:
        raise InputError(f"{clock}: --clock must name one of the input files")
    return real.index(os.path.realpath(clock))


def choose(channels: Sequence[int] | None, count: int, label: str) -> list[int]:
    """The chosen channels, counted from 0 and in the inputs' order."""
    if channels is None:
        return list(range(count))
    if not len(channels) or not set(channels) <= set(range(1, count + 1)):
        raise InputError(
            f"{label}: the channels are 1 to {count}, so --channels {list(channels)} cannot be used"
        )
    return sorted({int(channel) - 1 for channel in channels})


def decode_inputs(
    inputs: list[Input],
    span: tuple[float, float],
    channels: Sequence[int] | None,
    join: bool,
    scratch: Scratch,
    runtime: Runtime,
) -> list[Decoded]:
    """Check every header, then decode the inputs side by side."""
    with ExitStack() as stack:
        opened = [
            each if isinstance(each, Array) else stack.enter_context(open_media(each)) for each in inputs
        ]
        label, counts = ", ".join(each.label for each in opened), [each.channels for each in opened]
        if join and len(set(counts)) > 1:
            raise InputError(f"{label}: --join needs as many channels in each part, but they have {counts}")
        check_limits(label, counts[0] if join else sum(counts), RATE, 0)
        choose(channels, counts[0] if join else sum(counts), label)
        done, threads = [0.0] * len(opened), max(runtime.cores // len(opened), 1)

        def decode(index: int) -> Decoded:
            def advance(share: float) -> None:
                done[index] = share
                runtime.progress("decoding", sum(done) / len(done))

            if isinstance(each := opened[index], Array):
                decoded = decode_array(each, *span, scratch, threads)
            else:
                decoded = decode_file(each, *span, scratch, threads, advance)
            advance(1.0)
            return decoded

        with ThreadPoolExecutor(runtime.cores) as pool:
            try:
                futures = [pool.submit(decode, index) for index in range(len(opened))]
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                scratch.close()  # stops the other threads, which the pool waits for
                raise
        return [future.result() for future in futures]


def name_of(inputs: list[Input], join: bool) -> str:
    """One file's stem, or the folder that several share: `ES2004a` for `ES2004a/audio/*.wav`."""
    files = [Path(each.name) for each in inputs if isinstance(each, File) and each.name]
    if len(files) > 1 and not join and len(folders := {file.absolute().parent for file in files}) == 1:
        folder = folders.pop().resolve()
        names = [each.name for each in (folder, *folder.parents)]
        return next(name for name in names if not GENERIC_FOLDER.fullmatch(name)) or folder.name or "meeting"
    return files[0].stem if files else "meeting"
