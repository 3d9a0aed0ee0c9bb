"""Embeddings of voices, from a sample or from a result's speakers."""

from collections.abc import Collection

import numpy as np

from diafuse.audio import solo
from diafuse.audio.inputs import Inputs
from diafuse.audio.recording import Recording, open_recording
from diafuse.dsp.energy import sounding
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, RATE, Bools, Floats, Ints
from diafuse.errors import InputError
from diafuse.models.embedder import Embedder, centroid
from diafuse.result import Result
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Frontend, fit

EXCERPTS = 10  # of up to 2 s, behind each embedding
BLOCK = 1000 * FRAME  # samples read at once
PAUSE_FRAMES = 9  # 0.3 s
LEAST_SECONDS = 1.0  # of speech in a sample


def embed_sample(audio: Inputs, embedder: Embedder, label: str, sample_rate: int | None = None) -> Floats:
    """The voice in a recording of one person, whose silences are left out."""
    with open_recording(audio, sample_rate=sample_rate, runtime=Runtime(1)) as recording:
        frontend = fit(recording, Runtime(1))
        spans = solo.excerpts(_speech(recording, frontend), EXCERPTS)
        if np.diff(spans).sum() < LEAST_SECONDS * RATE:
            raise InputError(f"{label}: holds under {LEAST_SECONDS:g} s of speech; a sample should have 10 s")
        return _centroid(recording, frontend, spans, embedder)


def embed_speakers(
    result: Result, speakers: Collection[str], recording: Recording, embedder: Embedder, runtime: Runtime
) -> dict[str, tuple[float, ...]]:
    """The voice of each of some speakers, unless they never talk alone."""
    frontend = fit(recording, runtime)
    frames = solo.alone(solo.activity(result, recording.start, recording.samples, FRAME))
    spans = {name: solo.excerpts(own, EXCERPTS) for name, own in zip(result.speakers, frames, strict=True)}
    chosen = [name for name in speakers if len(spans[name])]
    vectors = runtime.map(lambda name: _centroid(recording, frontend, spans[name], embedder), chosen)
    return {name: tuple(vector.tolist()) for name, vector in zip(chosen, vectors, strict=True)}


def _speech(recording: Recording, frontend: Frontend) -> Bools:
    """The frames that stand above the noise, with the short pauses between them.

    A sample is known to be speech, so its level is enough; the segmenter misses some voices in a lively room.
    """
    blocks = (
        frontend.apply(recording.read(start, start + BLOCK)).mono
        for start in range(0, recording.samples + 1, BLOCK)
    )
    power = np.hstack([block.reshape(-1, FRAME).var(axis=1) for block in blocks])  # less any DC offset
    speech = sounding(power[: -(-recording.samples // FRAME)])
    for start, stop in runs(~speech):
        speech[start:stop] = stop - start <= PAUSE_FRAMES
    return speech


def _centroid(recording: Recording, frontend: Frontend, spans: Ints, embedder: Embedder) -> Floats:
    embeddings = np.stack(
        [embedder.embed(frontend.apply(recording.read(a, b)).mono) for a, b in spans.tolist()]
    )
    return centroid(embeddings, np.diff(spans)[:, 0])
