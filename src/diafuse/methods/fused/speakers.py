"""Whose each segment is. The trust that the streams earn decides which of them take part, and which leads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from diafuse.dsp.units import Ints
from diafuse.methods.fused import config, trust
from diafuse.methods.fused.clustering import cluster
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, Similarity, Weighting, fuse
from diafuse.methods.fused.voice_clustering import cluster_by_voice, voice_share
from diafuse.runtime import Runtime

OF_THE_VOICE = ("mfcc", "voice")  # these streams describe the speaker's own sound, and judge the others


@dataclass(frozen=True)
class Speakers:
    """One channel group's speakers."""

    labels: Ints  # (segments,), from 0
    similarity: Similarity  # of the trusted streams alone
    led_by_voice: bool
    place_trust: float = 0.0  # from 0 to 1: the say that direction models have in resegmentation

    def __len__(self) -> int:
        return int(self.labels.max()) + 1


def find_speakers(group: Features, weighting: Weighting, runtime: Runtime) -> Speakers:
    """Cluster the segments by the streams that earn trust. A user's own weighting trusts them all.

    Streams that agree with the spectrum across time are tried in the lead, where the voice model only settles
    doubts, and place keeps the lead if its direction models hold. Otherwise the speakers are found as on one
    channel, and streams join in if they tell those apart. With no trust in any, that is the result.
    """
    segments, voiced = group.segments, group.embeddings.available
    own = [name for name in segments.vectors if name in OF_THE_VOICE]
    if weighting != DEFAULT_WEIGHTING or not own:
        speakers = cluster_with(group, fuse(segments, weighting), False)
        return replace(speakers, place_trust=float("place" in segments.vectors))
    others = segments.only(*(name for name in segments.vectors if name not in own))

    def trusted(pairs: trust.Pairs) -> list[str]:
        return [
            name
            for name, found in trust.separations(others, pairs).items()
            if found >= config.TRUSTED_SEPARATION
        ]

    def fused(*names: str) -> Similarity:
        return fuse(segments.only(*own, *names), weighting)

    plain = fused()
    if "place" in (names := trusted(trust.pairs_by_score(segments, plain.fused))):
        speakers = cluster_with(group, fused(*names), False)
        place = _place_trust(group, speakers, runtime)
        if place >= config.LEADING_TRUST or (place and not voiced):
            return replace(speakers, place_trust=place)

    speakers = cluster_with(group, plain, voiced)
    place = _place_trust(group, speakers, runtime)
    names = [
        name for name in trusted(trust.pairs_by_label(segments, speakers.labels)) if place or name != "place"
    ]
    if names:
        speakers = cluster_with(
            group, fused(*names), voiced and not ("place" in names and place >= config.LEADING_TRUST)
        )
    return replace(speakers, place_trust=place)


def evidence_shares(group: Features, speakers: Speakers) -> dict[str, float]:
    """Each stream's share of the evidence that told the speakers apart. One that earned no trust has none.

    If place serves in resegmentation alone, which is one pass of two, its share is half of its trust.
    """
    shares = dict.fromkeys(group.segments.vectors, 0.0) | dict(speakers.similarity.weights)
    if speakers.led_by_voice:
        shares = _given(shares, "voice", voice_share(speakers.similarity, group.embeddings, speakers.labels))
    if speakers.place_trust and "place" not in speakers.similarity.weights:
        shares = _given(shares, "place", speakers.place_trust / 2)
    return shares


def _given(shares: Mapping[str, float], stream: str, part: float) -> dict[str, float]:
    rest = {name: (1 - part) * share for name, share in shares.items()}
    return rest | {stream: rest.get(stream, 0) + part}


def cluster_with(
    group: Features, similarity: Similarity, by_voice: bool, count: int | None = None
) -> Speakers:
    """Cluster by some streams, led by the voice model or by them."""
    labels = (cluster_by_voice if by_voice else cluster)(similarity, group.embeddings, count)
    return Speakers(labels, similarity, by_voice)


def _place_trust(group: Features, speakers: Speakers, runtime: Runtime) -> float:
    """Where it cannot be tried, as on one speaker, place keeps the trust that clustering gave it."""
    if "place" not in group.segments.vectors:
        return 0.0
    found = trust.place_trust(group, speakers.labels, runtime)
    return float("place" in speakers.similarity.weights) if found is None else found
