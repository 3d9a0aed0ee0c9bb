"""The default method on a stream.

At each step, every channel group segments its last ten seconds, fuses and clusters a bounded memory of
segments, and decides who talks in the newest frames. The offline method's stages do all of it.
"""

from diafuse.dsp.units import FRAME, Floats, to_samples
from diafuse.methods.fused.online.audio import KeptAudio
from diafuse.methods.fused.online.fitting import Microphones
from diafuse.methods.fused.online.memory import Segment, spans_of
from diafuse.models.loading import Models
from diafuse.result.turns import Turn


class Tracker:
    """Follows the speakers of one stream."""

    def __init__(self, channels: int, models: Models) -> None:
        self.audio = KeptAudio(channels)
        self._microphones = Microphones(self.audio, models)
        self._latest: list[Turn] = []
        self._used: set[int] = set()  # the labels of turns that can no longer be taken back

    @property
    def memory(self) -> list[Segment]:
        return [each for group in self._microphones.groups for each in group.memory]

    def centroids(self) -> dict[int, Floats]:
        """Each speaker's embedding; none without a voice model."""
        return {who: voice for group in self._microphones.groups for who, voice in group.centroids().items()}

    def signal(self, speaker: int, start: float, end: float) -> Floats:
        """Some seconds of the mix of a speaker's channel group."""
        group = max(self._microphones.groups, key=lambda own: sum(s.label == speaker for s in own.memory))
        return group.mono(to_samples(start), to_samples(end))

    def step(self, samples: Floats, since: float, needed: float | None = None) -> list[Turn]:
        """Take (channels, samples) at 16 kHz, and say who has talked since a time. Speakers are numbers.

        The audio from `needed` seconds on is kept for `signal`, however long ago that is.
        """
        self.audio.append(samples)
        if not self.audio.samples:
            return []
        held = [] if needed is None else [Segment(to_samples(needed) // FRAME, self.audio.samples // FRAME)]
        self.audio.keep(spans_of([*self.memory, *held]))
        self._microphones.adapt()
        self._used |= {int(turn.speaker) for turn in self._latest if turn.start < since}
        self._latest = []
        for group in self._microphones.groups:
            others = {each.label for each in self.memory if each not in group.memory}
            self._latest += group.step(since, self._used | others | {int(t.speaker) for t in self._latest})
        return list(self._latest)
