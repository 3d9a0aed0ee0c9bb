"""The voice model is the costliest stream, so segments are embedded on demand."""

from collections.abc import Callable
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused.segments import Segments
from diafuse.models.embedder import centroid


class Embeddings:
    """The embeddings of the segments that have been embedded so far: all, if `voice` is a stream.

    `embed` gives those of some spans of frames, if there is a voice model. Its cosines decide who is who only
    if they are `calibrated`: on the scale of CAM++, which the constants and the networks know.
    """

    def __init__(
        self, segments: Segments, embed: Callable[[Ints], Floats] | None, calibrated: bool = True
    ) -> None:
        self._segments, self._embed = segments, embed
        self.available = calibrated and embed is not None
        missing = np.zeros((len(segments), 1), np.float32)  # a row is zero until its segment is embedded
        self.vectors: Floats = segments.vectors.get("voice", missing) if calibrated else missing

    @property
    def done(self) -> Bools:
        return self.vectors.any(axis=1)

    @cached_property
    def compensated(self) -> Floats:
        """`vectors` less what a telephone line or a high pitch adds to every voice, at unit length again.

        This is nuisance attribute projection (Solomonoff et al. 2005). Without it, such voices seem one.
        """
        rest = self.vectors - self.vectors @ _nuisance().T @ _nuisance()
        return rest / (np.linalg.norm(rest, axis=1, keepdims=True) + 1e-9)

    def of_spans(self, spans: Ints) -> Floats:
        """(spans, 2), in order -> (spans, dimensions). There must be a voice model."""
        assert self._embed
        return self._embed(spans)

    def add(self, rows: Ints) -> bool:
        """Embed those of some segments, in order, that are not yet, and say whether there were any."""
        rows = rows[~self.done[rows]]
        if self._embed is None or not len(rows):
            return False
        vectors = self.of_spans(self._segments.spans[rows])
        if self.vectors.shape[1] != vectors.shape[1]:
            self.vectors = np.zeros((len(self.vectors), vectors.shape[1]), np.float32)
        self.vectors[rows] = vectors
        vars(self).pop("compensated", None)
        return True

    def fill(self, labels: Ints, clusters: Ints, quota: int, fused: Floats) -> bool:
        """`add` until each of some clusters has `quota`: long, typical by `fused`, and spread over time."""
        chosen, done = [], self.done
        for members in (np.flatnonzero(labels == each) for each in clusters):
            merit = self._segments.lengths[members] * (fused[members] @ fused[members].mean(axis=0))
            parts = np.array_split(np.arange(len(members)), min(quota, len(members)))
            best = [members[part[merit[part].argmax()]] for part in parts if not done[members[part]].any()]
            chosen += best[: max(quota - int(done[members].sum()), 0)]
        return self.add(np.array(sorted(chosen), int))

    def centroids(self, labels: Ints, quota: int, fused: Floats) -> list[Floats]:
        """A unit-length embedding for each speaker, from `quota` segments or more, if there is a model."""
        if self._embed is None:
            return []
        speakers, seconds = np.unique(labels), self._segments.seconds
        self.fill(labels, speakers, quota, fused)
        return [centroid(self.vectors[labels == each], seconds[labels == each]) for each in speakers]


@cache
def _nuisance() -> Floats:
    """Orthonormal directions in CAM++'s space, which `training/` finds: (directions, dimensions)."""
    with files(__package__).joinpath("nuisance.npy").open("rb") as file:
        return np.load(file)
