"""Running the voice model sparingly: on a few good segments of a cluster, and only on demand."""

from collections.abc import Callable

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.methods.fused.similarity import Similarity
from diafuse.models.embedder import centroid

CENTROID_SEGMENTS = 3  # at least, behind a speaker's stored embedding


class Embeddings:
    """The embeddings of the segments that have been embedded so far: all, if `voice` is a stream."""

    def __init__(self, similarity: Similarity, embed: Callable[[Ints], Floats] | None) -> None:
        self._similarity, self._embed = similarity, embed
        missing = np.zeros((len(similarity.segments), 1), np.float32)
        self.vectors: Floats = similarity.segments.vectors.get("voice", missing)  # zeros where not embedded

    @property
    def available(self) -> bool:
        return self._embed is not None

    def fill(self, labels: Ints, clusters: Ints, quota: int) -> bool:
        """Embed segments until each of some clusters has `quota`, and say whether that took any."""
        if self._embed is None:
            return False
        chosen = sorted(
            row for each in clusters for row in self._choose(np.flatnonzero(labels == each), quota)
        )
        if chosen:
            vectors = self._embed(np.array(chosen))
            if self.vectors.shape[1] != vectors.shape[1]:
                self.vectors = np.zeros((len(labels), vectors.shape[1]), np.float32)
            self.vectors[chosen] = vectors
        return bool(chosen)

    def centroids(self, labels: Ints) -> list[Floats]:
        """A unit-length embedding for each speaker; none without a voice model."""
        if not self.available:
            return []
        speakers = np.unique(labels)
        self.fill(labels, speakers, CENTROID_SEGMENTS)
        seconds = self._similarity.segments.seconds
        return [centroid(self.vectors[labels == each], seconds[labels == each]) for each in speakers]

    def _choose(self, members: Ints, quota: int) -> list[int]:
        """Long, typical segments, spread over the cluster's time."""
        done = np.count_nonzero(self.vectors[members], axis=1) > 0
        vectors = self._similarity.fused[members]
        merit = self._similarity.segments.lengths[members] * (vectors @ vectors.mean(axis=0))
        parts = np.array_split(np.arange(len(members)), min(quota, len(members)))
        best = [part[merit[part].argmax()] for part in parts if not done[part].any()]
        return members[best[: max(quota - done.sum(), 0)]].tolist()
