"""Clustering led by the voice model, for one channel and wherever no other stream has earned the lead.

An embedding is taken to be e = a v + noise, where v is its speaker's voice and a is its reliability, so two
segments' expected cosine is a a' v.v'. Sums over clusters then give v.v' free of the noise, and the
*likeness* v.v' / |v| |v'| is about 0.9 for one person and under 0.6 for two, whatever the room, the language
and the length of the recording. The segmenter, which merges like voices, has no say in how many there are.
"""

import numpy as np

from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.clustering import agglomerate
from diafuse.methods.fused import config
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.segments import Segments
from diafuse.methods.fused.similarity import Similarity

OWN_COSINE = 0.5  # v.v: between two segments of one person that each have a reliability of 1
PRIOR_PAIRS = 8.0  # the weight of that belief in a cluster's own v.v
UNIT_SECONDS, GROWTH = 1.4, 0.43  # reliability is (seconds / UNIT_SECONDS) ** GROWTH, in real rooms too
PRIOR_SIZE = 1.5  # the weight, in a cluster's mean, of the belief that it is like nobody: under one segment's
ROUNDS = 3  # of merging and reassigning
ITERATIONS = 4  # of each reassignment


def cluster_by_voice(similarity: Similarity, embeddings: Embeddings, count: int | None = None) -> Ints:
    """Each segment's speaker, from 0. With `count`, there are that many, or fewer if no more are found.

    Embedding every segment would cost too much. The most reliable are taken, evenly over its time, and
    then those whose speaker the other streams leave in doubt.
    """
    segments = similarity.segments
    reliability = _reliability(segments)
    first, most = (int(share * len(segments)) for share in config.EMBEDDED_SHARES)
    embeddings.add(best_of_each_part(reliability, int(np.clip(first, *config.FIRST_EMBEDDED))))
    labels = np.arange(len(segments))
    for turn in range(ROUNDS):
        merged = merge(segments, embeddings, labels, config.SMALL_CLUSTER_MARGIN * (turn > 0))
        posteriors = reassign(similarity, embeddings, merged)
        labels = posteriors.argmax(axis=1)
        doubt = np.where(embeddings.done, -1, (1 - posteriors.max(axis=1)) * reliability**2)
        spare = max(max(most, config.EMBEDDING_BUDGET) - int(embeddings.done.sum()), 0) // (ROUNDS - turn)
        doubtful = np.argsort(-doubt)[:spare]
        if embeddings.add(np.sort(doubtful[doubt[doubtful] > config.LEAST_DOUBT])):
            labels = reassign(similarity, embeddings, merged).argmax(axis=1)
    labels = np.unique(labels, return_inverse=True)[1]
    return labels if count is None else _with_count(similarity, embeddings, labels, count)


def merge(
    segments: Segments, embeddings: Embeddings, labels: Ints, margin: float, bar: float | None = None
) -> Ints:
    """The labels once `VoiceClusters` of one voice are joined; -1 where there is no embedding."""
    clusters = VoiceClusters(segments, embeddings, labels, margin, bar)
    agglomerate(clusters)
    return clusters.labels


class VoiceClusters:
    """Clusters of the embedded segments for `agglomerate`, scored by how far their likeness passes the bar.

    The bar is lower by `margin` / sqrt(seconds) for a small cluster, whose likeness is measured badly. So it
    is for two that seldom hand over to each other, as when one person's microphone or manner changes.
    """

    def __init__(
        self,
        segments: Segments,
        embeddings: Embeddings,
        labels: Ints,
        margin: float,
        bar: float | None = None,
    ) -> None:
        done, self._margin, self._bar = embeddings.done, margin, bar or config.SAME_VOICE_LIKENESS
        self.labels = np.full(len(labels), -1)
        self.labels[done] = np.unique(labels[done], return_inverse=True)[1]
        w = _weights(a := _reliability(segments)[done])
        members = (np.arange(self.labels.max() + 1)[:, None] == self.labels[done]) * w
        sums, self._sizes = members @ embeddings.compensated[done], members @ a
        self._cosines = sums @ sums.T - np.diag(members @ w)  # no segment pairs with itself
        self._pairs = np.outer(self._sizes, self._sizes) - np.diag(members @ (w * a * a))
        self._handovers = np.zeros_like(self._pairs)
        np.add.at(self._handovers, (self.labels[done][:-1], self.labels[done][1:]), 1)
        self._handovers += self._handovers.T
        self._scores = self._score(np.arange(len(sums)))
        np.fill_diagonal(self._scores, -np.inf)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._sizes))

    def scores(self) -> Floats:
        return self._scores

    def merge(self, keep: int, drop: int) -> None:
        for sums in (self._cosines, self._pairs, self._handovers):
            sums[keep] += sums[drop]
            sums[:, keep] += sums[:, drop]
        self._sizes[keep], self._sizes[drop] = self._sizes[keep] + self._sizes[drop], 0
        self.labels[self.labels == drop] = keep
        self._scores[keep] = self._scores[:, keep] = self._score(np.array([keep]))[0]
        self._scores[drop] = self._scores[:, drop] = self._scores[keep, keep] = -np.inf

    def _score(self, rows: Ints) -> Floats:
        own = _own_cosine(self._cosines.diagonal(), self._pairs.diagonal())
        likeness = self._cosines[rows] / (self._pairs[rows] + 1e-9) / np.sqrt(own[rows, None] * own)
        seconds = np.minimum(self._sizes[rows, None], self._sizes) * UNIT_SECONDS / _weights(np.ones(1))
        evidence = np.minimum(seconds, config.HANDOVER_SECONDS * self._handovers[rows].clip(1))
        bar = self._bar - self._margin / np.sqrt(evidence + 1e-9)
        return np.where(seconds > 0, likeness - bar, -np.inf)


def reassign(similarity: Similarity, embeddings: Embeddings, labels: Ints) -> Floats:
    """Each segment's posterior over the clusters, by EM from some labels (-1: none): (segments, clusters).

    A segment is scored against each cluster less itself, so a cluster that nothing else fits dies out. One
    with no embedding follows the other streams, and the segments that the segmenter pairs it with.
    """
    segments = similarity.segments
    pairs = np.vstack([segments.same, segments.different])
    signs = np.repeat([1.0, -1.0], [len(segments.same), len(segments.different)])
    (voters, voted), signs = np.vstack([pairs, pairs[:, ::-1]]).T, np.tile(signs, 2)
    votes = config.VOTE_ODDS * signs * ~embeddings.done[voted] / np.sqrt(1 + np.bincount(voted))[voted]
    support = np.bincount(labels[labels >= 0], segments.confidence[labels >= 0])
    least = config.LEAST_SUPPORT if len(segments) <= config.LONE_AMONG else 1.0
    kept = np.flatnonzero(support >= min(least, support.max()))
    posteriors: Floats = (labels[:, None] == kept).astype(np.float32)
    for _ in range(ITERATIONS):
        odds = log_odds(similarity, embeddings, posteriors)
        others = segments.seconds @ posteriors - segments.seconds[:, None] * posteriors
        odds += config.SIZE_PRIOR * np.log(others.clip(0) + 0.1)
        np.add.at(odds, voted, votes[:, None] * posteriors[voters])
        posteriors = np.exp(odds - odds.max(axis=1, keepdims=True))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
    return posteriors


def log_odds(similarity: Similarity, embeddings: Embeddings, posteriors: Floats) -> Floats:
    """How well each segment fits each cluster's others, by voice and streams: (segments, clusters)."""
    voice = _voice_odds(similarity.segments, embeddings, posteriors)
    return voice + _stream_odds(similarity, embeddings, posteriors)


def voice_share(similarity: Similarity, embeddings: Embeddings, labels: Ints) -> float:
    """The voice model's share of the log-odds by which segments prefer their own speaker to the others."""
    own = (labels[:, None] == np.unique(labels)).astype(np.float32)
    terms = _voice_odds(similarity.segments, embeddings, own), _stream_odds(similarity, embeddings, own)
    voice, rest = (max(float((odds * (own - 1 / own.shape[1])).sum()), 0) for odds in terms)
    return voice / (voice + rest) if rest else 1.0


def _voice_odds(segments: Segments, embeddings: Embeddings, posteriors: Floats) -> Floats:
    """Each embedding's log-likelihood ratio, w (e.v - a (v.v + v.v') / 2), by each cluster's others."""
    a, vectors = (_reliability(segments) * embeddings.done)[:, None], embeddings.compensated
    w = _weights(a)
    rest = (w * a * posteriors).sum(axis=0) - w * a * posteriors
    cosines = w * (vectors @ (vectors.T @ (w * posteriors)) - w * posteriors)
    own = _own_cosine((posteriors * cosines).sum(axis=0), (posteriors * w * a * rest).sum(axis=0))
    return (
        config.VOICE_SCALE * (cosines - rest * w * a * (own + config.OTHER_COSINE) / 2) / (rest + PRIOR_SIZE)
    )


def _stream_odds(similarity: Similarity, embeddings: Embeddings, posteriors: Floats) -> Floats:
    """Each segment's mean fused score with each cluster's others, as log-odds that fit the posteriors."""
    vectors, seconds = similarity.fused, similarity.segments.seconds[:, None]
    inside, outside = seconds * posteriors, seconds * (posteriors.sum(axis=1, keepdims=True) - posteriors)
    scores = (vectors @ (vectors.T @ inside) - inside) / (inside.sum(axis=0) - inside + 1)
    means = [(scores * weights).sum() / (weights.sum() + 1e-9) for weights in (inside, outside)]
    squares = inside * (scores - means[0]) ** 2 / inside.sum()
    squares += outside * (scores - means[1]) ** 2 / (outside.sum() + 1e-9)
    weight = np.where(embeddings.done, config.STREAM_WEIGHT, config.STREAM_WEIGHT_ALONE)[:, None]
    return weight * max(means[0] - means[1], 0) / (squares.sum() / 2 + 1e-3) * scores


def _with_count(similarity: Similarity, embeddings: Embeddings, labels: Ints, count: int) -> Ints:
    """Merge on to a head count; or raise the bar towards it, to part voices that it only just joined."""
    segments, found = similarity.segments, labels.max() + 1
    if found > count:
        clusters = VoiceClusters(segments, embeddings, labels, config.SMALL_CLUSTER_MARGIN)
        agglomerate(clusters, count, count)
        joined = np.zeros(found, int)
        joined[labels[embeddings.done]] = clusters.labels[embeddings.done]
        labels = joined[labels]
    for bar in config.COUNTED_LIKENESSES:
        if len(np.unique(labels)) < count:
            merged = merge(segments, embeddings, np.arange(len(labels)), 0.0, bar)
            finer = reassign(similarity, embeddings, merged).argmax(axis=1)
            clusters = VoiceClusters(segments, embeddings, finer, config.SMALL_CLUSTER_MARGIN, bar)
            agglomerate(clusters, 1, count)
            finer = reassign(similarity, embeddings, clusters.labels).argmax(axis=1)
            labels = finer if len(np.unique(finer)) > len(np.unique(labels)) else labels
    return np.unique(labels, return_inverse=True)[1]


def _reliability(segments: Segments) -> Floats:
    return (segments.seconds / UNIT_SECONDS) ** GROWTH * np.sqrt(segments.confidence.clip(0.1))


def _weights(reliability: Floats) -> Floats:
    """What each embedding counts for in a mean: its signal over its noise's variance."""
    return reliability / (1 - OWN_COSINE * reliability**2)


def _own_cosine(cosines: Floats, pairs: Floats) -> Floats:
    """v.v from a cluster's weighted sums over its own pairs."""
    return ((cosines + PRIOR_PAIRS * OWN_COSINE) / (pairs + PRIOR_PAIRS)).clip(0.15)
