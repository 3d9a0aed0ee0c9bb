"""The second pass: decide afresh, frame by frame, who is talking, overlap included."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diafuse.frames import runs
from diafuse.methods.fused import first_pass, shares
from diafuse.methods.fused.evidence import Evidence
from diafuse.methods.fused.local import Segmentation
from diafuse.methods.fused.networks import Weights, dense, relu
from diafuse.parallel import parallel_map
from diafuse.streams.scene import Scene
from diafuse.units import Bools, Complexes, Floats, Ints

BLOCK_FRAMES = 450  # 15 s, heard at once and given one set of direction models
SECTION_FRAMES = 10_000  # at most (5.6 minutes), held in memory at once
REMEMBERED = 0.05  # the weight of the section before in a model: all that a quiet speaker may have
DILATIONS = (1, 2, 4, 8, 16)  # frames; together the network sees a second each way
REACH_FRAMES = sum(DILATIONS)
SURE_SPEECH, SURE_POWER = 0.7, 6  # the floor under the network passes 1/2 where the segmenter is 95% sure
STEPS = 3  # decisions a frame, so that turns begin and end to the nearest 11 ms
SHORTEST_PAUSE, SHORTEST_TURN = 12, 11  # steps: 135 and 124 ms
MATE_UNITS = 16  # of the hidden units are passed between speakers who share a place


@dataclass(frozen=True)
class Cues:
    """What the activity network is told of one section."""

    span: range  # of frames
    values: Floats  # (speakers, frames, cues)
    alike: Floats  # (speakers, speakers), 1 for two who share a place
    talk: Floats  # (speakers, frames), the first pass's chances
    least: Floats  # (frames,), how many the second pass must find talking
    most: Floats  # (frames,), and how many it may


def gather_cues(
    scene: Scene,
    segmentation: Segmentation,
    evidence: Evidence,
    labels: Ints,
    spatial: bool,
    threads: int | None,
) -> Iterator[Cues]:
    """The cues for each section in turn. Those of place are zero unless `spatial`."""
    earlier: Complexes = np.zeros((), np.complex64)
    for span in split(range(scene.frames), SECTION_FRAMES):
        chances = first_pass.activity(segmentation, evidence, labels, span)
        solo = first_pass.solo_frames(evidence, labels, chances, span)
        heard = first_pass.describe(evidence, labels, chances, solo, span)
        if spatial:
            portions, earlier = _share(scene, span, solo, earlier, threads)
            placed, alike = shares.describe(portions, solo)
        else:
            placed = np.zeros((*heard.shape[:2], shares.CUES), np.float32)
            alike = np.zeros((len(heard), len(heard)), np.float32)
        speech, overlap = 1 - chances[-2], chances[-1]
        least = SURE_SPEECH * speech**SURE_POWER if spatial else speech + overlap
        most = np.full_like(overlap, len(heard)) if spatial else 1 + overlap
        yield Cues(span, np.concatenate([heard, placed], axis=-1), alike, chances[:-3], least, most)


def _share(
    scene: Scene, span: range, solo: Bools, earlier: Complexes, threads: int | None
) -> tuple[Floats, Complexes]:
    """The shares of a section, and what to remember of it."""
    parts = split(range(len(span)), BLOCK_FRAMES)

    def hear(part: range) -> shares.Heard:
        return shares.hear(scene, span[part.start], solo[:, part.start : part.stop])

    blocks = list(parallel_map(hear, parts, threads))
    pairs = zip(blocks, earlier + shares.nearby(blocks), strict=True)
    portions = list(parallel_map(lambda pair: shares.share_out(*pair), pairs, threads))
    remembered = sum((REMEMBERED * block.scatters for block in blocks), earlier / 2)
    return np.concatenate(portions, axis=-1), remembered


def talk_chances(network: Weights, cues: Cues, threads: int | None) -> Floats:
    """The chance that each speaker talks in each frame of a section: (speakers, frames).

    The network learnt from simulated rooms, and the segmenter from real ones, where people pause and mumble
    within a turn. So the network may not silence what the segmenter is sure of. Without place it may silence
    nothing that the segmenter hears, and add no overlap. A shortfall goes to the likeliest speakers, and an
    excess comes off the least sure.
    """

    def work(part: range) -> Floats:
        first = max(part.start - REACH_FRAMES, 0)
        odds = forward(network, cues.values[:, first : part.stop + REACH_FRAMES], cues.alike)
        return (1 + np.tanh(odds[:, part.start - first :][:, : len(part)] / 2)) / 2

    chances = np.hstack(list(parallel_map(work, split(range(len(cues.span)), 2 * BLOCK_FRAMES), threads)))
    room = (chances + cues.talk + 1e-4) * (1 - chances)
    missing = (cues.least - chances.sum(axis=0)).clip(0)
    chances = (chances + missing * room / room.sum(axis=0).clip(1e-6)).clip(0, 1)
    doubt, excess = chances * (1 - chances) + 1e-6, (chances.sum(axis=0) - cues.most).clip(0)
    return (chances - excess * doubt / doubt.sum(axis=0)).clip(0, 1)


def forward(network: Weights, values: Floats, alike: Floats) -> Floats:
    """The activity network: (speakers, frames, cues) -> log-odds (speakers, frames).

    All speakers go through the same dilated convolutions. At each layer they also see the most that anyone
    shows, and what those who share their place show, so it serves any number of people and microphones.
    """
    hidden = relu(dense(network, "input", values))
    frames = values.shape[1]
    for layer, step in enumerate(DILATIONS):
        padded = np.pad(hidden, ((0, 0), (step, step), (0, 0)))
        mates = np.tensordot(alike, hidden[..., :MATE_UNITS], 1)
        own = np.concatenate([padded[:, :frames], hidden, padded[:, -frames:], mates], axis=-1)
        everyone = dense(network, f"all.{layer}", hidden.max(axis=0))
        hidden += relu(dense(network, f"own.{layer}", own) + everyone)
    return dense(network, "output", hidden)[..., 0]


def to_speech(chances: Floats) -> Bools:
    """Decisions in steps of FRAME / STEPS samples: (speakers, frames) -> (speakers, frames * STEPS)."""
    frames = np.arange(chances.shape[1])
    steps = (np.arange(len(frames) * STEPS) + 0.5) / STEPS - 0.5
    return decide(np.array([np.interp(steps, frames, row) for row in chances], np.float32))


def decide(chances: Floats) -> Bools:
    """Who to mark as talking, for the least expected error: (speakers, frames) both.

    Marking the r-th likeliest gains if p + P(at least r talk) > 1. So when somebody is surely talking,
    the best guess is marked even though nobody reaches one half.
    """
    rank = (-chances).argsort(axis=0).argsort(axis=0)
    return chances + (chances.sum(axis=0) - rank).clip(0, 1) > 1


def tidy(speech: Bools) -> Bools:
    """Close the gaps that are too short to be pauses, then drop turns too short to be words."""
    speech = speech.copy()
    for row in speech:
        for start, stop in runs(~row):
            row[start:stop] = start > 0 and stop < len(row) and stop - start < SHORTEST_PAUSE
        for start, stop in runs(row):
            row[start:stop] = stop - start >= SHORTEST_TURN
    return speech


def split(span: range, longest: int) -> list[range]:
    """A span in equal parts of at most `longest`."""
    edges = np.linspace(0, len(span), -(-len(span) // longest) + 1).astype(int).tolist()
    return [span[start:stop] for start, stop in pairwise(edges)]
