"""USCDiarLibri (Park and Georgiou 2018): two labelled speakers with a microphone each, among interferers."""

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.simulate import mixing
from diafuse.simulate.conversation import MARGIN, Slot
from diafuse.simulate.room import DECAY, SINC_REACH, SOUND_SPEED, Room, mean_free_path
from diafuse.simulate.scene import Scene, ring
from diafuse.simulate.speech import LEVEL

PRIMARIES = 2
UNIT = 0.3  # metres: the paper's L
RANDOM_DISTANCE = (2.0, 20.0)  # units
FIXED_SEPARATION = 5.0  # units between the primaries
ABSORPTION = 0.25
SILENCE_CHANCE = OVERLAP_CHANCE = 0.1
LONGEST_SILENCE = 5.0  # seconds
MEAN_TURN = 7.5 * 0.36  # seconds: 7.5 words at the pace of read speech
HISS = -50  # dB; the paper's noise is optional, and this only avoids digital silence


def plan_session(rng: np.random.Generator, seconds: float, speakers: int) -> list[Slot]:
    """Draw each turn afresh: a silence, the two primaries overlapping, or any one speaker."""

    def length() -> float:
        return max(rng.rayleigh(MEAN_TURN / np.sqrt(np.pi / 2)), 0.3)

    slots: list[Slot] = []
    now = MARGIN
    while now < seconds:
        kind, end = rng.random(), now + length()
        if kind < SILENCE_CHANCE:
            end = now + rng.uniform(0, LONGEST_SILENCE)
        elif kind < SILENCE_CHANCE + OVERLAP_CHANCE:
            first, joins = int(rng.integers(PRIMARIES)), rng.uniform(now, end)
            slots += [(now, end, first), (joins, joins + length(), 1 - first)]
            end = max(end, slots[-1][1])
        else:
            slots.append((now, end, int(rng.integers(speakers))))
        now = end + 0.05
    return [(start, min(end, seconds - MARGIN), speaker) for start, end, speaker in slots]


def record(scene: Scene, distance: float | None) -> list[Floats]:
    """A primary's own microphone is dry. A path of r units is reverberant, delayed, and has gain 1 / r."""
    points = UNIT * layout(scene.rng, scene.speakers, distance)
    points += 1.2 - points.min(axis=0)
    size = points.max(axis=0) + np.array([1.7, 1.4, 1.6])
    rt60 = 2 * DECAY * mean_free_path(size) / SOUND_SPEED / -np.log(1 - ABSORPTION)  # Eyring
    mix = mixing.silence(PRIMARIES, scene.samples)
    for channel in range(PRIMARIES):
        room = Room(size, rt60, points[channel, None])
        for speaker, point in enumerate(points):
            response: Floats = np.eye(1, SINC_REACH + 1, SINC_REACH, dtype=np.float32)
            if speaker != channel:
                response = room.responses(scene.rng, point[None])[0]
                response *= UNIT / np.linalg.norm(point - points[channel]) / np.linalg.norm(response)
            for phrase in scene.phrases:
                if phrase.speaker == speaker:
                    mixing.add(mix[channel, None], phrase.start, mixing.convolve(phrase.audio, response))
    snr = scene.snr if "noise" in scene.hardships else -HISS
    mixing.add_hiss(mix, scene.rng, LEVEL * mixing.gain(-snr))
    return [mix]


def layout(rng: np.random.Generator, speakers: int, distance: float | None) -> Floats:
    """Where everyone is, in units, the primaries first: (speakers, 3).

    With a `distance`, each interferer is that far from one primary, by turns, and no nearer to the other.
    Without, every distance to a primary is random.
    """
    nearest, farthest = (distance, np.inf) if distance else RANDOM_DISTANCE
    points = np.zeros((speakers, 3))
    points[1, 0] = FIXED_SEPARATION if distance else rng.uniform(*RANDOM_DISTANCE)
    for speaker in range(PRIMARIES, speakers):
        own, other = points[speaker % 2], points[1 - speaker % 2]
        while True:
            points[speaker] = own + (distance or rng.uniform(*RANDOM_DISTANCE)) * ring(rng.random(1))[0]
            if nearest <= np.linalg.norm(points[speaker] - other) <= farthest:
                break
    return points
