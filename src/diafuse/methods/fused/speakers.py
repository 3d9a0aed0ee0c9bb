"""Whose each segment is. The trust that the streams earn decides which of them take part, and which leads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from diafuse.dsp.units import Ints
from diafuse.methods.fused import config, trust
from diafuse.methods.fused.clustering import cluster
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.segments import Segments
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

    Place is tried in the lead, where the voice model only settles doubts. If it loses the lead, the speakers
    are found as on one channel, and the streams that tell those apart join in.
    """
    segments, voiced = group.segments, group.embeddings.available
    own = [name for name in segments.vectors if name in OF_THE_VOICE]
    if weighting != DEFAULT_WEIGHTING or not own:
        speakers = cluster_with(group, fuse(segments, weighting), False)
        return replace(speakers, place_trust=float("place" in segments.vectors))
    others = segments.only(*(name for name in segments.vectors if name not in own))

    def fused(*names: str) -> Similarity:
        return fuse(segments.only(*own, *names), weighting)

    plain = fused()
    if "place" in others.vectors:
        names = _trusted(others, trust.pairs_by_score(segments, plain.fused))
        if led := _led_by_place(group, fused("place", *names), "place" in names, runtime):
            return led

    speakers = cluster_with(group, plain, voiced)
    place = _place_trust(group, speakers, runtime)
    names = _trusted(others, trust.pairs_by_label(segments, speakers.labels))
    if names := [name for name in names if place or name != "place"]:
        leads = "place" in names and place >= config.LEADING_TRUST
        speakers = cluster_with(group, fused(*names), voiced and not leads)
    return replace(speakers, place_trust=place)


def _trusted(segments: Segments, pairs: trust.Pairs) -> list[str]:
    found = trust.separations(segments, pairs)
    return [name for name in found if found[name] >= config.TRUSTED_SEPARATION]


def _led_by_place(group: Features, similarity: Similarity, agrees: bool, runtime: Runtime) -> Speakers | None:
    """The speakers by place, if their direction models hold.

    They must do so beyond doubt unless place `agrees` with the spectrum, which is no judge of like voices.
    Otherwise they must do so fairly well, or at all if there is no voice model to fall back on.
    """
    speakers = cluster_with(group, similarity, False)
    if not agrees:
        found = trust.place_separation(group, speakers.labels, config.SURE_SEPARATION, runtime) or 0
        return replace(speakers, place_trust=1.0) if found >= config.SURE_SEPARATION else None
    place = _place_trust(group, speakers, runtime)
    holds = place >= config.LEADING_TRUST if group.embeddings.available else place > 0
    return replace(speakers, place_trust=place) if holds else None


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
    found = trust.place_separation(group, speakers.labels, config.FRAME_SEPARATIONS[1], runtime)
    if found is None:
        return float("place" in speakers.similarity.weights)
    return float(np.interp(found, config.FRAME_SEPARATIONS, (0, 1)))
