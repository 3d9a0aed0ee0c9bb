"""Finding the directions in which the voice model's embeddings move for everyone at once."""

from pathlib import Path

import numpy as np
import soxr

from diafuse.dsp.units import RATE, Floats
from diafuse.models.embedder import load_embedder
from diafuse.simulate.hardships import through_devices
from diafuse.simulate.speech import Voice, find_voices

PHRASES, SECONDS = 6, 1.5  # of each voice
RAISED = 4 / 3  # of pitch and formants, as children's are


def train(speech: Path, voice_model: Path, effort: float) -> Floats:
    """An orthonormal basis, (3, dimensions), of the mean embeddings of plain, telephone and raised speech."""
    rng, embedder = np.random.default_rng(0), load_embedder(voice_model)
    voices = [Voice(paths, rng) for paths in find_voices(speech).values()]
    plain = [voice.say(SECONDS) for voice in voices for _ in range(max(round(PHRASES * effort), 1))]
    telephone = [through_devices(own[None].copy(), ["telephone"], seed)[0] for seed, own in enumerate(plain)]
    raised = [soxr.resample(own, RATE, RATE / RAISED) for own in plain]
    means = [np.mean(list(map(embedder.embed, own)), axis=0) for own in (plain, telephone, raised)]
    return np.linalg.qr(np.transpose(means))[0].T
