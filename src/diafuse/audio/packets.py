"""From a container's packets to unbroken chunks of samples, each with its timestamp."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
from av.audio.stream import AudioStream

from diafuse.audio.container import Media
from diafuse.audio.resample import Samples
from diafuse.audio.timestamps import SLACK_SECONDS
from diafuse.errors import InputError

BATCH_SECONDS = 4.0
BATCH_PACKETS = 256
BATCH_BYTES = 1 << 20
LEAD_IN_SECONDS = 1.0  # decoded before a range's start, for lossy decoders to settle
DEMUX_ERRORS = 100  # in a row; then the rest of the file is given up


@dataclass(frozen=True)
class Batch:
    """Consecutive packets of one stream."""

    stream: AudioStream
    packets: list[av.Packet]


@dataclass(frozen=True)
class Chunk:
    """Samples that follow one another, as far as their timestamps tell."""

    time: float | None  # seconds, by the container
    tolerance: float  # seconds by which that may be off with no frame missing
    rate: int
    samples: Samples


@dataclass(frozen=True)
class Damage:
    """A packet that would not decode."""

    size: int  # bytes


def batches(media: Media, start: float) -> Iterator[Batch]:
    """The audio packets from a little before `start`, a few seconds at a time."""
    waiting: dict[int, tuple[list[av.Packet], int, float]] = {}
    streams = {stream.index: stream for stream in media.streams}
    ticks = {index: float(stream.time_base or 0) for index, stream in streams.items()}
    early = set(streams) if start > LEAD_IN_SECONDS else set()
    for packet in _demux(media):
        index = packet.stream_index
        if index in early:
            end = (packet.pts or 0) + (packet.duration or 0)
            if packet.pts is not None and end * ticks[index] - media.origin < start - LEAD_IN_SECONDS:
                continue
            early.remove(index)
        packets, size, seconds = waiting.pop(index, None) or ([], 0, 0.0)
        packets.append(packet)
        size, seconds = size + packet.size, seconds + (packet.duration or 0) * ticks[index]
        if len(packets) >= BATCH_PACKETS or size >= BATCH_BYTES or seconds >= BATCH_SECONDS:
            yield Batch(streams[index], packets)
        else:
            waiting[index] = packets, size, seconds
    for index, stream in streams.items():
        yield Batch(stream, [*waiting.get(index, ([],))[0], av.Packet()])  # an empty packet flushes


def stands_alone(stream: AudioStream) -> bool:
    """Whether each packet decodes without those before it, so that batches can be decoded side by side."""
    return stream.codec_context.name == "flac"


def decode_batch(media: Media, batch: Batch) -> tuple[AudioStream, list[Chunk | Damage]]:
    """Decode a batch. Frames are gathered inside FFmpeg, since an array for each would cost as much again."""
    codec, tick = batch.stream.codec_context, float(batch.stream.time_base or 0)
    if stands_alone(batch.stream):
        codec = av.CodecContext.create(codec.name, "r")  # type: ignore[assignment]
        codec.extradata = batch.stream.codec_context.extradata
        codec.options = {"err_detect": "crccheck+explode"}  # or a flipped bit comes out as loud noise
    found: list[Chunk | Damage] = []
    fifo, first, tolerance, rate = av.AudioFifo(), None, 0.0, 0

    def gather() -> None:
        nonlocal fifo
        if fifo.samples and (frame := fifo.read()):
            found.append(Chunk(first, tolerance, rate, _to_array(media.label, frame)))
            fifo = av.AudioFifo()

    for packet in batch.packets:
        try:
            frames = codec.decode(packet if packet.size else None)
        except av.FFmpegError:
            gather()
            found.append(Damage(packet.size))
            continue
        for frame in frames:
            time, frame.pts = None if frame.pts is None else frame.pts * tick, None
            if fifo.samples:
                if time is None or first is None or abs(time - first - fifo.samples / rate) <= tolerance:
                    try:
                        fifo.write(frame)
                        continue
                    except ValueError:  # the rate, the layout or the type has changed
                        pass
                gather()
            if rate := frame.sample_rate:
                first, tolerance = time, max(SLACK_SECONDS, min(frame.samples / rate / 2, 0.02))
                fifo.write(frame)
    gather()
    return batch.stream, found


def _demux(media: Media) -> Iterator[av.Packet]:
    """Every packet that can be reached. PyAV's iterator ends at an error, but a new one carries on."""
    errors = 0
    while errors < DEMUX_ERRORS:
        try:
            for packet in media.container.demux(media.streams):
                if packet.size:
                    errors = 0
                    yield packet
            return
        except IndexError:  # PyAV, flushing a stream that appeared after the header
            return
        except av.FFmpegError:
            errors += 1


def _to_array(label: str, frame: av.AudioFrame) -> Samples:
    try:
        samples = frame.to_ndarray()
    except ValueError:
        raise InputError(f"{label}: samples of type {frame.format.name} are not supported") from None
    return samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
