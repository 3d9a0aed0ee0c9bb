"""Learning the microphones as speech comes in: their level, channel groups, echo paths and frontends."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME
from diafuse.methods.fused.online.audio import KeptAudio, rebound, rows_of
from diafuse.methods.fused.online.group import Group
from diafuse.methods.fused.online.memory import Segment
from diafuse.models.loading import Models
from diafuse.runtime import Runtime
from diafuse.spatial.channel_groups import Channels, channel_groups
from diafuse.spatial.frontend import fit

ENOUGH_SEGMENTS = 64  # a group is fitted again whenever its speech has doubled, until it has had so many
LEVEL_CHANGE = 4.0  # of the gain, at which all is fitted again, as when the first words follow silence


@dataclass(frozen=True)
class Fitted:
    """A channel group, and what it was fitted on."""

    group: Group
    rows: tuple[int, ...]  # its channels
    working: tuple[int, ...]  # those of them in use
    segments: int

    @property
    def outgrown(self) -> bool:
        return max(self.segments, 1) <= self.group.settled and self.segments < ENOUGH_SEGMENTS


class Microphones:
    """Keeps the channel groups fitted to the audio so far."""

    def __init__(self, audio: KeptAudio, models: Models) -> None:
        self._audio, self._models, self._fitted = audio, models, list[Fitted]()

    @property
    def groups(self) -> list[Group]:
        return [each.group for each in self._fitted]

    def adapt(self) -> None:
        """Fit again if there is much more to learn from, or if a channel has gone dead or come alive."""
        audio = self._audio
        gain = audio.ideal_gain()
        stale = not self._fitted or max(gain / audio.gain, audio.gain / gain) > LEVEL_CHANGE
        if not (stale or any(f.outgrown or f.working != audio.working(f.rows) for f in self._fitted)):
            return
        if stale or all(each.outgrown for each in self._fitted):
            audio.gain, stale = gain, True
        found = {rows_of(view): view for view in channel_groups(audio.packed())}
        before = {each.rows: each for each in self._fitted}
        homeless = [each for rows in before if rows not in found for each in before[rows].group.memory]
        homes = _rehouse(
            homeless, {rows: rebound(found[rows], audio) for rows in found if rows not in before}
        )
        self._fitted = []
        for rows, view in found.items():
            working, was = audio.working(rows), before.get(rows)
            used = tuple(map(rows.index, working))
            growing = Channels(rebound(view, audio), used)
            if was and not (stale or was.outgrown or was.working != working):
                was.group.audio = was.group.places.audio = growing  # its echo may be better known
                self._fitted.append(was)
                continue
            memory = was.group.memory if was else homes[rows]
            group = Group(growing, fit(Channels(view, used), Runtime(1)), self._models, memory)
            segments = was.segments + was.group.settled if was else len(memory)
            self._fitted.append(Fitted(group, rows, working, segments))


def _rehouse[K](segments: list[Segment], groups: Mapping[K, Audio]) -> dict[K, list[Segment]]:
    """Give each segment to the group in which it is loudest. A label stays where it has most segments."""
    homes: dict[K, list[Segment]] = {key: [] for key in groups}
    for each in sorted(segments, key=lambda each: each.start):
        power = {
            key: audio.read(each.start * FRAME, each.stop * FRAME).var() for key, audio in groups.items()
        }
        home = homes[max(power, key=power.__getitem__)]
        if not home or home[-1].stop <= each.start:
            home.append(each)
    votes = Counter((each.label, key) for key, home in homes.items() for each in home)
    owners = dict(pair for pair, _ in reversed(votes.most_common()))
    for key, home in homes.items():
        for each in home:
            each.cluster, each.label = -1, each.label if owners[each.label] == key else -1
    return homes
