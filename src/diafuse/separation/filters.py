"""Guided source separation of one block: a beamformer for each speaker, and a postfilter.

Where people overlap, masks guided by the turns adapt the covariances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from diafuse.dsp.stft import SILENCE
from diafuse.dsp.units import Bools, Complexes, Floats, Ints
from diafuse.separation.beamformers import Beamformer
from diafuse.separation.covariances import NOISE, Covariances
from diafuse.spatial.directions import directions, posteriors, precisions, scatter

UNSURE = 0.3  # the prior of noise, and of a speaker just outside their turn, beside 1 within it
SPEECH_BINS = slice(10, 600)  # 80 Hz to 4.7 kHz, which tell how much of a frame is whose
PRIOR_PASSES = 2  # of re-estimating each frame's priors
LEAST_PRIOR = 0.02
MASK_POWER = 3  # so that a covariance learns from the bins that are clearly its speaker's
SOLO_FRAMES = 10.0  # what a solo covariance counts for, beside the block's masked frames

TRADE_OFF = 3.0  # the weight of others' speech against distortion of one's own
MISSED_OVERLAP = 0.03  # the chance that someone talks where the turns say that they do not
LEAST_MASK = 0.1  # added to a mask in the postfilter, as a bin that is mostly one speaker's holds others too
LEAST_GAIN = 0.1  # of the postfilter
FAINT_BLEED = 0.06  # of a speaker's power (-12 dB); under it, masks err by more than the bleed itself

PLACE_BINS = slice(16, 200, 4)  # 125 Hz to 1.6 kHz, where a turn of the head changes little
SAME_PLACE = 1.3  # times the `distance` that chance gives, up to which two places are one
FEWEST_FRAMES = 40  # that a model counts as, or else a rare speaker would be in everyone's place


@dataclass(frozen=True)
class Filter:
    """How to get one speaker out of some frames."""

    solo: Complexes  # (bins, channels), the weights where they talk alone
    overlapped: Bools  # (frames,)
    weights: Complexes  # (bins, channels), in the overlapped frames
    gains: Floats  # (bins, overlapped frames)

    def apply(self, spectrum: Complexes) -> Complexes:
        """(bins, channels, frames) -> (bins, frames)."""
        output = (self.solo.conj()[:, None] @ spectrum)[:, 0]
        mixed = spectrum.compress(self.overlapped, axis=2)
        output[:, self.overlapped] = (self.weights.conj()[:, None] @ mixed)[:, 0] * self.gains
        return output


def design(
    spectrum: Complexes,
    active: Bools,
    kept: Bools,
    models: Covariances,
    microphones: Sequence[Ints],
    beamformer: Beamformer,
) -> list[Filter]:
    """A filter for each speaker, over the frames that are kept for them.

    Args:
        spectrum: (bins, channels, frames).
        active, kept: The turns without and with their margins, (speakers, frames).
        microphones: For each speaker the channels to use, the reference first.
    """
    rivals, covariances = _rivals(models), models.powers
    solo = _weights(beamformer, covariances, MISSED_OVERLAP * rivals, microphones)
    overlap = kept.sum(axis=0) > 1
    mixed, talking = spectrum.compress(overlap, axis=2), kept[:, overlap]
    weights = solo
    gains: Floats = np.ones((len(spectrum), *talking.shape), np.float32)
    if overlap.any():
        masks = _masks(mixed, models.places, np.where(active, 1, UNSURE * kept)[:, overlap])
        together = talking.astype(np.float32) @ talking.T  # frames, for each pair
        trust = _trust_in_masks(covariances, rivals & (together > 0), microphones)
        adapted = covariances.copy()
        for speaker, frames in enumerate(together.diagonal()):
            masked = trust * scatter(mixed, masks[:, speaker] ** MASK_POWER)
            adapted[speaker] = (masked + SOLO_FRAMES * adapted[speaker]) / (trust * frames + SOLO_FRAMES)
        shares = together / (together.diagonal()[:, None] + 1) + MISSED_OVERLAP
        weights = _weights(beamformer, adapted, (1 + trust * (TRADE_OFF - 1)) * shares * rivals, microphones)
        gains = _postfilter(mixed, weights, adapted, (trust * masks + LEAST_MASK) * talking, rivals)
    return [
        Filter(solo[:, speaker], overlap[own], weights[:, speaker], gains[:, speaker, own[overlap]])
        for speaker, own in enumerate(kept)
    ]


def distance(a: Complexes, b: Complexes) -> float:
    """Between two places, from 0 to 1: the greatest |A - B| / (A + B) of any beam, averaged over bins."""
    a, b = a[PLACE_BINS], b[PLACE_BINS]
    contrasts = np.linalg.eigvals(np.linalg.solve(a + b + 1e-3 * np.eye(a.shape[-1]), a - b))
    return float(np.abs(contrasts.real).max(axis=1).mean())


def _rivals(models: Covariances) -> Bools:
    """Who is to be taken out of whose signal: (speakers, speakers).

    Two speakers in one place may be one person counted twice, whose filters would cancel their own voice.
    Models of one place, from m and n frames of M channels, lie about sqrt(M / m + M / n) apart by chance.
    """
    places = models.places[:NOISE]
    variances = places.shape[-1] / models.frames.clip(FEWEST_FRAMES)
    rivals = np.zeros((len(places), len(places)), bool)
    for a, b in combinations(range(len(places)), 2):
        rivals[a, b] = rivals[b, a] = distance(places[a], places[b]) > SAME_PLACE * np.sqrt(
            variances[a] + variances[b]
        )
    return rivals


def _weights(
    beamformer: Beamformer, covariances: Complexes, shares: Floats, microphones: Sequence[Ints]
) -> Complexes:
    """Each against noise and a row of `shares` (speakers, speakers) of others: (bins, speakers, channels)."""
    rests = np.tensordot(shares.astype(np.float32), covariances[:NOISE], 1) + covariances[NOISE]
    return np.stack(list(map(beamformer, covariances[:NOISE], rests, microphones, strict=True)), axis=1)


def _masks(spectrum: Complexes, places: Complexes, guide: Floats) -> Floats:
    """Each speaker's share of each bin, from first priors (speakers, frames): -> (bins, speakers, frames)."""
    likelihoods = posteriors(directions(spectrum), precisions(places))
    priors = np.vstack([guide, np.full(guide.shape[1], UNSURE)], dtype=np.float32)

    def shares(bins: slice) -> Floats:
        joint = likelihoods[bins] * priors
        return joint / joint.sum(axis=1, keepdims=True)

    for _ in range(PRIOR_PASSES):
        priors = (priors > 0) * (shares(SPEECH_BINS).mean(axis=0) + LEAST_PRIOR)
    return shares(slice(None))[:, :NOISE]


def _trust_in_masks(covariances: Complexes, rivals: Bools, microphones: Sequence[Ints]) -> float:
    """From 0, where every reference microphone is all but clean, to 1."""
    references = [channels[0] for channels in microphones]
    power = np.einsum("sfcc->cs", covariances[:NOISE]).real[references]  # [a, b]: b at a's reference
    bleed = float(((power * rivals).max(axis=1) / (power.diagonal() + SILENCE)).max())
    return bleed**2 / (bleed**2 + FAINT_BLEED**2)


def _postfilter(
    spectrum: Complexes, weights: Complexes, covariances: Complexes, masks: Floats, rivals: Bools
) -> Floats:
    """Wiener gains on the filters' outputs: -> (bins, speakers, frames).

    A speaker's masked output tells their power in each bin, and w' R w how much of it passes each filter.
    """
    passed = np.einsum("fac,bfca->fab", weights.conj(), covariances[:NOISE] @ weights.mT).real.clip(SILENCE)
    power = np.abs(weights.conj() @ spectrum) ** 2 * masks / np.einsum("faa->fa", passed)[..., None]
    return ((passed * ~rivals) @ power / (passed @ power + SILENCE)).clip(LEAST_GAIN)
