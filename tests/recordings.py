"""Builds recordings as people bring them, from the example meeting."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
import soxr

from diafuse.audio.recording import open_recording
from diafuse.runtime import Runtime, no_progress

RATE = 16_000
EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "meeting.flac"


@cache
def meeting():
    """The example as (4, samples), read-only."""
    with av.open(str(EXAMPLE)) as container:
        audio = np.hstack([frame.to_ndarray().reshape(-1, 4).T for frame in container.decode()])
    audio = (audio / 32768).astype(np.float32)
    audio.flags.writeable = False
    return audio


def cut(audio, start, stop=None):
    return audio[..., round(start * RATE) : None if stop is None else round(stop * RATE)]


def noise(shape, level, seed=0):
    return level * np.random.default_rng(seed).standard_normal(shape, np.float32)


def tone(hz, samples, level):
    return (level * np.sin(2 * np.pi * hz / RATE * np.arange(samples))).astype(np.float32)


def drifted(audio, ppm):
    """As recorded on a clock that runs that much faster."""
    return soxr.resample(audio.T, RATE, RATE * (1 + ppm * 1e-6)).T


def without(audio, start, seconds):
    """As recorded by a device that lost that stretch."""
    return np.concatenate([cut(audio, 0, start), cut(audio, start + seconds)], axis=-1)


def turns():
    """The example's reference as (start, end, speaker)."""
    rows = [line.split() for line in EXAMPLE.with_suffix(".rttm").read_text().splitlines()]
    return [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]


def solo(*speakers):
    """One microphone while only those people speak, and digital silence otherwise."""
    gate = np.zeros(meeting().shape[1], np.float32)
    for start, end, speaker in sorted(turns(), key=lambda turn: turn[2] not in speakers):
        cut(gate, start, end)[:] = speaker in speakers
    return meeting()[0] * gate


def write(path, *streams, codec=None, rate=RATE, format=None, options=None, delay=0.0, gap=None, video=False):
    """Encode each (channels, samples) array as a stream, leaving out a `gap` of (start, seconds)."""
    codec = codec or {".flac": "flac", ".wav": "pcm_s16le", ".mp3": "libmp3lame"}[path.suffix]
    with path.open("wb") as file, av.open(file, "w", format, options) as output:
        encoders = []
        for audio in map(np.atleast_2d, streams):
            layout = {1: "mono", 2: "stereo", 4: "4.0", 8: "7.1"}.get(len(audio), f"{len(audio)} channels")
            encoder = output.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
            encoder.codec_context.bit_rate = len(audio) * (48_000 if rate < 32_000 else 56_000)
            encoders.append(
                (encoder, layout, audio.T if rate == RATE else soxr.resample(audio.T, RATE, rate))
            )
        if video:
            picture = output.add_stream("mpeg4", 1, width=16, height=16)
            for second in range(3):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                frame.pts = second
                output.mux(picture.encode(frame))
            output.mux(picture.encode(None))
        for encoder, layout, audio in encoders:
            frames = [_frame(audio, at, rate, layout, delay) for at in range(0, len(audio), rate)]
            for packet in [packet for frame in [*frames, None] for packet in encoder.encode(frame)]:
                if not gap or not 0 <= packet.pts * packet.time_base - gap[0] < gap[1]:
                    output.mux(packet)
    return path


def _frame(audio, at, rate, layout, delay):
    frame = av.AudioFrame.from_ndarray(np.float32(audio[at : at + rate]).reshape(1, -1).copy(), "flt", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, at + round(delay * rate), Fraction(1, rate)
    return frame


def write_each(folder, *arrays):
    return [write(folder / f"mic{n}.wav", audio) for n, audio in enumerate(arrays)]


def load(inputs, threads=None, progress=no_progress, **options):
    """A closed Recording, for what it reports, and all its audio."""
    if isinstance(inputs, np.ndarray):
        options.setdefault("sample_rate", RATE)
    with open_recording(inputs, runtime=Runtime(threads, progress), **options) as recording:
        return recording, recording.read(0, recording.samples)


def likeness(a, b):
    """The correlation of two signals at no lag."""
    a, b = a[..., : b.shape[-1]].ravel().astype(float), b[..., : a.shape[-1]].ravel().astype(float)
    return a @ b / np.sqrt((a @ a) * (b @ b))


def lag(signal, original, at, seconds=2.0):
    """By how many samples a signal is late around a time, to a thirty-second of one."""
    a, b = (cut(x, at, at + seconds) for x in (signal, original))
    size = 2 * len(b)
    cross = np.fft.rfft(a, size) * np.fft.rfft(b, size).conj()
    whole = int(np.fft.fftfreq(size, 1 / size)[np.fft.irfft(cross).argmax()].round())
    fine = whole + np.arange(-32, 33) / 32
    cross, radians = cross[::16], 2 * np.pi * np.fft.rfftfreq(size)[::16]
    return fine[(np.exp(1j * np.outer(fine, radians)) @ cross).real.argmax()]
