"""The voice model: CAM++, or another network from Kaldi filterbanks to a speaker embedding."""

from functools import cache
from pathlib import Path

import numpy as np

from diafuse.dsp.features import fbank
from diafuse.dsp.units import RATE, Floats, Ints
from diafuse.errors import ModelError
from diafuse.models.hub import digest
from diafuse.models.session import load_session

BANDS = 80
SHORTEST = RATE // 2  # samples; anything shorter is repeated, as the network pools over time


class Embedder:
    """A loaded voice model. Embeddings compare only with those that bear the same `fingerprint`."""

    def __init__(self, path: Path) -> None:
        self._session = load_session(path, "voice_model")
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].shape[2:] != [BANDS]:
            raise ModelError(f"{path}: not a voice model; its input must be (batch, frames, {BANDS})")
        self._input = inputs[0].name
        self.fingerprint = digest(path)[:16]

    def embed(self, signal: Floats) -> Floats:
        """The voice in up to two seconds of speech: (samples,) -> (dimensions,), of unit length."""
        features = fbank(np.resize(signal, max(len(signal), SHORTEST)), BANDS)
        features -= features.mean(axis=0)
        embedding = self._session.run(None, {self._input: features[None]})[0].ravel()
        return embedding / (np.linalg.norm(embedding) + 1e-9)


def centroid(embeddings: Floats, weights: Floats | Ints) -> Floats:
    """One person's voice as results store it: (excerpts, dimensions) -> (dimensions,), of unit length.

    The format holds the weighted mean of the embeddings' positive parts.
    """
    positive = embeddings.clip(0)
    total = weights / (np.linalg.norm(positive, axis=1) + 1e-9) @ positive
    return total / np.linalg.norm(total)


@cache
def load_embedder(path: Path) -> Embedder:
    """The model in a file, loaded once a process."""
    return Embedder(path)
