"""Which channels are microphones of their own, and how loud each is."""

from collections.abc import Sequence

import numpy as np

from diafuse.audio.track import POWER_FRAME, Track
from diafuse.dsp.delays import MAX_LAG, correlate, peaks, phase_transform
from diafuse.dsp.energy import sounding
from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import Bools, Floats

BLOCK = 8  # frames: a quarter of a second, over which steady noise varies by about 0.1 dB
LIVELY_DB = 2.0  # above its floor; a channel that never gets there holds hiss or a tone
SILENT_DB = -80.0  # against full scale, or the loudest channel if that is quieter
COPY_DB = -25.0  # what is left of a channel once another, or a mix of others, is taken out
MIX_GAP_DB = 12.0  # by which a mix stands out; in a dense array every microphone is much like its neighbours
MOST_MIXES = 4
EXCERPTS = 32
STANDING_OUT = 8  # such an excerpt's weight: one reply that a channel alone heard must keep it
LOUD_POWER = 0.01  # of a channel's loudest frames, after its gain


def blocks(track: Track) -> Floats:
    """Power by the quarter of a second: (blocks,)."""
    return track.power[: len(track.power) // BLOCK * BLOCK].reshape(-1, BLOCK).mean(axis=1)


def gain(track: Track) -> float:
    """What brings a channel's loudest hundredth to -20 dB."""
    power = track.power[track.power > 0]
    return float(np.sqrt(LOUD_POWER / np.percentile(power, 99))) if len(power) else 1.0


def activity(track: Track) -> Bools:
    """Where a channel is well above its floor and not far below its loudest: (blocks,)."""
    return sounding(blocks(track))


def dead(tracks: Sequence[Track]) -> list[str | None]:
    """For each channel, why it can hold no speech, or None."""
    loudest = [float(track.power.max(initial=0)) for track in tracks]
    return [
        "silent" if peak <= min(max(loudest), 1) * 10 ** (SILENT_DB / 10) else _steady(track)
        for track, peak in zip(tracks, loudest, strict=True)
    ]


def unwanted(tracks: dict[int, Track]) -> dict[int, str]:
    """Why not to use some of the channels, which are keyed from 0. One is always kept."""
    reasons = dead(list(tracks.values()))
    dropped = {n: why for n, why in zip(tracks, reasons, strict=True) if why}
    if len(dropped) == len(tracks):
        del dropped[max(tracks, key=lambda n: tracks[n].power.max(initial=0))]
    return dropped | _redundant({n: track for n, track in tracks.items() if n not in dropped})


def _redundant(tracks: dict[int, Track]) -> dict[int, str]:
    """The channels that repeat an earlier one, perhaps late, or are a mix of others."""
    numbers = list(tracks)
    if len(numbers) < 2 or len(tracks[numbers[0]].power) < BLOCK:
        return {}
    excerpts = _excerpts(list(tracks.values()))
    correlation, aligned = _correlation(excerpts), _correlation(_undelayed(excerpts))
    found: dict[int, str] = {}
    kept: list[int] = []
    for channel, row in enumerate(np.where(abs(aligned) > abs(correlation), aligned, correlation)):
        if twins := [other for other in kept if 1 - row[other] ** 2 < 10 ** (COPY_DB / 10)]:
            kind = "copy" if row[twins[0]] > 0 else "inverted copy"
            found[numbers[channel]] = f"{kind} of channel {numbers[twins[0]] + 1}"
        else:
            kept.append(channel)
    # Of channels that depend on each other, the mix is the one that the rest predict best.
    suspects: list[int] = []
    residuals = []
    while len(suspects) <= MOST_MIXES:
        loaded = correlation[np.ix_(kept, kept)] + 1e-7 * np.eye(len(kept))
        unexplained = -10 * np.log10(np.diag(np.linalg.inv(loaded)))
        residuals.append(unexplained.min())
        if residuals[-1] > COPY_DB:
            break
        suspects.append(numbers[kept.pop(int(unexplained.argmin()))])
    gaps = np.flatnonzero(np.diff(residuals) > MIX_GAP_DB)
    return found | dict.fromkeys(suspects[: gaps[-1] + 1] if len(gaps) else [], "mix of other channels")


def _steady(track: Track) -> str | None:
    live = track.power[track.power > 0]
    power = live[: len(live) // BLOCK * BLOCK].reshape(-1, BLOCK).mean(axis=1)
    if len(power) < 8:  # too short to tell
        return None
    # One block may hold a click, and the first and the last a fade.
    floor = np.percentile(power[1:-1], 5)
    if np.count_nonzero(power[1:-1] > floor * 10 ** (LIVELY_DB / 10)) > 1:
        return None
    middle = int(np.flatnonzero(track.power)[len(live) // 2]) * POWER_FRAME
    audio = track.read(middle - 4096, middle + 4096)
    spectrum = np.sort(np.abs(np.fft.rfft((audio - audio.mean()) * np.hanning(len(audio)))) ** 2)
    return "steady tone" if spectrum[-16:].sum() > 0.8 * spectrum.sum() else "steady noise"


def _excerpts(tracks: Sequence[Track]) -> Floats:
    """Loud blocks and those where each channel most stands out, weighted: (excerpts, channels, samples).

    The samples are differenced: at low frequencies, microphones close together are near copies.
    """
    gains = np.array([gain(track) for track in tracks])
    power = np.stack([blocks(track) for track in tracks]) * gains[:, None] ** 2
    mean = power.mean(axis=0)
    loud = best_of_each_part(mean, EXCERPTS)
    excerpts = []
    weights = dict.fromkeys(loud, 1) | dict.fromkeys((power - mean).argmax(axis=1), STANDING_OUT)
    for block, weight in weights.items():
        span = int(block) * BLOCK * POWER_FRAME, int(block + 1) * BLOCK * POWER_FRAME
        audio = np.diff([track.read(span[0] - 1, span[1], g) for track, g in zip(tracks, gains, strict=True)])
        excerpts.append(audio * np.sqrt(weight / (mean[block] + LOUD_POWER / 100)))
    return np.array(excerpts, np.float32)


def _undelayed(excerpts: Floats) -> Floats:
    """Less each channel's one delay behind the first, and less the edges, which that wraps around."""
    spectra = rfft(excerpts)
    cross = phase_transform((spectra * spectra[:, :1].conj()).sum(axis=0))
    delays = peaks(abs(correlate(cross)), 1)[0]
    turns = np.exp(2j * np.pi * delays * np.fft.rfftfreq(excerpts.shape[2])).astype(np.complex64)
    return np.fft.irfft(spectra * turns)[..., MAX_LAG:-MAX_LAG]


def _correlation(excerpts: Floats) -> Floats:
    """Between the channels of `_excerpts`, at no lag: (channels, channels)."""
    total = np.sum([own @ own.T for own in map(np.float64, excerpts)], axis=0)
    scale = np.sqrt(np.diag(total)) + 1e-30
    return total / np.outer(scale, scale)
