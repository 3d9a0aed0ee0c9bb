"""DC offsets and mains hum."""

from collections.abc import Sequence

import numpy as np

from diafuse.audio.channels import gain
from diafuse.audio.track import POWER_FRAME, TILE, Track, comb_gain
from diafuse.dsp.excerpts import spread
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import RATE, Floats

EXCERPTS = 12  # of a second each
MAINS_HZ = (50, 60)
HIGHEST_HZ = 2000
PROMINENCE = 10.0  # a line's power over that of the bins around it
AUDIBLE_POWER = 1e-6  # after the gain: 40 dB below loud speech
HARMFUL_POWER = 3e-6  # in the band of speech; fainter hum is not worth a pass over the audio
NOTCH_HZ = 2.0  # half the width of the fundamental's notch
WANDER = 0.001  # of the mains frequency, so that higher notches are wider
MARGIN = RATE // 2  # samples; the notches ring for about this long


def cleaned(tracks: Sequence[Track], threads: int) -> list[tuple[Track, float]]:
    """Each channel, with the DC offset left in it. Hum is notched out of all or none, so they stay alike."""
    offsets, hz, harmful = [], set(), False
    for track in tracks:
        audio = _excerpts(track)
        offsets.append(_offset(track, audio))
        lines = _lines(track, audio)
        hz |= set(lines)
        harmful |= sum(power * comb_gain(line) for line, power in lines.items()) > HARMFUL_POWER
    pairs = zip(tracks, offsets, strict=True)
    return (
        [(_notched(track, dc, sorted(hz), threads), 0.0) for track, dc in pairs] if harmful else list(pairs)
    )


def read_centred(track: Track, start: int, stop: int, dc: float, scale: float, out: Floats) -> Floats:
    """Read a channel less its offset. Digital silence, as where a recorder was off, stays zero."""
    track.read(start, stop, scale, out)
    if dc:
        unbroken = start >= 0 and stop <= len(track.power) * POWER_FRAME
        if unbroken and track.power[max(start // POWER_FRAME - 1, 0) : stop // POWER_FRAME + 2].all():
            out -= dc * scale
        else:
            zero = track.read(start - 8, stop + 8) == 0
            for width in (1, 2, 4):  # zeros in runs of eight or more
                zero = zero[:-width] & zero[width:]
            for width in (1, 2, 4):
                zero = zero[:-width] | zero[width:]
            np.subtract(out, dc * scale, out=out, where=~zero[1:-1])
    return out


def _excerpts(track: Track) -> Floats:
    """Seconds spread over a channel, wherever it was on: (excerpts, RATE)."""
    frames = -(-RATE // POWER_FRAME)
    on = (track.power[: len(track.power) // frames * frames].reshape(-1, frames) > 0).all(axis=1)
    starts = np.flatnonzero(on) * frames * POWER_FRAME
    starts = starts[spread(len(starts), min(EXCERPTS, len(starts)))]
    return np.array([track.read(start, start + RATE) for start in starts.tolist()]).reshape(-1, RATE)


def _offset(track: Track, audio: Floats) -> float:
    """A channel's DC offset from its excerpts, or 0 if there is none to speak of."""
    if not len(audio):
        first = int(np.argmax(track.power > 0)) * POWER_FRAME if len(track.power) else 0
        audio = track.read(first, min(first + RATE, track.samples))[None]
    if not (length := audio.shape[1] // 8):
        return 0.0
    window = np.hanning(length + 2)[1:-1]
    means = audio[:, : 8 * length].reshape(-1, length) @ window / window.sum()
    level = float(np.median(means))
    steady = abs(level) > 2 * np.median(np.abs(means - level))  # and so not rumble
    return level if steady and (level * gain(track)) ** 2 > AUDIBLE_POWER / 100 else 0.0


def _lines(track: Track, audio: Floats) -> dict[int, float]:
    """The power, by Hz, of the mains' harmonics that stand out in most of a channel's excerpts."""
    if len(audio) < 3:
        return {}
    window = np.hanning(RATE).astype(np.float32)
    spectra = np.abs(rfft(audio * window)[:, : HIGHEST_HZ + 20]) * (gain(track) / window.sum())
    power = 2 * np.median(spectra, axis=0) ** 2  # a bin for each Hz
    hz = np.unique(np.concatenate([np.arange(mains, HIGHEST_HZ, mains) for mains in MAINS_HZ]))
    peak = power[hz[:, None] + np.arange(-1, 2)].max(axis=1)
    around = np.median(power[hz[:, None] + np.arange(-15, 16)], axis=1)
    found = (peak > PROMINENCE * around) & (peak > AUDIBLE_POWER)
    return dict(zip(hz[found].tolist(), peak[found].tolist(), strict=True))


def _notched(track: Track, dc: float, hz: Sequence[int], threads: int) -> Track:
    """A channel without its offset and those lines. The filter has no phase, so delays are untouched."""
    frequencies = np.fft.rfftfreq(TILE + 2 * MARGIN, 1 / RATE)
    response = np.ones(len(frequencies), np.float32)
    for line in hz:
        response *= 1 - np.exp(-(((frequencies - line) / (NOTCH_HZ + WANDER * line)) ** 4))

    def render(index: int) -> Floats:
        start, stop = index * TILE - MARGIN, (index + 1) * TILE + MARGIN
        audio = read_centred(track, start, stop, dc, 1.0, np.empty(stop - start, np.float32))
        tile = np.fft.irfft(rfft(audio) * response)[MARGIN:-MARGIN]
        silent = np.flatnonzero(
            track.power[index * TILE // POWER_FRAME : (index + 1) * TILE // POWER_FRAME] == 0
        )
        tile.reshape(-1, POWER_FRAME)[silent] = 0
        return tile

    return Track(track.scratch, track.samples).filled(render, range(-(-track.samples // TILE)), threads)
