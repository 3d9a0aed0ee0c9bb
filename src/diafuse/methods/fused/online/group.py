"""One channel group's step: the offline method's stages, on the newest window and the memory."""

from collections.abc import Set

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME, RATE, Floats
from diafuse.methods.fused import config, trust
from diafuse.methods.fused.activity import REACH_FRAMES, STEPS
from diafuse.methods.fused.online.memory import Segment, forget, gather, pair, spans_of, voices_of
from diafuse.methods.fused.online.resegmentation import BLOCK_FRAMES, Places, resegment
from diafuse.methods.fused.online.speakers import match_labels, recluster
from diafuse.methods.fused.segmentation import Segmentation, segment_unmuted
from diafuse.methods.fused.segments import Segments, cut_solo
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, fuse
from diafuse.methods.outcome import to_turns
from diafuse.models.embedder import centroid
from diafuse.models.loading import Models
from diafuse.models.segmenter import WINDOW_FRAMES, window_span
from diafuse.result.turns import Turn
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Frontend
from diafuse.streams.describe import built_in, describe

SETTLING_FRAMES = 30  # a second after its end, a segment is no longer cut afresh
SURE_SILENCE = 0.9  # the segmenter's probability above which the other stages are not run
JUDGED_SEGMENTS = 12  # about 20 s of talk; with fewer, place is believed
VOICE_SEGMENTS = 3  # at least, behind a speaker's embedding


class Group:
    """The speakers of some channels, under one frontend. `memory` holds their settled segments."""

    def __init__(self, audio: Audio, frontend: Frontend, models: Models, memory: list[Segment]) -> None:
        self.audio, self.memory, self._labels = audio, memory, list[int]()
        self.settled = 0  # segments since the frontend was fitted
        self._frontend, self._models, self.places = frontend, models, Places(audio, frontend)
        self._steps = 0
        for each in memory:  # only a voice is the same under another frontend
            each.place = None
            each.vectors = {name: vector for name, vector in each.vectors.items() if name == "voice"}

    def step(self, since: float, taken: Set[int]) -> list[Turn]:
        """Who has talked since a time. A new speaker gets a number that is not taken."""
        window, first = self._segment(), int(since * RATE) // FRAME
        start, now = int(window.starts[0]), window.frames
        span = range(max(min(first - REACH_FRAMES, now - BLOCK_FRAMES), start, 0), max(now, 0))
        if not span:
            return []
        cut = max(self.memory[-1].stop if self.memory else 0, span.start)
        mono = self.mono(cut * FRAME, span.stop * FRAME)
        spans = cut_solo(window.classes, window.starts, np.array([cut, span.stop]), mono)
        fresh = [Segment(*each) for each in spans.tolist()]
        settled = [each for each in fresh if each.stop <= now - SETTLING_FRAMES]
        memory = [*self.memory, *fresh]
        if not memory or (not fresh and (window.classes[0, first - start :, 0] > SURE_SILENCE).all()):
            return []

        streams = ["mfcc", "place"] if self.audio.channel_count > 1 else ["mfcc"]
        by_voice = bool(self._models.embedder and self._models.embedder.is_campplus)
        if by_voice and self.audio.channel_count <= 2:  # with more, place is quicker and costs less
            streams.append("voice")
        for name in streams:
            self._describe(name, memory)
        if self._models.embedder:
            self._describe("voice", [*self.memory, *settled])
        segments = gather(memory, streams, pair(memory, len(fresh), window))
        placed = self.audio.channel_count > 2 or (self.audio.channel_count == 2 and _trusts_place(segments))
        similarity = fuse(segments if placed else segments.only("mfcc"), DEFAULT_WEIGHTING)
        voices = voices_of(memory) if by_voice else np.zeros((len(memory), 1), np.float32)
        clusters = recluster(memory, similarity, self._steps, voices)
        self._labels = labels = match_labels(memory, taken)
        speech = resegment(memory, similarity, clusters, window, span, self.places)

        for each in memory:
            if each.stop > first or each in fresh:
                each.label = labels[each.cluster]
        self.memory += settled
        forget(self.memory)
        self.settled, self._steps = self.settled + len(settled), self._steps + 1
        turns = to_turns(speech, FRAME / STEPS / RATE, span.start * FRAME / RATE)
        return [Turn(max(t.start, since), t.end, str(labels[int(t.speaker)])) for t in turns if t.end > since]

    def centroids(self) -> dict[int, Floats]:
        """The voice of each speaker who has said enough, by label."""
        embedded = [each for each in self.memory if "voice" in each.vectors]
        found = {}
        for cluster, label in enumerate(self._labels):
            own = [each for each in embedded if each.cluster == cluster]
            if len(own) >= VOICE_SEGMENTS:
                found[label] = centroid(
                    np.stack([s.vectors["voice"] for s in own]), np.diff(spans_of(own))[:, 0]
                )
        return found

    def mono(self, start: int, stop: int) -> Floats:
        return self._frontend.apply(self.audio.read(start, stop)).mono

    def _segment(self) -> Segmentation:
        """The latest window that the audio fills; at first, one that starts before it."""
        start = (self.audio.samples - window_span(0)[1]) // FRAME
        classes = segment_unmuted(self._models.segmenter, self.mono(*window_span(start))[None])
        return Segmentation(start + WINDOW_FRAMES, np.array([start]), classes)

    def _describe(self, name: str, segments: list[Segment]) -> None:
        if missing := [each for each in segments if name not in each.vectors]:
            stream = built_in(name, self._frontend, self._models.embedder)
            vectors = describe(stream, self.audio, self._frontend, spans_of(missing) * FRAME, Runtime(1))
            for each, vector in zip(missing, vectors, strict=True):
                each.vectors[name] = vector


def _trusts_place(segments: Segments) -> bool:
    """Not if it fails to know speakers again, as when a second channel only echoes the first."""
    if len(segments) < JUDGED_SEGMENTS:
        return True
    own = segments.only(*(name for name in segments.vectors if name != "place"))
    pairs = trust.pairs_by_score(segments, fuse(own, DEFAULT_WEIGHTING).fused)
    return trust.separations(segments.only("place"), pairs)["place"] >= config.TRUSTED_SEPARATION
