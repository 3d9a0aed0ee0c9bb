"""The second pass: with the speakers known, decide afresh who talks in each frame."""

from collections.abc import Iterator

import numpy as np

from diafuse.dsp.frames import split
from diafuse.dsp.units import Bools, Complexes, Floats, Ints
from diafuse.methods.fused import config, first_pass, spatial_posteriors
from diafuse.methods.fused.activity import STEPS, FrameFeatures, probabilities, smooth, to_speech
from diafuse.methods.fused.classifiers import Inputs, load_network
from diafuse.methods.fused.features import Features
from diafuse.runtime import Runtime

SECTION_FRAMES = 10_000  # at most (5.6 minutes), held in memory at once


def resegment(group: Features, labels: Ints, runtime: Runtime) -> Bools:
    """Who talks when in a channel group: (speakers, steps). One who is silenced keeps their segments."""
    sections = []
    runtime.progress("deciding", 0.0)
    for features in frame_features(group, labels, runtime):
        sections.append(to_speech(probabilities(load_network("activity"), features, runtime)))
        runtime.progress("deciding", features.span.stop / group.segmentation.frames)
    speech = smooth(np.hstack(sections))
    for speaker in np.flatnonzero(~speech.any(axis=1)):
        for start, stop in group.similarity.segments.spans[labels == speaker] * STEPS:
            speech[speaker, start:stop] = True
    return speech


def frame_features(group: Features, labels: Ints, runtime: Runtime) -> Iterator[FrameFeatures]:
    """The activity network's inputs for each section in turn."""
    similarity = group.similarity
    earlier: Complexes = np.zeros((), np.complex64)
    for span in split(range(group.segmentation.frames), SECTION_FRAMES):
        talk = first_pass.activity(group.segmentation, similarity.segments, labels, span)
        solo = first_pass.solo_frames(similarity.segments, labels, talk, span)
        spatial = None
        if "place" in similarity.segments.vectors:
            shares, earlier = spatial_posteriors.of_section(
                group.audio, group.frontend, span, solo, earlier, runtime
            )
            spatial = spatial_posteriors.inputs(shares, solo)
        yield with_bounds(span, talk, first_pass.inputs(similarity, labels, talk, solo, span), spatial)


def with_bounds(
    span: range, talk: Floats, inputs: Inputs, spatial: tuple[Inputs, Floats] | None
) -> FrameFeatures:
    """The first pass's inputs and any spatial ones, with the segmenter's bounds on how many talk.

    With place, the network may not silence what the segmenter is sure of. Without, it may silence nothing
    that the segmenter finds, and add no overlap.
    """
    speakers, speech, overlap = len(talk) - 3, 1 - talk[-2], talk[-1]
    if spatial:
        least, most = config.SURE_SPEECH * speech**config.SURE_POWER, np.full_like(overlap, speakers)
    else:
        spatial = spatial_posteriors.NO_INPUTS, np.zeros((speakers, speakers), np.float32)
        least, most = speech + overlap, 1 + overlap
    return FrameFeatures(span, {**inputs, **spatial[0]}, spatial[1], least, most)
