"""A beam for each speaker: mask-based MVDR, with the masks guided by the result's turns.

A speaker's models come from their nearest solo speech, so they follow one who moves. Where people overlap,
the direction models share out every bin among those who talk, and the shares sharpen the covariances.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.protocol import Audio
from diafuse.audio.solo import alone
from diafuse.dsp.fourier import rfft
from diafuse.dsp.stft import SILENCE
from diafuse.dsp.units import Bools, Complexes, Floats, Ints
from diafuse.spatial.directions import directions, posteriors, precisions, scatter

HOP = 1024  # samples; a window of two (128 ms) holds enough of a room's response to cancel it
BLOCK = 128  # frames (8 s) that share one beam for each speaker
BEFORE, AFTER = 2, 3  # frames kept around a turn, for a soft first sound and the room's ring
NOISE = -1  # the row, after the speakers', for the times when nobody talks

MODEL_FRAMES = 200  # of solo speech (13 s) make a model,
MODEL_BLOCKS = 6  # unless this many blocks hold fewer
REMEMBERED = 48  # blocks' sums, of a megabyte each with eight microphones

# What a model counts for in a covariance, in frames, beside the block's own masked frames:
OWN_FRAMES = 20.0  # the speaker's own
STRAY_FRAMES = 0.1  # anyone else's in the block, plus one for each frame in which the two overlap
UNSURE = 0.3  # the prior of noise, and of a speaker just outside their turn, beside 1 within it
LOADING = 1e-4  # of the interference's mean eigenvalue, added to its diagonal
LEAST_GAIN = 0.3  # of a bin in overlap; a deeper mask would be heard as warbling

OFF = 1e-5  # of a speaker's usual power on a channel: under it, the microphone is off
MOST_LOST = 0.01  # of a speaker's sound in a block, before that microphone is passed over
OVERLAP_LOSS = 0.03  # what sound in overlap counts for there, as a noise gate may have shut on a pause

_TAPER = np.sin(np.pi * (np.arange(2 * HOP, dtype=np.float32) + 0.5) / (2 * HOP))


def spectrum_of(audio: Audio, frames: Ints) -> Complexes:
    """Some frames in rising order, frame t centred on sample t HOP: -> (bins, channels, frames).

    Unlike `spatial.stft`, this keeps every bin, so that it can be turned back into sound.
    """
    samples = audio.read(int(frames[0] - 1) * HOP, int(frames[-1] + 1) * HOP)
    windows = sliding_window_view(samples, 2 * HOP, axis=1)[:, (frames - frames[0]) * HOP]
    windows *= _TAPER
    return np.ascontiguousarray(rfft(windows).transpose(2, 0, 1))


@dataclass(frozen=True)
class Beam:
    """How to get one speaker out of one block."""

    frames: Ints  # of the recording, in which they are heard
    weights: Complexes  # (bins, channels)
    gains: Floats  # (bins, frames)

    def sound(self, spectrum: Complexes) -> Floats:
        """(bins, channels, the beam's frames) -> the block's samples, after one HOP of the block before."""
        bins = (self.weights.conj()[:, None] @ spectrum)[:, 0] * self.gains
        windows = np.fft.irfft(bins.T) * _TAPER
        sound = np.zeros((BLOCK + 1, HOP), np.float32)
        sound[self.frames % BLOCK] = windows[:, :HOP]
        sound[self.frames % BLOCK + 1] += windows[:, HOP:]
        return sound.ravel()


class Room:
    """Speakers who share some microphones. Its blocks can be worked on in any order, from any thread.

    Args:
        active: Who talks, (speakers, frames), for a whole number of blocks.
        power, merit: Each speaker's usual level and prominence, (speakers, channels).
    """

    def __init__(self, audio: Audio, active: Bools, power: Floats, merit: Floats) -> None:
        self._audio, self._power, self._merit = audio, power, merit
        padded = np.pad(active, ((0, 0), (AFTER, BEFORE)))
        heard = np.asarray(sliding_window_view(padded, BEFORE + AFTER + 1, axis=1).any(axis=2))
        solo = np.vstack([alone(heard) & active, ~heard.any(axis=0)])
        never_alone = np.flatnonzero(~solo[:NOISE].any(axis=1))
        solo[never_alone] = active[never_alone]
        self._active, self._heard, self._solo = (x.reshape(len(x), -1, BLOCK) for x in (active, heard, solo))
        self._counts = self._solo.sum(axis=2)
        self._sums = lru_cache(REMEMBERED)(self._solo_sums)

    def beams(self, block: int) -> dict[int, tuple[Beam, Complexes]]:
        """For each speaker who is heard in a block, their beam and the spectrum of its frames."""
        present = np.flatnonzero(self._heard[:, block].any(axis=1)).tolist()
        if not present:
            return {}
        frames = np.flatnonzero(self._heard[:, block].any(axis=0))
        heard, active = (x[present, block][:, frames] for x in (self._heard, self._active))
        frames += block * BLOCK
        spectrum = spectrum_of(self._audio, frames)
        places, powers = np.stack([self._models(row, block) for row in (*present, NOISE)], axis=1)

        overlap = heard.sum(axis=0) > 1
        mixed = spectrum.compress(overlap, axis=2)
        masks = _masks(mixed, places, np.where(active, 1, UNSURE * heard)[:, overlap])
        beams = {}
        for row, (speaker, own) in enumerate(zip(present, heard, strict=True)):
            mask, shared = masks[:, row, own[overlap]], mixed.compress(own[overlap], axis=2)
            counts = np.append((heard & own).sum(axis=1) + STRAY_FRAMES, own.sum()).astype(np.float32)
            counts[row] = 0
            target = scatter(shared, mask) + OWN_FRAMES * powers[row]
            rest = scatter(shared, 1 - mask) + np.tensordot(counts, powers, 1)

            spoken = spectrum.compress(own, axis=2)
            gains = np.ones((len(spectrum), own.sum()), np.float32)
            gains[:, overlap[own]] = mask.clip(LEAST_GAIN)
            weights = mvdr(target, rest, self._microphones(speaker, spoken, overlap[own]))
            beams[speaker] = Beam(frames[own], weights, gains), spoken
        return beams

    def _microphones(self, speaker: int, spectrum: Complexes, overlap: Bools) -> Ints:
        """The channels that are on while a speaker talks in a block, their best first."""
        parts = spectrum.view(np.float32)
        power = np.einsum("fct,fct->ct", parts, parts).reshape(parts.shape[1], -1, 2).sum(axis=2) / HOP**2
        sound = power.sum(axis=0) * np.where(overlap, OVERLAP_LOSS, 1)
        lost = (power < OFF * self._power[speaker, :, None]) @ sound
        order = np.argsort(-self._merit[speaker], kind="stable")
        return order[lost[order] <= lost.min() + MOST_LOST * power.sum()]

    def _models(self, row: int, block: int) -> Complexes:
        """The means of z z' and of x x' over the nearest solo frames: (2, bins, channels, channels)."""
        counts, channels = self._counts[row], self._audio.channel_count
        blocks = np.flatnonzero(counts)
        blocks = blocks[np.abs(blocks - block).argsort(kind="stable")[:MODEL_BLOCKS]]
        blocks = blocks[: np.searchsorted(counts[blocks].cumsum(), MODEL_FRAMES) + 1]
        nearness = 1 / (1 + np.abs(blocks - block))
        shares = nearness / (nearness @ counts[blocks])
        models = np.zeros((2, HOP + 1, channels, channels), np.complex64)
        for share, other in zip(shares.tolist(), blocks.tolist(), strict=True):
            models += share * self._sums(row, other)
        return models

    def _solo_sums(self, row: int, block: int) -> Complexes:
        spectrum = spectrum_of(self._audio, block * BLOCK + np.flatnonzero(self._solo[row, block]))
        return np.stack([vectors @ vectors.conj().mT for vectors in (directions(spectrum), spectrum)])


def mvdr(target: Complexes, rest: Complexes, microphones: Ints) -> Complexes:
    """Weights w = a N^-1 S u, from the covariances S and N of a target and the rest: -> (bins, channels).

    Only `microphones` are used, and u picks the first of them. In each bin, a brings the output closest to
    the target as that microphone hears it, so a voice keeps its level and colour from one beam to the next.
    """
    weights = np.zeros(target.shape[:2], np.complex64)
    target, rest = (matrices[:, microphones[:, None], microphones] for matrices in (target, rest))
    target, rest = target.astype(complex), rest.astype(complex)
    loading = LOADING * np.einsum("fii->f", rest + LOADING * target).real / len(microphones) + SILENCE
    beam = np.linalg.solve(rest + loading[:, None, None] * np.eye(len(microphones)), target[..., :1])
    heard = (target @ beam).conj()
    weights[:, microphones] = beam[..., 0] * heard[:, 0] / ((heard * beam).real.sum(axis=1) + 1e-30)
    return weights


def _masks(spectrum: Complexes, places: Complexes, priors: Floats) -> Floats:
    """Each speaker's share of each bin, given priors of (speakers, frames): -> (bins, speakers, frames)."""
    if spectrum.shape[1] == 1 or not spectrum.size:  # one microphone cannot tell places apart
        return np.ones((len(spectrum), *priors.shape), np.float32)
    chances = posteriors(directions(spectrum), precisions(places))
    chances *= np.vstack([priors, np.full(priors.shape[1], UNSURE)], dtype=np.float32)
    return chances[:, :NOISE] / chances.sum(axis=1, keepdims=True)
