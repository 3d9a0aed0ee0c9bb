"""`diafuse live`."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars, say, say_notes, table, write
from diafuse.errors import DiafuseError, InputError

if TYPE_CHECKING:
    from diafuse.audio.decode.resample import Samples

PIPED_RATE = 16_000  # Hz, unless told
PIPE_BYTES = 1 << 20  # the most that Linux allows by default


def live(
    source: Annotated[
        str | None, Argument(metavar="[-]", help="Read 16-bit PCM from standard input, not a sound device.")
    ] = None,
    rate: Annotated[
        int | None, Option(metavar="HZ", min=1, help="The input's.  [default: the device's; 16000 for -]")
    ] = None,
    input_channels: Annotated[
        int | None, Option(metavar="N", min=1, help="In the input.  [default: the device's; 1 for -]")
    ] = None,
    channels: Annotated[str | None, Option(metavar="LIST", help="Those to use, as in 1,3-5.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="A number, or part of a name.")] = None,
    list_devices: Annotated[bool, Option("--list-devices", help="Show the sound devices.")] = False,
    latency: Annotated[float, Option(metavar="SECONDS", help="By which each moment is decided.")] = 1.0,
    record: Annotated[Path | None, Option(metavar="FILE", help="Save the audio as it comes, as WAV.")] = None,
    outputs: arg.Outputs = None,
    force: arg.Force = False,
    voices: arg.Voices = None,
    voice_model: arg.VoiceModel = None,
    transcribe: arg.Transcribe = False,
    language: arg.Language = None,
    asr_model: Annotated[
        str | None, Option(metavar="NAME", help="Whisper's.  [default: base; small for -o]")
    ] = None,
    hints: arg.Hints = None,
    threads: arg.Threads = None,
) -> None:
    """Say who is speaking while they speak. Ctrl-C ends it, and then -o gets the offline result."""
    if source == "-" and sys.platform == "linux":  # or a recorder overruns while the models load
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    from diafuse.audio.inputs import choose
    from diafuse.cli import delivery
    from diafuse.cli.live_view import viewing
    from diafuse.live import Live

    if list_devices:
        return _list_devices()
    if delivery.STDOUT in (outputs or []):
        raise InputError("-o -: standard output carries the live turns; name a file")
    inputs = [record, voice_model, *delivery.voice_inputs(voices)]
    plan = delivery.plan(outputs, None, inputs, words=transcribe, force=force)
    with ExitStack() as stack:
        label, rate, count, opened = _source(source, device, rate, input_channels)
        rows = choose(arg.audio_choices(channels)["channels"], count, label)
        with progress_bars() as progress:
            stream = Live(
                rate,
                len(rows),
                latency=latency,
                record=record,
                offline=bool(outputs),
                voices=voices,
                voice_model=voice_model,
                transcribe=transcribe,
                language=language,
                asr_model=asr_model,
                hints=hints or (),
                threads=threads,
                progress=progress,
            )
        stack.enter_context(stream)
        say_notes(stream.notes)
        fault = None
        with _stopping(stream.stop), opened as blocks, viewing(stream) as show:
            try:
                for changes in stream.follow((block[rows] for block in blocks), _note):
                    if not show(changes) and not (outputs or record):
                        return
            except DiafuseError as error:  # what came before it is still wanted
                fault = error
            show(stream.flush())
        if outputs and (stream.seconds or not fault):
            with progress_bars() as progress:
                result, recording = stack.enter_context(stream.finished(progress))
            delivery.deliver(result, plan, recording, threads, audio=False, said=stream.notes)
        if fault:
            raise fault


def _source(
    source: str | None, device: str | None, rate: int | None, channels: int | None
) -> tuple[str, int, int, AbstractContextManager[Iterator[Samples]]]:
    """The input's name, rate and channel count, and a context that gives its blocks."""
    from diafuse.live import sources

    if source is None:
        found = sources.find_device(device)
        found = replace(found, rate=rate or found.rate, channels=channels or found.channels)
        say(f"using {found.name}: {found.channels} channels at {found.rate} Hz; Ctrl-C ends it")
        return found.name, found.rate, found.channels, found.open(_note)
    if source != "-":
        raise InputError(f"{source}: live takes - or a --device; for a file, use `diafuse run`")
    if device is not None:
        raise InputError("give - or --device, not both")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("standard input: nothing is piped in")
    given = rate and channels
    rate, channels = rate or PIPED_RATE, channels or 1
    if not given:
        _note(f"standard input is taken to be --rate {rate} --input-channels {channels}")
    return "standard input", rate, channels, nullcontext(sources.read_pcm(sys.stdin.fileno(), channels))


def _list_devices() -> None:
    from diafuse.live.sources import devices

    rows = [
        (str(each.number), each.name + " (default)" * each.default, str(each.channels), str(each.rate))
        for each in devices()
    ]
    write(table([("number", "name", "channels", "rate"), *rows], "><>>"))


def _note(note: str) -> None:
    say_notes([note])


@contextmanager
def _stopping(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM only ends the input. A second does what it usually does."""

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def first(number: int, frame: object) -> None:
        stop()
        restore()

    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in usual:
            signal.signal(number, first)
        yield
    finally:
        restore()
