"""From a container's packets to unbroken chunks of samples, each with its timestamp."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
from av.audio.stream import AudioStream

from diafuse.audio.decode.container import BARE_FORMATS, Media
from diafuse.audio.decode.resample import Samples
from diafuse.audio.decode.timestamps import agrees
from diafuse.errors import InputError

BATCH_SECONDS = 4.0
BATCH_PACKETS = 256
BATCH_BYTES = 1 << 20
LEAD_IN_SECONDS = 1.0  # decoded before a range's start, for lossy decoders to settle
LARGEST_BARE_FRAME = 4096  # bytes
TAGS = (b"ID3", b"TAG", b"APETAGEX")  # between files that were joined end to end; they take no time
TAG_BYTES = 128  # such as the one that starts each segment of a broadcast
DEMUX_ERRORS = 100  # in a row; then the rest of the file is given up


@dataclass(frozen=True)
class Batch:
    """Consecutive packets of one stream."""

    stream: AudioStream
    packets: list[av.Packet | Damage]


@dataclass(frozen=True)
class Chunk:
    """Samples that follow one another, as far as their timestamps tell."""

    time: float | None  # seconds, by the container
    frame: float  # seconds in its last frame
    rate: int
    samples: Samples
    size: int  # bytes that it was decoded from


@dataclass(frozen=True)
class Damage:
    """Part of a file that holds no audio where it should."""

    size: int  # bytes


type Found = tuple[AudioStream, list[Chunk | Damage]]  # in a batch


def batches(media: Media, start: float) -> Iterator[Batch]:
    """The audio packets from a little before `start`, a few seconds at a time."""
    waiting: dict[int, tuple[list[av.Packet | Damage], int, float]] = {}
    streams = {stream.index: stream for stream in media.streams}
    ticks = {index: float(stream.time_base or 0) for index, stream in streams.items()}
    early = set(streams) if start > LEAD_IN_SECONDS and media.steady else set()
    resynchronises, expected = media.container.format.name == "aac", None  # it skips rubbish without a word
    for count, packet in enumerate(_demux(media)):
        index = packet.stream_index
        if index in early:
            end = (packet.pts or 0) + (packet.duration or 0)
            if packet.pts is not None and end * ticks[index] - media.origin < start - LEAD_IN_SECONDS:
                if count % BATCH_PACKETS == 0:
                    yield Batch(streams[index], [])  # so that the caller can stop
                continue
            early.remove(index)
        packets, size, seconds = waiting.pop(index, ([], 0, 0.0))
        if resynchronises and packet.pos is not None:
            if expected is not None and packet.pos - expected > TAG_BYTES:
                packets.append(Damage(packet.pos - expected))
            expected = packet.pos + packet.size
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


def decode_batch(media: Media, batch: Batch) -> Found:
    """Decode a batch. Frames are gathered inside FFmpeg, since an array for each would cost as much again."""
    codec, tick = batch.stream.codec_context, float(batch.stream.time_base or 0)
    if stands_alone(batch.stream):
        codec = av.CodecContext.create(codec.name, "r")  # type: ignore[assignment]
        codec.extradata = batch.stream.codec_context.extradata
        codec.options = {"err_detect": "crccheck+explode"}  # or a flipped bit comes out as loud noise
    found: list[Chunk | Damage] = []
    fifo, first, length, rate, size = av.AudioFifo(), None, 0.0, 0, 0

    def gather() -> None:
        nonlocal fifo, size
        if fifo.samples and (frame := fifo.read()):
            found.append(Chunk(first, length, rate, _to_array(media.label, frame), size))
            fifo, size = av.AudioFifo(), 0

    timed, bare = media.timed, media.container.format.name in BARE_FORMATS
    for packet in batch.packets:
        if isinstance(packet, Damage):
            gather()
            found.append(packet)
            continue
        try:
            frames = codec.decode(packet if packet.size else None)
            # A bare stream's parser puts rubbish into the next packet, where the decoder may skip it.
            intact = not bare or packet.size < LARGEST_BARE_FRAME
        except av.FFmpegError:
            intact = False
        if not intact:
            gather()
            found.append(Damage(0 if bytes(packet).startswith(TAGS) else packet.size))
            continue
        for frame in frames:
            time, frame.pts = frame.pts * tick if timed and frame.pts is not None else None, None
            if fifo.samples:
                if time is None or (first is not None and agrees(time, first + fifo.samples / rate, length)):
                    try:
                        fifo.write(frame)
                        length = frame.samples / rate
                        continue
                    except ValueError:  # the rate, the layout or the type has changed
                        pass
                gather()
            if rate := frame.sample_rate:
                first, length = time, frame.samples / rate
                fifo.write(frame)
        size += packet.size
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
