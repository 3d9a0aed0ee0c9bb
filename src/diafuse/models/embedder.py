"""The voice model: CAM++, or another network from Kaldi filterbanks to a speaker embedding."""

from functools import cache
from pathlib import Path

import numpy as np

from diafuse.dsp.features import fbank
from diafuse.dsp.units import RATE, Bools, Floats, Ints
from diafuse.errors import ModelError
from diafuse.models.catalogue import CAMPPLUS_EXPORTS, digest
from diafuse.models.session import open_session, quick_session
from diafuse.models.speedups import quick_campplus

BANDS = 80
FINGERPRINT_DIGITS = 16  # of the file's SHA-256
SHORTEST = RATE // 2  # samples; anything shorter is repeated, as the network pools over time


class Embedder:
    """A loaded voice model. Only a known export of CAM++ is rewritten; any other file runs as it is.

    Attributes:
        fingerprint: Stored with its embeddings, which compare with no other model's.
        is_campplus: Whether its cosines are on the scale that diafuse's constants and classifiers assume.
        metadata: The file's own keys and values.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fingerprint = digest(path)[:FINGERPRINT_DIGITS]
        self.is_campplus = digest(path) in CAMPPLUS_EXPORTS
        self._session = quick_session(path, quick_campplus) if self.is_campplus else open_session(path)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].shape[2:] != [BANDS]:
            raise ModelError(f"{path}: not a voice model; its input must be (batch, frames, {BANDS})")
        self._input = inputs[0].name

    def made(self, fingerprint: str | None) -> bool:
        """Whether embeddings with this fingerprint are this model's, or another export's of its weights."""
        exports = CAMPPLUS_EXPORTS if self.is_campplus else [self.fingerprint]
        return any(fingerprint == export[:FINGERPRINT_DIGITS] for export in exports)

    def embed(self, signal: Floats) -> Floats:
        """The voice in up to two seconds of speech: (samples,) -> (dimensions,), of unit length."""
        features = fbank(np.resize(signal, max(len(signal), SHORTEST)), BANDS)
        features -= features.mean(axis=0)
        embedding = self._session.run(None, {self._input: features[None]})[0].ravel()
        return embedding / (np.linalg.norm(embedding) + 1e-9)


def centroid(embeddings: Floats, weights: Floats | Ints | Bools) -> Floats:
    """One person's voice, the weighted mean: (excerpts, dimensions) -> (dimensions,), of unit length."""
    total = weights @ embeddings
    return total / (np.linalg.norm(total) or 1)


@cache
def load_embedder(path: Path) -> Embedder:
    """The model in a file, loaded once a process."""
    return Embedder(path)
