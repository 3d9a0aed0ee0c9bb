"""What the merging network is told of two clusters. It never sees audio, so it knows no voices and no rooms.

`sums` is (sums, 3, pairs): across the two clusters, within the longer, within the shorter. `sizes` is
(sizes, 2, pairs), the longer first. Bare numbers only bring an input near the range from -1 to 1.
"""

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.methods.fused import statistics as stat
from diafuse.methods.fused.classifiers import Inputs, named
from diafuse.methods.fused.similarity import PART_NAMES, Similarity

PRIOR = 0.3  # square seconds of pairs that a prior guess counts for in a mean
OTHER_VOICE, OWN_VOICE = 0.1, 0.4  # about the cosine between two segments of two people, and of one
PLENTY_SECONDS = 90.0  # of speech, past which more says nothing new
WITHIN = np.array([[0], [1], [1]], np.float32)  # marks the two within-cluster rows among three
EACH, ALL = ("longer", "shorter"), ("across", "longer", "shorter")


def pair_features(sums: Floats, sizes: Floats, rest: Floats, similarity: Similarity) -> Inputs:
    """Inputs of (pairs,). `rest` is each cluster's sums with all the others, (sums, 2, pairs)."""
    return {
        **_amounts(sizes),
        **_geometry(sums, sizes),
        **_scores(sums, similarity),
        **_turn_taking(sums),
        **_voices(sums, sizes, rest),
    }


def meeting_features(similarity: Similarity) -> Inputs:
    """What holds for every pair: how scores lie, how often speakers change, which streams there are."""
    fused, spectrum, segments = similarity.fused_scale, similarity.spectrum_scale, similarity.segments
    values = {
        "fused_same": 3 * fused.same,
        "fused_different": 3 * fused.different,
        "spectrum_same": 3 * spectrum.same,
        "spectrum_different": 3 * spectrum.different,
        "fused_separation": np.log1p(fused.separation),
        "spectrum_separation": np.log1p(spectrum.separation),
        "changes": np.sqrt(len(segments.different) / (len(segments.same) + len(segments.different) + 1)),
        "segments": np.log(min(len(segments), 150)) / 2 - 2,
        "has_spectrum": similarity.parts[0].size > 0,
        "has_place": similarity.parts[-1].size > 0,
    }
    return {f"meeting.{name}": np.array(value, np.float32) for name, value in values.items()}


def as_likeness_input(likeness: Floats | float) -> Floats | float:
    """Two voices' likeness, as the input `voice.likeness` has it."""
    return 3 * (likeness - 0.7)


def _amounts(sizes: Floats) -> Inputs:
    """How much each cluster says, in what segments, and so how far apart they would lie by chance."""
    seconds = sizes[stat.SECONDS]
    return {
        **named("seconds", EACH, np.log(np.minimum(seconds, PLENTY_SECONDS)) / 2),
        **named("segment_length", EACH, seconds / sizes[stat.COUNT]),
        **named("confidence", EACH, 4 * (sizes[stat.CONFIDENT_SECONDS] / seconds - 0.7)),
        "chance_distance": np.log((1 / seconds).sum(axis=0) + 0.04) / 2 + 0.5,
    }


def _geometry(sums: Floats, sizes: Floats) -> Inputs:
    """Distance and angle between two clusters' means in each part of their vectors, from inner products."""
    means = sums[stat.PARTS] / (sizes[stat.SECONDS, [0, 0, 1]] * sizes[stat.SECONDS, [1, 0, 1]])
    across, longer, shorter = means.swapaxes(0, 1)
    distances = (longer + shorter - 2 * across).clip(0)
    return {
        **named("distance", PART_NAMES, np.log(distances + 0.02) / 2 + 0.5),
        **named("cosine", PART_NAMES, across / np.sqrt(longer * shorter + 1e-6)),
    }


def _scores(sums: Floats, similarity: Similarity) -> Inputs:
    """Mean scores across and within: fused, by spectrum alone, and fused among segments near in time."""
    fused = _mean(sums[stat.FUSED], sums[stat.PAIRS], WITHIN * similarity.fused_scale.same)
    spectrum = _mean(sums[stat.SPECTRUM], sums[stat.PAIRS], WITHIN * similarity.spectrum_scale.same)
    near = _mean(sums[stat.NEAR_FUSED], sums[stat.NEAR_PAIRS], fused)
    inputs: dict[str, Floats] = {}
    for name, scores in (("fused", fused), ("spectrum", spectrum), ("near", near)):
        inputs |= named(name, ALL, 2 * scores) | {f"{name}.likeness": _likeness(scores)}
    return inputs | named("position", ALL, similarity.fused_scale.position(fused).clip(-3, 3))


def _turn_taking(sums: Floats) -> Inputs:
    """Whether the two take turns or talk at different times, and the segmenter's votes where they meet."""
    near, votes = np.log1p(sums[stat.NEAR_PAIRS]), sums[stat.SAME] + sums[stat.DIFFERENT]
    return {
        **named("near_pairs", ALL, np.minimum(near, 7) / 4),
        **named("mingling", EACH, (near[:1] - near[1:]).clip(-4, 4) / 2),
        **named("votes", ALL, np.minimum(np.log1p(votes), 5) / 2),
        **named("agreement", ALL, (sums[stat.SAME] - sums[stat.DIFFERENT]) / (votes + 1)),
        **named("joined", ALL, np.minimum(np.log1p(sums[stat.JOINED]), 4) / 2),
    }


def _voices(sums: Floats, sizes: Floats, rest: Floats) -> Inputs:
    """What the voice model says; all zeros unless both clusters have embeddings."""
    voice, seconds = _voice_means(sums), sizes[stat.VOICE_SECONDS]
    others = _mean(rest[stat.VOICE], rest[stat.VOICE_PAIRS].clip(0), np.float32(OTHER_VOICE))
    known = (sums[stat.VOICE_PAIRS, 0] > 0).astype(np.float32)
    return {
        "voice.known": known,
        **named("voice", ALL, known * (5 * voice - 1.5)),
        **named("voice_to_others", EACH, known * (5 * others - 0.75)),
        "voice_to_others.pairs": known * np.log1p(rest[stat.VOICE_PAIRS, 0].clip(0, 400)) / 4,
        "voice.distance": known * (5 * (voice[1:].sum(axis=0) - 2 * voice[0])),
        "voice.likeness": known * as_likeness_input(_likeness(voice)),
        **named("voice_seconds", EACH, known * np.log1p(np.minimum(seconds, 15))),
        **named("voice_length", EACH, known * (seconds / np.maximum(sizes[stat.VOICE_COUNT], 1))),
    }


def _voice_means(sums: Floats) -> Floats:
    """The mean cosine of embeddings across and within: (3, pairs)."""
    return _mean(sums[stat.VOICE], sums[stat.VOICE_PAIRS], OTHER_VOICE + (OWN_VOICE - OTHER_VOICE) * WITHIN)


def _likeness(means: Floats) -> Floats:
    """The mean across two clusters over the geometric mean of those within: near 1 for one source."""
    return (means[0] / np.sqrt(np.maximum(means[1], 0.03) * np.maximum(means[2], 0.03))).clip(-1.5, 1.5)


def _mean(totals: Floats, pairs: Floats, guess: Floats | np.floating) -> Floats:
    return (totals + PRIOR * guess) / (pairs + PRIOR)
