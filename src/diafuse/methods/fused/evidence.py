"""The streams' vectors, fused into one score for any two pieces."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from diafuse.fusion.calibration import Calibration, balanced, calibrate, cosines, normalise, whiten
from diafuse.fusion.weights import RULES, fixed
from diafuse.methods.fused.local import Pieces
from diafuse.streams.place import PLACE_PARTS
from diafuse.streams.spectrum import SPECTRUM_PARTS, STEADY
from diafuse.units import Floats

DEFAULT_WEIGHTING = "balanced"


@dataclass(frozen=True)
class Evidence:
    """What is known of each piece. The inner product of two pieces' rows is their score."""

    pieces: Pieces
    weights: Mapping[str, float]
    fused: Floats  # (pieces, dimensions)
    fused_scale: Calibration
    spectrum: Floats  # (pieces, dimensions); apart as well, since it follows a speaker who moves
    spectrum_scale: Calibration
    traits: list[Floats]  # each (pieces, dimensions), in units of one speaker's spread


def fuse(pieces: Pieces, streams: Mapping[str, Floats], weighting: str | Mapping[str, float]) -> Evidence:
    """Turn each stream's cosine into a log-likelihood ratio, and add those up with the meeting's weights."""
    vectors = {
        name: normalise(raw[:, :STEADY] if name == "mfcc" else raw, pieces.lengths, pieces.same)
        for name, raw in streams.items()
    }
    same, different = (
        np.column_stack([cosines(unit, pairs) for unit in vectors.values()])
        for pairs in (pieces.same, pieces.different)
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
    named = dict(zip(vectors, weights.tolist(), strict=True))
    return Evidence(pieces, named, fused, fused_scale, spectrum, spectrum_scale, _traits(pieces, streams))


def _traits(pieces: Pieces, streams: Mapping[str, Floats]) -> list[Floats]:
    """The parts of the spectrum, then those of place. Those of a stream not in use have no dimensions."""
    nothing = np.zeros((len(pieces.spans), 0), np.float32)
    colours = np.split(streams.get("mfcc", nothing), np.cumsum(SPECTRUM_PARTS)[:-1], axis=1)
    *bands, level = np.split(streams.get("place", nothing), np.cumsum(PLACE_PARTS)[:-1], axis=1)
    parts = [whiten(part, pieces.lengths, pieces.same) for part in (*colours, level)]
    return parts + [2 * band for band in bands]  # already whitened, and a quarter of a unit vector each
