"""Each speaker's activity frame by frame, overlap included: a small network, and the decisions from it."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.frames import runs, split
from diafuse.dsp.units import Bools, Floats
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import Inputs, Network, relu
from diafuse.runtime import Runtime

BLOCK_FRAMES = 900  # 30 s, run through the network at once
DILATIONS = (1, 2, 4, 8, 16)  # frames; together the network sees a second each way
REACH_FRAMES = sum(DILATIONS)
SHARED_UNITS = 16  # of the hidden units are passed between speakers who share a place
STEPS = 3  # decisions a frame, so that turns begin and end to the nearest 11 ms


@dataclass(frozen=True)
class FrameFeatures:
    """What the activity network is told of one section."""

    span: range  # of frames
    inputs: Inputs  # each broadcasts to (speakers, frames)
    alike: Floats  # (speakers, speakers), 1 for two who share a place
    least: Floats  # (frames,), how many the network must find talking


def probabilities(network: Network, features: FrameFeatures, runtime: Runtime) -> Floats:
    """The probability that each speaker talks in each frame of a section: (speakers, frames).

    The network learnt from simulated rooms, and the segmenter from real ones, where people pause and mumble
    within a turn. So the segmenter sets the least that the network finds, and a shortfall goes to the
    likeliest speakers.
    """
    values = network.arrange(features.inputs)

    def work(part: range) -> Floats:
        first = max(part.start - REACH_FRAMES, 0)
        odds = forward(network, values[:, first : part.stop + REACH_FRAMES], features.alike)
        return (1 + np.tanh(odds[:, part.start - first :][:, : len(part)] / 2)) / 2

    talk = np.hstack(list(runtime.map(work, split(range(len(features.span)), BLOCK_FRAMES))))
    room = (talk + features.inputs["first_pass"] + 1e-4) * (1 - talk)
    missing = (features.least - talk.sum(axis=0)).clip(0)
    return (talk + missing * room / room.sum(axis=0).clip(1e-6)).clip(0, 1)


def forward(network: Network, values: Floats, alike: Floats) -> Floats:
    """The activity network: (speakers, frames, inputs) -> log-odds (speakers, frames).

    All speakers go through the same dilated convolutions. At each layer they also see the most that anyone
    shows, and what those who share their place show, so it serves any number of people and microphones.
    """
    hidden = relu(network.dense("input", np.ascontiguousarray(values)))
    frames = values.shape[1]
    for layer, step in enumerate(DILATIONS):
        padded = np.pad(hidden, ((0, 0), (step, step), (0, 0)))
        neighbours = np.tensordot(alike, hidden[..., :SHARED_UNITS], 1)
        own = np.concatenate([padded[:, :frames], hidden, padded[:, -frames:], neighbours], axis=-1)
        everyone = network.dense(f"all.{layer}", hidden.max(axis=0))
        hidden += relu(network.dense(f"own.{layer}", own) + everyone)
    return network.dense("output", hidden)[..., 0]


def to_speech(talk: Floats) -> Bools:
    """Decisions in steps of FRAME / STEPS samples: (speakers, frames) -> (speakers, frames * STEPS)."""
    frames = np.arange(talk.shape[1])
    steps = (np.arange(len(frames) * STEPS) + 0.5) / STEPS - 0.5
    return decide(np.array([np.interp(steps, frames, row) for row in talk], np.float32))


def decide(talk: Floats) -> Bools:
    """Who to mark as talking, for the least expected error: (speakers, frames) both.

    Marking the r-th likeliest gains if p + P(at least r talk) > 1. So when somebody is surely talking,
    the best guess is marked even though nobody reaches one half.
    """
    rank = (-talk).argsort(axis=0).argsort(axis=0)
    return talk + (talk.sum(axis=0) - rank).clip(0, 1) > 1


def smooth(speech: Bools, shortest_pause: int = config.SHORTEST_PAUSE_STEPS) -> Bools:
    """Close the gaps that are too short to be pauses, then drop turns too short to be words."""
    speech = speech.copy()
    for row in speech:
        for start, stop in runs(~row):
            row[start:stop] = start > 0 and stop < len(row) and stop - start < shortest_pause
        for start, stop in runs(row):
            row[start:stop] = stop - start >= config.SHORTEST_TURN_STEPS
    return speech
