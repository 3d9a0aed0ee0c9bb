"""The audio in a page: the channels and the span that were diarized, mixed down to a small MP3."""

import io
from contextlib import nullcontext

import av
import numpy as np

from diafuse.audio.recording import Recording
from diafuse.audio.reopening import reopen
from diafuse.dsp.units import RATE, to_samples
from diafuse.formats.sources import locate
from diafuse.result import PageAudio, Result

# Every browser plays MP3, and at a constant rate seeks in it exactly. Opus is no faster at a like size.
BIT_RATE = 24_000  # 11 MB an hour
CODEC_DELAY = 1105  # samples that LAME and a decoder put before the first
BLOCK = 10 * RATE  # samples
EXCERPTS = 64  # of a second each, from which the level is set
PEAK = 0.5  # of full scale, for all but a thousandth of the samples
MOST_GAIN = 4.0  # the channels come levelled, so excerpts that ask for more have missed the speech


def soundtrack(result: Result, audio: PageAudio) -> bytes:
    """An MP3 that begins at `result.start`; empty if there is no audio to be had. A recording stays open."""
    if not audio or (audio is True and not locate(result)) or result.end <= result.start:
        return b""
    files = None if audio is True else audio
    with nullcontext(files) if isinstance(files, Recording) else reopen(result, files) as recording:
        last = min(to_samples(result.end - recording.start), recording.samples)
        return _encode(recording, to_samples(result.start - recording.start), last)


def _encode(recording: Recording, first: int, last: int) -> bytes:
    """The recording between two samples."""
    mp3, gain = io.BytesIO(), _gain(recording)
    with av.open(mp3, "w", format="mp3", options={"write_xing": "0", "id3v2_version": "0"}) as container:
        stream = container.add_stream("libmp3lame", RATE, {"compression_level": "7"}, layout="mono")
        stream.codec_context.bit_rate = BIT_RATE
        for start in range(first + CODEC_DELAY, last, BLOCK):
            block = recording.read(start, min(start + BLOCK, last))
            mix = np.tanh(block.sum(axis=0, keepdims=True) * gain)  # rounds off a peak that would clip
            frame = av.AudioFrame.from_ndarray(np.asarray(mix, np.float32), format="fltp", layout="mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return mp3.getvalue()


def _gain(recording: Recording) -> float:
    """What brings the sum of the channels to `PEAK`, be they an array's or isolated tracks."""
    starts = np.linspace(0, recording.samples, EXCERPTS, endpoint=False, dtype=int)
    sums = [recording.read(start, start + RATE).sum(axis=0) for start in starts]
    return PEAK / max(float(np.quantile(np.abs(sums), 0.999)), PEAK / MOST_GAIN)
