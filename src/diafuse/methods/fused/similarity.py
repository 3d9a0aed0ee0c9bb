"""The streams' vectors, fused into one score for any two segments."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.fusion.calibration import Calibration, balanced, calibrate, cosines, normalise, whiten
from diafuse.fusion.weights import RULES, fixed
from diafuse.methods.fused.segments import Segments
from diafuse.streams.place import PLACE_PARTS
from diafuse.streams.spectrum import SPECTRUM_PARTS, STEADY

type Weighting = str | Mapping[str, float]  # a rule's name, or fixed weights by stream

DEFAULT_WEIGHTING = "balanced"
PART_NAMES = (
    *("outline", "ripple", "deviation", "voicing", "correlation", "pitch_histogram", "pitch"),
    *("level", "lowest_band", "low_band", "high_band", "highest_band"),
)


@dataclass(frozen=True)
class Similarity:
    """The inner product of two segments' rows is their score."""

    segments: Segments
    weights: Mapping[str, float]  # each stream's share of the evidence, or else the fixed weights
    fused: Floats  # (segments, dimensions)
    fused_scale: Calibration
    spectrum: Floats  # (segments, dimensions); apart as well, since it follows a speaker who moves
    spectrum_scale: Calibration
    parts: list[Floats]  # by PART_NAMES, each (segments, dimensions), in units of one speaker's spread


def fuse(segments: Segments, weighting: Weighting) -> Similarity:
    """Turn each stream's cosine into a log-likelihood ratio, and add those up with the meeting's weights."""
    vectors = {
        name: normalise(raw[:, :STEADY] if name == "mfcc" else raw, segments.lengths, segments.same)
        for name, raw in segments.vectors.items()
    }
    same, different = (
        np.column_stack([cosines(unit, pairs) for unit in vectors.values()])
        for pairs in (segments.same, segments.different)
    )
    scales = {name: calibrate(same[:, i], different[:, i]) for i, name in enumerate(vectors)}
    both = np.vstack([same, different])
    ratios = np.column_stack([scale.log_ratio(both[:, i]) for i, scale in enumerate(scales.values())])
    if not isinstance(weighting, str):
        weights = fixed({name: weighting.get(name, 0.0) for name in vectors}, list(vectors))
    elif weighting == DEFAULT_WEIGHTING:
        weights = balanced(ratios, np.array([scale.separation for scale in scales.values()]))
    else:
        weights = RULES[weighting](ratios)

    shares = weights * [scale.slope for scale in scales.values()]
    shares /= shares.sum()
    fused = np.hstack(
        [np.float32(share**0.5) * unit for share, unit in zip(shares, vectors.values(), strict=True)]
    )
    fused_scale = calibrate(same @ shares, different @ shares)
    spectrum, spectrum_scale = vectors.get("mfcc", fused), scales.get("mfcc", fused_scale)
    if isinstance(weighting, str):  # a log-likelihood ratio's means lie d'^2 apart
        weights = weights * [scale.separation**2 for scale in scales.values()]
        weights /= weights.sum()
    named = dict(zip(vectors, weights.tolist(), strict=True))
    return Similarity(segments, named, fused, fused_scale, spectrum, spectrum_scale, _parts(segments))


def _parts(segments: Segments) -> list[Floats]:
    """The parts of the spectrum, then those of place. Those of a stream not in use have no dimensions."""
    nothing = np.zeros((len(segments.spans), 0), np.float32)
    spectral = np.split(segments.vectors.get("mfcc", nothing), np.cumsum(SPECTRUM_PARTS)[:-1], axis=1)
    *bands, level = np.split(segments.vectors.get("place", nothing), np.cumsum(PLACE_PARTS)[:-1], axis=1)
    parts = [whiten(part, segments.lengths, segments.same) for part in (*spectral, level)]
    return parts + [2 * band for band in bands]  # already whitened, and a quarter of a unit vector each
