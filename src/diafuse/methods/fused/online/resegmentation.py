"""The second pass on the newest frames, with each speaker's model taken from the memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused import config, first_pass, one_channel, spatial_posteriors
from diafuse.methods.fused.activity import probabilities, smooth, to_speech
from diafuse.methods.fused.classifiers import Inputs, load_network
from diafuse.methods.fused.online.memory import Sampled, Segment
from diafuse.methods.fused.resegmentation import with_floor
from diafuse.methods.fused.segmentation import Segmentation
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.spatial_posteriors import Directions, directions_of
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Frontend

BLOCK_FRAMES = 150  # 5 s, at least, are analysed at once: enough to hold a pause, and so the noise floor
DECAY = 0.97  # of a segment's weight in its speaker's model, with each later one; models follow who moves
NOISE_DECAY = 0.95  # the same for noise, with each step
STRIDE = 6  # of a segment's frames, one in so many is kept
LEAKAGE_FRAMES = 40  # of each class, on which its leakage into the others is measured


class Places:
    """The speakers' direction models under one frontend."""

    def __init__(self, audio: Audio, frontend: Frontend) -> None:
        self.audio, self._frontend = audio, frontend
        self._noise: Sampled | None = None

    def inputs(self, memory: Sequence[Segment], span: range, quiet: Bools) -> tuple[Inputs, Floats]:
        """`spatial_posteriors.inputs` for a span that ends now. `quiet` marks its frames of noise.

        Leakage is measured where each class is alone, which may be long ago. So some such frames are put
        before the span's, and cut off again.
        """
        block, noise = self._analyse(memory, span, quiet)
        while missing := [each for each in memory if each.place is None]:  # the frontend is new
            earlier = range(missing[0].start, missing[0].start + BLOCK_FRAMES)
            self._analyse(missing, earlier, np.zeros(BLOCK_FRAMES, bool))
        self._noise = _latest([self._noise, noise] if self._noise else [noise], NOISE_DECAY)

        members = [
            [each for each in memory if each.cluster == cluster]
            for cluster in range(max(each.cluster for each in memory) + 1)
        ]
        classes = [_latest([s.place for s in own if s.place], DECAY) for own in members]
        classes.append(self._noise)
        owners = np.repeat(np.arange(len(classes)), [each.directions.onset.shape[1] for each in classes])
        solo = np.pad(np.arange(len(classes))[:, None] == owners, ((0, 0), (0, len(span))))
        samples, scatters = zip(*classes, strict=True)
        shares = spatial_posteriors.of_block(_joined([*samples, block]), np.stack(scatters))
        inputs, alike = spatial_posteriors.inputs(shares, solo)
        frames = np.array([[sum(each.stop - each.start for each in own)] for own in members])
        inputs = {**inputs, "solo_frames": np.log1p(frames) / 7}
        return {name: values[..., -len(span) :] for name, values in inputs.items()}, alike

    def _analyse(self, memory: Sequence[Segment], span: range, quiet: Bools) -> tuple[Directions, Sampled]:
        """A span's directions, and its noise. The segments inside it that lack theirs get them."""
        inside = [s for s in memory if s.place is None and span.start <= s.start and s.stop <= span.stop]
        frames = np.array(span)
        solo = np.stack([*((frames >= each.start) & (frames < each.stop) for each in inside), quiet])
        block = directions_of(self.audio, self._frontend, span)
        scatters = block.scatters(solo)
        for each, own, scatter in zip(inside, solo, scatters, strict=False):
            each.place = Sampled(block.at(np.flatnonzero(own)[STRIDE // 2 :: STRIDE]), scatter.copy())
        return block, Sampled(block.at(np.flatnonzero(quiet)[::STRIDE]), scatters[-1])


def resegment(
    memory: Sequence[Segment],
    similarity: Similarity,
    labels: Ints,
    window: Segmentation,
    span: range,
    places: Places,
) -> Bools:
    """Who talks in a span of the newest window, by place if it is in use: (speakers, steps)."""
    segments = similarity.segments
    talk = first_pass.activity(window, segments, labels, span)
    solo = first_pass.solo_frames(segments, labels, talk, span)
    if "place" not in segments.vectors:
        chances = one_channel.probabilities(talk, solo, one_channel.scores(talk, np.zeros_like(talk[:-3])))
        return smooth(to_speech(chances), config.SHORTEST_PLAIN_PAUSE_STEPS)

    # Segments are compared with those that reach into the span, so all are made to reach its first frame.
    spans = segments.spans + (span.start + 1 - segments.spans[:, 1:]).clip(0)
    near = replace(similarity, segments=replace(segments, spans=spans))
    share = np.bincount(labels, segments.lengths)[:, None] / segments.lengths.sum()
    inputs = {**first_pass.inputs(near, labels, talk, solo, span), "talk_in_section": share**0.5}
    features = with_floor(span, talk, inputs, places.inputs(memory, span, solo[-1]))
    # With little to look ahead to, the network misses overlap that the segmenter finds.
    features = replace(features, least=features.least + talk[-1])
    return smooth(to_speech(probabilities(load_network("activity"), features, Runtime(1))))


def _joined(parts: Sequence[Directions]) -> Directions:
    vectors, onset, loudness = zip(*((own.vectors, own.onset, own.loudness) for own in parts), strict=True)
    return Directions(np.concatenate(vectors, axis=-1), np.hstack(onset), np.hstack(loudness))


def _latest(parts: Sequence[Sampled], decay: float) -> Sampled:
    """The last frames of some parts, with their scatters summed so that the later count more."""
    scatter = parts[0].scatter
    for part in parts[1:]:
        scatter = decay * scatter + part.scatter
    last = _joined([part.directions for part in parts[-LEAKAGE_FRAMES // 3 :]])
    return Sampled(last.at(slice(-LEAKAGE_FRAMES, None)), scatter)
