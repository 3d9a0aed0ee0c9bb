"""Meeting a head count, the user's or one that overlap shows, with the fewest seconds mislabelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diafuse.dsp.units import FRAME, RATE, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.activity import STEPS, smooth, to_speech
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.linking import link
from diafuse.methods.fused.segmentation import average
from diafuse.methods.fused.speakers import Speakers, cluster_with
from diafuse.methods.fused.voice_clustering import VoiceClusters
from diafuse.methods.outcome import to_turns
from diafuse.result.turns import Turn

SHORTEST_SECONDS = 0.25  # of a turn that is cut in two for want of others


def settle(
    groups: Sequence[Features], found: Sequence[Speakers], fewest: int, most: int
) -> tuple[list[Speakers], Ints]:
    """The groups' speakers and their `link` to people, whose number is within bounds if it can be."""
    people = link(groups, found)
    for twice in range(len(people) - int(people.max()) - 1, -1, -1):  # reclustering may undo a link
        settled = _recluster(groups, found, fewest + twice, most + twice)
        if (people := link(groups, settled)).max() < most:
            break
    return settled, people


def _recluster(
    groups: Sequence[Features], found: Sequence[Speakers], fewest: int, most: int
) -> list[Speakers]:
    """The groups' speakers, with their total within bounds. More are sought where most is said a head."""
    speech, counts = np.array([group.seconds for group in groups]), np.array([len(each) for each in found])
    room = np.array([len(group.segments) for group in groups])
    while counts.sum() < min(fewest, int(room.sum())):
        counts[np.argmax(speech / counts * (counts < room))] += 1
    while counts.sum() > most:
        counts[np.argmin(np.where(counts > 1, speech / counts, np.inf))] -= 1
    return list(map(_with_count, groups, found, counts.tolist(), strict=True))


def _with_count(group: Features, speakers: Speakers, count: int) -> Speakers:
    """Any small part of a speaker can look like someone new, so it takes place and voice to believe one."""
    if len(speakers) == count:
        return speakers
    parted = replace(
        speakers, labels=cluster_with(group, speakers.similarity, speakers.led_by_voice, count).labels
    )
    before, after = (
        np.count_nonzero(np.bincount(own, group.segments.seconds) >= config.COUNTED_SECONDS)
        for own in (speakers.labels, parted.labels)
    )
    return parted if count < len(speakers) or after > before or _witnessed(group, parted) else speakers


def _witnessed(group: Features, speakers: Speakers) -> bool:
    """Whether place leads, and the voice model hears no two of the speakers as one."""
    embeddings, labels = group.embeddings, speakers.labels
    if speakers.place_trust < config.LEADING_TRUST or not embeddings.available:
        return False
    embeddings.fill(labels, np.unique(labels), config.CENTROID_SEGMENTS, speakers.similarity.fused)
    return bool(VoiceClusters(group.segments, embeddings, labels, 0.0).scores().max() < 0)


def talking_over(groups: Sequence[Features], turns: Sequence[Turn]) -> list[Turn]:
    """Where only one speaker was found, the turns of a second who is never heard alone, if there is one."""
    if len(groups) > 1 or len({turn.speaker for turn in turns}) > 1:
        return []
    windows = groups[0].segmentation
    overlap = average(windows.classes[:, None, :, 4:].sum(axis=3), windows.starts, range(windows.frames))
    found = to_turns(smooth(to_speech(overlap)), FRAME / STEPS / RATE, confidence=overlap / 2)
    least = max(config.OVERLAP_SECONDS, config.OVERLAP_SHARE * sum(turn.duration for turn in turns))
    return [replace(t, speaker="over") for t in found] if sum(t.duration for t in found) >= least else []


def make_up(turns: Sequence[Turn], fewest: int) -> list[Turn]:
    """Give a turn to each speaker whom clustering did not find, if there are turns enough.

    They hardly speak, so each gets what is cheapest to give away: a short turn of low confidence, or else the
    end of a longer one.
    """
    turns = list(turns)
    while turns and (count := len({turn.speaker for turn in turns})) < fewest:
        own = Counter(turn.speaker for turn in turns)
        spare = [turn for turn in turns if own[turn.speaker] > 1 or turn.duration > 2 * SHORTEST_SECONDS]
        if not spare:
            break
        turn = min(spare, key=lambda turn: turn.duration * (turn.confidence or 0) ** 2)
        whole = own[turn.speaker] > 1 and (
            (turn.confidence or 0) < 0.5 or turn.duration <= 2 * SHORTEST_SECONDS
        )
        cut = turn.start if whole else turn.end - SHORTEST_SECONDS
        turns.remove(turn)
        turns += [Turn(cut, turn.end, f"counted {count}", 0.0), *([] if whole else [replace(turn, end=cut)])]
    return sorted(turns)
