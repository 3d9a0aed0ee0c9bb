"""What the user brought: checking it before any slow work, then decoding it."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path

from diafuse.audio.decode import Decoded, decode_file
from diafuse.audio.decode.container import STDIN, check_limits, open_media
from diafuse.audio.decode.resample import Samples
from diafuse.audio.track import Scratch
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.runtime import Runtime

type Inputs = AnyPath | Sequence[AnyPath] | Samples


def paths_of(inputs: Inputs, sample_rate: int | None) -> list[str]:
    """The files, or none for an array."""
    if hasattr(inputs, "__array__"):
        if sample_rate is None:
            raise InputError("the array: give its sample_rate")
        return []
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("give a path, several paths, or one NumPy array of (channels, samples)")
    if sample_rate is not None:
        raise InputError(f"{given[0]}: sample_rate is only for arrays; a file states its own")
    paths = [os.fspath(path) for path in given]
    if paths.count(STDIN) > 1:
        raise InputError("standard input: can be read only once")
    return paths


def check_placement(
    paths: list[str], offsets: Sequence[float] | None, clock: AnyPath | None, join: bool
) -> None:
    if join and (offsets is not None or clock is not None):
        raise InputError("--join puts the files end to end, so it cannot go with --offsets or --clock")
    if offsets is not None:
        if len(offsets) != max(len(paths), 1):
            raise InputError(
                f"--offsets needs a start time for each input: {max(len(paths), 1)}, not {len(offsets)}"
            )
        if not all(map(math.isfinite, offsets)):
            raise InputError("--offsets must be finite numbers of seconds")
        check_limits("--offsets", 1, RATE, max(map(abs, offsets)))


def find_clock(clock: AnyPath, paths: list[str]) -> int:
    """Which input that is, under whatever name."""
    real = [os.path.realpath(path) for path in paths]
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


def decode_files(
    paths: list[str],
    span: tuple[float, float],
    channels: Sequence[int] | None,
    join: bool,
    scratch: Scratch,
    runtime: Runtime,
) -> list[Decoded]:
    """Check every header, then decode the files side by side."""
    with ExitStack() as stack:
        files = [stack.enter_context(open_media(path)) for path in paths]
        label = ", ".join(media.label for media in files)
        counts = [sum(stream.codec_context.channels for stream in media.streams) for media in files]
        if join and len(set(counts)) > 1:
            raise InputError(f"{label}: --join needs as many channels in each part, but they have {counts}")
        check_limits(label, counts[0] if join else sum(counts), RATE, 0)
        choose(channels, counts[0] if join else sum(counts), label)
        done = [0.0] * len(files)

        def decode(index: int) -> Decoded:
            def advance(share: float) -> None:
                done[index] = share
                runtime.progress("decoding", sum(done) / len(done))

            decoded = decode_file(files[index], *span, scratch, max(runtime.cores // len(files), 1), advance)
            advance(1.0)
            return decoded

        with ThreadPoolExecutor(runtime.cores) as pool:
            try:
                futures = [pool.submit(decode, index) for index in range(len(files))]
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                scratch.close()  # stops the other threads, which the pool waits for
                raise
        return [future.result() for future in futures]


def name_of(paths: list[str], join: bool) -> str:
    """One file's stem, or the folder that several share."""
    files = [Path(path) for path in paths if path != STDIN]
    if len(files) > 1 and not join and len(folders := {file.absolute().parent for file in files}) == 1:
        return folders.pop().resolve().name or "meeting"
    return files[0].stem if files else "meeting"
