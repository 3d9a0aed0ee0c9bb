"""Running the voice model sparingly: on a few good pieces of a group, and only when asked."""

from collections.abc import Callable

import numpy as np

from diafuse.methods.fused.evidence import Evidence
from diafuse.models.embedder import portrait
from diafuse.units import Floats, Ints

PORTRAIT = 3  # pieces, at least, behind a speaker's embedding


class Listener:
    """The embeddings of the pieces that the voice model has heard so far: all, if `voice` is a stream."""

    def __init__(self, evidence: Evidence, embed: Callable[[Ints], Floats] | None) -> None:
        self._evidence, self._embed = evidence, embed
        self.vectors: Floats = np.zeros((len(evidence.fused), 1), np.float32)  # zeros where not heard
        if embed and "voice" in evidence.weights:
            self.vectors = embed(np.arange(len(evidence.fused)))

    @property
    def available(self) -> bool:
        return self._embed is not None

    def hear(self, labels: Ints, groups: Ints, quota: int) -> bool:
        """Embed pieces until each of some groups has `quota`, and say whether that took any."""
        if self._embed is None:
            return False
        chosen = sorted(p for group in groups for p in self._choose(np.flatnonzero(labels == group), quota))
        if chosen:
            vectors = self._embed(np.array(chosen))
            if self.vectors.shape[1] != vectors.shape[1]:
                self.vectors = np.zeros((len(labels), vectors.shape[1]), np.float32)
            self.vectors[chosen] = vectors
        return bool(chosen)

    def portraits(self, labels: Ints) -> list[Floats]:
        """A unit-length embedding for each speaker; none without a voice model."""
        if not self.available:
            return []
        speakers = np.unique(labels)
        self.hear(labels, speakers, PORTRAIT)
        seconds = self._evidence.pieces.seconds
        return [portrait(self.vectors[labels == each], seconds[labels == each]) for each in speakers]

    def _choose(self, members: Ints, quota: int) -> list[int]:
        """Long, typical pieces, spread over the group's time."""
        heard = np.count_nonzero(self.vectors[members], axis=1) > 0
        vectors = self._evidence.fused[members]
        merit = self._evidence.pieces.lengths[members] * (vectors @ vectors.mean(axis=0))
        parts = np.array_split(np.arange(len(members)), min(quota, len(members)))
        best = [part[merit[part].argmax()] for part in parts if not heard[part].any()]
        return members[best[: max(quota - heard.sum(), 0)]].tolist()
