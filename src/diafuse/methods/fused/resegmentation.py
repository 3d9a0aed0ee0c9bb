"""The second pass: with the speakers known, decide afresh who talks in each frame."""

from collections.abc import Iterator

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.frames import split
from diafuse.dsp.units import FRAME, Bools, Complexes, Floats
from diafuse.methods.fused import config, first_pass, one_channel, spatial_posteriors
from diafuse.methods.fused.activity import STEPS, FrameFeatures, probabilities, smooth, to_speech
from diafuse.methods.fused.classifiers import Inputs, Network, load_network
from diafuse.methods.fused.confidence import confidence, segment_posteriors
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.speakers import Speakers
from diafuse.runtime import Runtime

SECTION_FRAMES = 10_000  # at most (5.6 minutes), held in memory at once
BLOCK_FRAMES = 450  # 15 s, given one set of direction models
PROBE_FRAMES, PROBE_SAMPLES = 45, 160  # every 1.5 s, 10 ms show which channels are on


def resegment(group: Features, speakers: Speakers, runtime: Runtime) -> tuple[Bools, Floats]:
    """Who talks when in a channel group, (speakers, steps), and how sure that is, (speakers, frames).

    The activity network, which relies on place, has as much say as place has trust. A speaker who would be
    silenced keeps their segments.
    """
    decided, sure = [], []
    posteriors = segment_posteriors(group, speakers)
    network = load_network("activity") if speakers.place_trust else None
    for span, talk, solo, features in sections(group, speakers, network, runtime):
        chances: Floats = np.zeros(talk[:-3].shape, np.float32)
        trust = np.zeros(len(span), np.float32)
        if network and features:
            trust += speakers.place_trust * _has_place(group.audio, span)
            chances = trust * probabilities(network, features, runtime)
        likely = chances
        if trust.min() < 1:
            voices = one_channel.mixture_cosines(group.embeddings, speakers.labels, talk, solo, span)
            scores = one_channel.scores(talk, voices)
            chances = chances + (1 - trust) * one_channel.probabilities(talk, solo, scores)
            likely = likely + (1 - trust) * scores
        decided.append(to_speech(chances))
        sure.append(confidence(chances, likely, group.segments, posteriors, span))
        runtime.progress("deciding", span.stop / group.segmentation.frames)
    pause = np.interp(
        speakers.place_trust, (0, 1), (config.SHORTEST_PLAIN_PAUSE_STEPS, config.SHORTEST_PAUSE_STEPS)
    )
    speech = smooth(np.hstack(decided), round(pause))
    for speaker in np.flatnonzero(~speech.any(axis=1)):
        for start, stop in group.segments.spans[speakers.labels == speaker] * STEPS:
            speech[:, start:stop] = (np.arange(len(speech)) == speaker)[:, None]
    return speech, np.hstack(sure)


def _has_place(audio: Audio, span: range) -> Bools:
    """The frames in which two channels or more are on, unlike when a recorder has yet to start."""
    probes = [audio.read(frame * FRAME, frame * FRAME + PROBE_SAMPLES) for frame in span[::PROBE_FRAMES]]
    several = np.any(probes, axis=2).sum(axis=1) > 1
    return np.interp(np.arange(len(span)) / PROBE_FRAMES, np.arange(len(several)), several) > 0.5


def sections(
    group: Features, speakers: Speakers, network: Network | None, runtime: Runtime
) -> Iterator[tuple[range, Floats, Bools, FrameFeatures | None]]:
    """Each section's frames, first pass and solo frames; and the network's inputs, if place has any trust.

    The first pass's solo frames hold missed overlap, which gives a quiet speaker someone else's place. So a
    `network` first runs on some of the bins, and the models are fitted where it finds each speaker alone.
    """
    earlier: dict[int, Complexes] = {}  # scatters, by stride

    def spatial(span: range, talk: Floats, solo: Bools) -> FrameFeatures:
        inputs = first_pass.inputs(speakers.similarity, speakers.labels, talk, solo, span)
        blocks = spatial_posteriors.in_blocks(group.audio, group.frontend, span, BLOCK_FRAMES, runtime)
        weights = spatial_posteriors.nearness(len(blocks))

        def fitted(alone: Bools, stride: int) -> FrameFeatures:
            thinned = [block.thinned(stride) for block in blocks]
            shares, earlier[stride] = spatial_posteriors.of_blocks(
                thinned, alone, weights, earlier.get(stride, 0), runtime
            )
            return with_floor(span, talk, inputs, spatial_posteriors.inputs(shares, alone))

        if network:
            solo = _alone(probabilities(network, fitted(solo, config.TRIAL_STRIDE), runtime), solo)
        return fitted(solo, 1)

    for span in split(range(group.segmentation.frames), SECTION_FRAMES):
        talk = first_pass.activity(group.segmentation, group.segments, speakers.labels, span)
        solo = first_pass.solo_frames(group.segments, speakers.labels, talk, span)
        yield span, talk, solo, spatial(span, talk, solo) if speakers.place_trust else None


def _alone(chances: Floats, solo: Bools) -> Bools:
    """`solo` frames from each speaker's chances of talking. One who would be left too few keeps theirs."""
    found = (chances > config.SURE_ALONE) & (chances.sum(axis=0) - chances < 1 - config.SURE_ALONE)
    enough = found.sum(axis=1, keepdims=True) > config.LEAST_ALONE_FRAMES
    return np.vstack([np.where(enough, found, solo[:-1]), solo[-1]])


def with_floor(span: range, talk: Floats, inputs: Inputs, spatial: tuple[Inputs, Floats]) -> FrameFeatures:
    """The first pass's and the spatial inputs. The network may not silence what the segmenter is sure of."""
    least = config.SURE_SPEECH * (1 - talk[-2]) ** config.SURE_POWER
    return FrameFeatures(span, {**inputs, **spatial[0]}, spatial[1], least)
