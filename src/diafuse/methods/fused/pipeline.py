"""The default method's steps, in order."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.errors import InputError
from diafuse.frames import to_turns
from diafuse.methods.fused.evidence import DEFAULT_WEIGHTING, fuse
from diafuse.methods.fused.identify import Voices, identify
from diafuse.methods.fused.local import Pieces, cut_pieces, run_segmenter
from diafuse.methods.fused.networks import load_weights
from diafuse.methods.fused.redecide import STEPS, gather_cues, talk_chances, to_speech
from diafuse.methods.outcome import Outcome
from diafuse.models.embedder import load_embedder
from diafuse.models.hub import models_for
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.options import Options, Progress
from diafuse.streams import Stream
from diafuse.streams.describe import SPATIAL, built_in, describe
from diafuse.streams.scene import Scene, survey
from diafuse.units import FRAME, RATE, Bools, Floats, Ints

DEFAULT_STREAMS = ("mfcc", "place")  # `delay` and `level` add nothing to `place`; `voice` is run on demand


def run(recording: Recording, options: Options, progress: Progress) -> Outcome:
    """Diarize a recording."""
    threads, weighting = options.threads, options.weighting or DEFAULT_WEIGHTING
    rule = weighting if isinstance(weighting, str) else "fixed"
    voice_model, note = models_for(options)
    fingerprint = load_embedder(voice_model).fingerprint if voice_model else None
    notes = [note] if note else []
    scene = survey(recording)
    streams = _streams(scene, options, voice_model)
    spatial = any(stream.name == "place" for stream in streams)

    hop = segmenter_hop(recording.channel_count if spatial else 1)
    segmentation = run_segmenter(scene, hop, threads, partial(progress, "segmenting"))
    pieces = cut_pieces(segmentation)
    if not len(pieces.spans):
        return Outcome([], rule, notes=notes)

    vectors = describe(streams, scene, pieces.spans * FRAME, threads, partial(progress, "describing"))
    evidence = fuse(pieces, vectors, weighting)

    def embed(rows: Ints) -> Floats:
        if "voice" in vectors:
            return vectors["voice"][rows]
        voice = built_in("voice", scene, voice_model)
        return describe([voice], scene, pieces.spans[rows] * FRAME, threads, block=1)["voice"]

    progress("identifying", 0.0)
    voices = Voices(evidence, embed if voice_model else None)
    labels = identify(evidence, voices, options.fewest, options.most)
    embeddings = {str(speaker): vector for speaker, vector in enumerate(voices.portraits(labels))}
    progress("identifying", 1.0)

    sections = []
    progress("deciding", 0.0)
    for cues in gather_cues(scene, segmentation, evidence, labels, spatial, threads):
        sections.append(to_speech(talk_chances(load_weights("activity"), cues, threads)))
        progress("deciding", cues.span.stop / scene.frames)
    speech = _keep_fewest(np.hstack(sections), pieces, labels, options.fewest)

    if len(speech) < options.fewest:
        notes.append(f"there is too little speech to tell {options.fewest} speakers apart")
    turns = to_turns(speech, FRAME / STEPS / RATE)
    return Outcome(turns, rule, evidence.weights, (), fingerprint, embeddings, notes)


def segmenter_hop(channels: int) -> int:
    """Frames from one window to the next. With one or two microphones, a second look is worth its cost."""
    return WINDOW_FRAMES if channels > 2 else WINDOW_FRAMES // 2


def _streams(scene: Scene, options: Options, voice_model: Path | None) -> list[Stream]:
    """The streams that describe every piece: those asked for that this recording and machine can give."""
    weighted = tuple(options.weighting) if isinstance(options.weighting, Mapping) else ()
    asked = options.streams or weighted or DEFAULT_STREAMS
    usable = [s for s in asked if not (s in SPATIAL and scene.recording.channel_count == 1)]
    if not usable:
        raise InputError(f"{scene.recording.name}: the {asked[0]} stream needs two usable channels or more")
    if voice_model is None:
        usable = [stream for stream in usable if stream != "voice"] or usable
    return [built_in(s, scene, voice_model) if isinstance(s, str) else s for s in usable]


def _keep_fewest(speech: Bools, pieces: Pieces, labels: Ints, fewest: int) -> Bools:
    """Give back their pieces to speakers whom the second pass silenced, if the head count needs them."""
    silent = np.flatnonzero(~speech.any(axis=1))
    needed = max(fewest - len(speech) + len(silent), 0) if fewest > 1 else 0
    for speaker in silent[:needed]:
        for start, stop in pieces.spans[labels == speaker] * STEPS:
            speech[speaker, start:stop] = True
    return speech
