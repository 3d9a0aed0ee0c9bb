"""Clusters as the states of a hidden Markov model (Anguera, Wooters, Pardo and Hernando 2007)."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.dsp.viterbi import decode
from diafuse.fusion.weights import Rule
from diafuse.methods.published.framewise import Frames
from diafuse.methods.published.mixtures import Mixture, delta_bic, moments
from diafuse.methods.published.pruning import evidence

GAUSSIANS = 5  # in a first cluster's model of a stream
HELD_GAUSSIANS = 1  # the same for delays, and other streams that are held from frame to frame
SHORTEST = 150  # frames in a turn while clustering: 1.5 s
FINAL_SHORTEST = 50  # the same in the last pass, when the models can be trusted with short replies
FIRST_ROUNDS = 6  # of decoding and retraining, which turn equal slices into clusters of one speaker
ROUNDS = 2  # the same after a merge, and in the last pass
STRIDES = (3, 15)  # clustering sees every third frame, as they overlap, and down to ten in the shortest turn
ENOUGH_FRAMES = 12_000  # the stride grows to see about this many; more only makes one speaker's turns differ


class HmmClusters:
    """Clusters for `agglomerate`. Each has a mixture for each stream, and decoding follows every merge.

    `rule` turns the delta-BIC of all pairs, past and present, into the next weights; None weighs each frame
    by inverse entropy. Decoding never leaves fewer than `fewest` clusters.
    """

    def __init__(
        self,
        streams: Sequence[Frames],
        count: int,
        weights: Floats,
        rule: Rule | None,
        fewest: int = 1,
        merged: Callable[[int], None] = lambda left: None,
    ) -> None:
        """Start from `count` equal slices of the speech. `merged` is told how many are left after a merge."""
        self.history: list[Floats] = []  # the weights after each update
        self._streams, self._weights, self._rule = streams, weights, rule
        self._fewest, self._merged = fewest, merged
        self._stride = int(np.clip(round(len(streams[0].values) / ENOUGH_FRAMES), *STRIDES))
        self._frames = [moments(stream.values[:: self._stride]) for stream in streams]
        count = min(count, frames := len(self._frames[0]))
        self._labels: Ints = np.arange(frames) * count // frames
        self._models = {
            cluster: [
                Mixture.train(own, HELD_GAUSSIANS if stream.held else GAUSSIANS, stream.floor)
                for own, stream in zip(self._own(cluster), streams, strict=True)
            ]
            for cluster in range(count)
        }
        self._bic: dict[tuple[int, int], list[float]] = {}  # by stream; a vanished pair keeps its last value
        self._resegment(SHORTEST // self._stride, FIRST_ROUNDS)
        self._compare()

    def __len__(self) -> int:
        return len(self._models)

    def scores(self) -> Floats:
        """Eq. 2: the weighted sum of the streams' delta-BIC."""
        scores = np.full((len(self), len(self)), -np.inf)
        for (row, a), (column, b) in combinations(enumerate(self._models), 2):
            scores[row, column] = scores[column, row] = self._weights @ self._bic[a, b]
        return scores

    def merge(self, keep: int, drop: int) -> None:
        a, b = (list(self._models)[row] for row in (keep, drop))
        self._labels[self._labels == b] = a
        parents = zip(self._models[a], self._models.pop(b), self._own(a), strict=True)
        self._models[a] = [first.join(second).retrain(own) for first, second, own in parents]
        self._resegment(SHORTEST // self._stride, ROUNDS)
        self._compare()
        self._merged(len(self))

    def prune(self, fewest: int) -> None:
        """Dissolve the clusters that are not speakers, weakest first. Decoding shares out their frames."""
        while len(self) > fewest:
            clusters = list(self._models)
            likelihoods = joint(self._likelihoods(), self._weights[:, None])
            found = evidence(likelihoods, np.searchsorted(clusters, self._labels), self._stride)
            if found.min() >= 0:
                return
            likelihoods[weakest := int(found.argmin())] = -np.inf
            dissolved = self._labels == clusters[weakest]
            self._labels[dissolved] = np.take(clusters, likelihoods[:, dissolved].argmax(axis=0))
            del self._models[clusters[weakest]]
            self._resegment(SHORTEST // self._stride, ROUNDS)
            self._compare()

    def finish(self) -> Ints:
        """Decode every frame, allowing shorter turns -> (frames,) of labels."""
        self._frames = [moments(stream.values) for stream in self._streams]
        self._labels = self._labels.repeat(self._stride)[: len(self._frames[0])]
        self._resegment(FINAL_SHORTEST, ROUNDS)
        return self._labels

    def _own(self, cluster: int) -> list[Floats]:
        rows = np.flatnonzero(self._labels == cluster)
        return [frames[rows] for frames in self._frames]

    def _likelihoods(self) -> Floats:
        """-> (streams, clusters, frames)."""
        return np.array(
            [
                [models[stream].log_likelihood(frames) for models in self._models.values()]
                for stream, frames in enumerate(self._frames)
            ]
        )

    def _resegment(self, shortest: int, rounds: int) -> None:
        """Decode and retrain in turn. A cluster that wins no frame is gone."""
        for _ in range(rounds):
            likelihoods = self._likelihoods()
            if self._rule is None:
                by_frame = inverse_entropy(likelihoods)
                self._weights = by_frame.mean(axis=1, dtype=float)
                self._weights /= self._weights.sum()
            else:
                by_frame = self._weights[:, None]
            labels = np.array(list(self._models))[decode(joint(likelihoods, by_frame), shortest)]
            if len(alive := np.unique(labels).tolist()) < min(self._fewest, len(self)):
                return
            self._labels = labels
            self._models = {
                cluster: list(map(Mixture.retrain, self._models[cluster], self._own(cluster), strict=True))
                for cluster in alive
            }

    def _compare(self) -> None:
        """Work out every pair's delta-BIC, and the weights from them."""
        own = {cluster: self._own(cluster) for cluster in self._models}
        for a, b in combinations(self._models, 2):
            self._bic[a, b] = list(
                map(delta_bic, self._models[a], own[a], self._models[b], own[b], strict=True)
            )
        if self._rule and self._bic:
            self._weights = self._rule(np.array(list(self._bic.values())))
        self.history.append(self._weights)


def joint(likelihoods: Floats, weights: Floats) -> Floats:
    """Eq. 1, the weighted sum of log-likelihoods.

    (streams, clusters, frames), and weights of (streams, frames) or (streams, 1) -> (clusters, frames).
    """
    return np.einsum("skt,st->kt", likelihoods, weights.astype(likelihoods.dtype))


def inverse_entropy(likelihoods: Floats) -> Floats:
    """Weights in inverse proportion to the entropy of each stream's posterior over the clusters.

    (streams, clusters, frames) -> (streams, frames).
    """
    logs = likelihoods - likelihoods.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    inverse = 1 / (1e-6 - (np.exp(logs) * logs).sum(axis=1))
    return inverse / inverse.sum(axis=0)
