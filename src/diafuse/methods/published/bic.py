"""Change detection and BIC clustering with one Gaussian for each segment (Park and Georgiou 2018)."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.weights import Rule
from diafuse.methods.published.framewise import Frames
from diafuse.methods.published.pruning import evidence

STEP = 5  # frames between the points at which a change is looked for
REACH = 20  # steps on each side that are compared: 1 s
APART = 16  # steps between changes, at least: 0.8 s
SHORTEST = 50  # frames; a shorter segment is too unsure to be clustered, and joins a cluster afterwards
MOST_SEGMENTS = 600  # clustered, evenly spread; likewise the rest of a long meeting
PRIOR = 5  # frames of the whole meeting's spread added to each Gaussian, so that none is singular
SATURATION = 600  # frames; beyond this, more speech mostly repeats the evidence, and counts for less and less
NEIGHBOURS = 4  # segments on each side, in order of length, that stand for "any other segment"
LEAST_SIGNAL = 90.0  # nats; where no stream reaches this there is little to tell apart, so none is magnified
JUDGED_FRAMES = 20_000  # about this many are scored in pruning
PENALTY = 8.3  # on the common scale; takes the place of the usual (lambda / 2) * parameters * log(frames)


def changes(streams: Sequence[Frames]) -> Ints:
    """The frames at which the KL distance between the second before and the second after has a peak.

    Each stream's curve is divided by its mean, and they are added. Clustering undoes a needless change, and
    nothing undoes a missed one, so there is no threshold.
    """
    curve = sum(each / (each.mean() or 1) for each in map(_kl_curve, streams))
    tallest = sliding_window_view(np.pad(curve, APART), 2 * APART + 1).max(axis=1)
    return STEP * np.flatnonzero((curve == tallest) & (np.diff(curve, prepend=0) > 0))


def kl_distance(means: Floats, variances: Floats, other_means: Floats, other_variances: Floats) -> Floats:
    """KL(p, q) + KL(q, p) for Gaussians with diagonal covariance: (..., dimensions) -> (...)."""
    gaps = np.square(means - other_means)
    return ((variances + gaps) / other_variances + (other_variances + gaps) / variances - 2).sum(axis=-1) / 2


def scatter(stream: Frames, starts: Ints, stops: Ints) -> Floats:
    """Each segment's sum of [1, x][1, x]', which adds up when segments merge: -> (segments, 1 + D, 1 + D)."""
    ones = np.column_stack([np.ones(len(stream.values), np.float32), stream.values])
    sums = np.array([(x := ones[a:b].astype(float)).T @ x for a, b in zip(starts, stops, strict=True)])
    return sums + stream.floor * sums[:, :1, :1] * _spread(sums)


def likelihood_ratio(first: Floats, second: Floats) -> Floats:
    """The BIC distance before its penalty, in nats, from two `scatter`s: (..., 1 + D, 1 + D) -> (...).

    It is (n log|S| - n1 log|S1| - n2 log|S2|) / 2, where S is the covariance of the n frames of both.
    """
    return _cost(first + second) - _cost(first) - _cost(second)


def signal(stream: Frames, starts: Ints, stops: Ints) -> float:
    """How much further half a segment is from half of another than from its own other half, in nats.

    Eq. 1 has every stream see one true distance plus noise. Dividing by this makes that so: it is the
    stream's own measure of "maybe another speaker" against "the same". A stream of noise has next to none,
    so its distances become large and erratic, and eq. 5 turns it down.
    """
    order = np.argsort(stops - starts, kind="stable")  # distances grow with length, so compare like with like
    starts, stops = starts[order], stops[order]
    middles = (starts + stops + 1) // 2
    early, late = scatter(stream, starts, middles), scatter(stream, middles, stops)
    shifts = [shift for shift in range(-NEIGHBOURS, NEIGHBOURS + 1) if shift]
    others = np.mean([likelihood_ratio(early, np.roll(late, shift, axis=0)) for shift in shifts], axis=0)
    gains = others - likelihood_ratio(early, late)
    return max(float(gains.mean() - gains.std() / np.sqrt(len(gains))), 1e-3)  # less what chance could give


class BicClusters:
    """Clusters for `agglomerate`, each a Gaussian with full covariance in each stream."""

    def __init__(self, streams: Sequence[Frames], edges: Ints, rule: Rule, fewest: int = 1) -> None:
        """Segment i runs from frame `edges[i]` to `edges[i + 1]`. `rule` weighs the pairs-by-streams BIC."""
        self._streams, self._lengths = streams, np.diff(edges)
        long = np.flatnonzero(self._lengths >= min(SHORTEST, np.sort(self._lengths)[-fewest:][0]))
        self._members = long[np.linspace(0, len(long) - 1, min(len(long), MOST_SEGMENTS)).round().astype(int)]
        self._segments = [scatter(stream, edges[:-1], edges[1:]) for stream in streams]
        self._clusters = [segments[self._members] for segments in self._segments]
        self._segment_costs = np.column_stack([_cost(each) for each in self._segments])
        self._costs = self._segment_costs[self._members]  # (clusters, streams)
        self._labels = np.arange(count := len(self._members))

        signals = np.array(
            [signal(stream, edges[self._members], edges[self._members + 1]) for stream in streams]
        )
        self._scales = signals * max(1, LEAST_SIGNAL / signals.max())
        matrix = np.vstack([self._bic(row, np.arange(row + 1, count)) for row in range(count)])
        self.weights = rule(matrix)
        self._scores = np.full((count, count), -np.inf)
        pairs = np.triu_indices(count, 1)
        self._scores[pairs] = self._scores.T[pairs] = matrix @ self.weights  # eq. 2

    def __len__(self) -> int:
        return len(np.unique(self._labels))

    def scores(self) -> Floats:
        return self._scores

    def merge(self, keep: int, drop: int) -> None:
        self._labels[self._labels == drop] = keep
        for clusters in self._clusters:
            clusters[keep] += clusters[drop]
        self._costs[keep] = [_cost(clusters[keep]) for clusters in self._clusters]
        others = np.setdiff1d(self._labels, keep)
        self._scores[keep, others] = self._bic(keep, others) @ self.weights
        self._scores[others, keep] = self._scores[keep, others]
        self._scores[drop] = self._scores[:, drop] = -np.inf

    def prune(self, fewest: int) -> None:
        """Dissolve the clusters that are not speakers, weakest first. Their segments are then left out."""
        stride = len(self._streams[0].values) // JUDGED_FRAMES + 1
        shares = self.weights / self._scales
        while len(alive := np.unique(self._labels)) > fewest:
            by_stream = [
                _log_likelihoods(clusters[alive], stream.values[::stride])
                for clusters, stream in zip(self._clusters, self._streams, strict=True)
            ]
            likelihoods = np.tensordot(shares / shares.sum(), by_stream, 1)
            found = evidence(likelihoods, np.searchsorted(alive, self.finish()[::stride]), stride)
            if found.min() >= 0:
                return
            drop = alive[found.argmin()]
            self._scores[drop] = self._scores[:, drop] = -np.inf
            self._members, self._labels = (
                each[self._labels != drop] for each in (self._members, self._labels)
            )

    def finish(self) -> Ints:
        """Give each segment that was left out to the cluster nearest to it -> (frames,) of labels."""
        alive = np.unique(self._labels)
        labels = np.empty(len(self._lengths), int)
        labels[self._members] = self._labels
        rest = np.setdiff1d(np.arange(len(labels)), self._members)
        scores = [
            self._bic(row, rest, self._segments, self._segment_costs) @ self.weights for row in alive.tolist()
        ]
        labels[rest] = alive[np.argmax(scores, axis=0)]
        return labels.repeat(self._lengths)

    def _bic(
        self, row: int, others: Ints, sums: Sequence[Floats] | None = None, costs: Floats | None = None
    ) -> Floats:
        """Delta-BIC on the common scale, of a cluster with other clusters or segments: (others, streams)."""
        sums, costs = sums or self._clusters, self._costs if costs is None else costs
        together = [_cost(own[row] + each[others]) for own, each in zip(self._clusters, sums, strict=True)]
        ratios = np.column_stack(together) - self._costs[row] - costs[others]  # `likelihood_ratio`
        frames = 1 / (1 / self._clusters[0][row, 0, 0] + 1 / sums[0][others, 0, 0])
        return PENALTY - ratios / self._scales / (1 + frames[:, None] / SATURATION)


def _log_likelihoods(sums: Floats, values: Floats) -> Floats:
    """Up to a constant, under the Gaussian of each `scatter`: -> (clusters, frames)."""
    frames, means = sums[:, :1, :1], sums[:, :1, 1:] / sums[:, :1, :1]
    centred = (sums + PRIOR * _spread(sums))[:, 1:, 1:] - frames * means.mT * means
    roots = np.linalg.cholesky(centred / (frames + PRIOR))
    distances = np.square((values - means) @ np.linalg.inv(roots).mT).sum(axis=2)
    return -distances / 2 - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)


def _kl_curve(stream: Frames) -> Floats:
    values, starts = stream.values, np.arange(0, len(stream.values), STEP)
    sums = np.add.reduceat(np.hstack([values, np.square(values)]), starts)
    running = np.cumsum(np.vstack([np.zeros_like(sums[:1]), sums]), axis=0, dtype=float)
    here = np.arange(len(starts))

    def gaussian(first: Ints, last: Ints) -> tuple[Floats, Floats]:
        count = np.minimum(STEP * last, len(values)) - STEP * first
        means, squares = np.hsplit((running[last] - running[first]) / count.clip(1)[:, None], 2)
        return means, (squares - np.square(means)).clip(0) + stream.floor

    curve = kl_distance(
        *gaussian((here - REACH).clip(0), here), *gaussian(here, (here + REACH).clip(0, len(here)))
    )
    return curve * ((here >= APART // 2) & (here < len(here) - APART // 2))  # too little to go by at the ends


def _cost(sums: Floats) -> Floats:
    """(n / 2) log|covariance|. A scatter's determinant is n times that of the centred sums of squares."""
    frames, dimensions = sums[..., 0, 0].clip(1e-9), sums.shape[-1] - 1
    padded = sums + PRIOR * _spread(sums)
    padded[..., 0, 0] = frames
    return frames / 2 * (np.linalg.slogdet(padded)[1] - np.log(frames) - dimensions * np.log(frames + PRIOR))


def _spread(sums: Floats) -> Floats:
    """What one frame of unit variance adds to a scatter, without adding to its count."""
    return np.diag(np.arange(sums.shape[-1]) > 0).astype(float)
