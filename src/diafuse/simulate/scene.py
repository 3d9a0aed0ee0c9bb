"""People round a table in a random room, and what microphones there hear."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from diafuse.dsp.units import RATE, Floats
from diafuse.simulate import mixing
from diafuse.simulate.conversation import Phrase
from diafuse.simulate.room import Room

TABLE_HEIGHT = 0.75  # metres
RT60 = (0.2, 0.65)  # seconds
SNR = (12.0, 28.0)  # dB
POSES = 4  # head positions at each seat
KNOCKS_PER_MINUTE = (0.5, 4.0)


class Scene:
    """A conversation and where it is held. Seat i is speaker i's, and a set-up may add more."""

    def __init__(
        self,
        rng: np.random.Generator,
        phrases: Sequence[Phrase],
        speakers: int,
        samples: int,
        hardships: Collection[str] = (),
        responses: Path | None = None,
    ) -> None:
        self.rng, self.phrases, self.speakers, self.samples = rng, phrases, speakers, samples
        self.hardships, self.responses = hardships, responses
        self.table = rng.uniform([0.8, 0.65], [1.6, 1.1]) + speakers * np.array([0.08, 0.03])  # half-axes
        clearance = rng.uniform([0.6, 0.6], [2.4, 2.0])
        self.size = np.append(2 * (self.table + clearance), rng.uniform(2.4, 3.6))
        self.centre = np.append(self.size[:2] / 2 + (clearance - 0.6) * rng.uniform(-1, 1, 2), TABLE_HEIGHT)
        rt60, snr = rng.uniform(*RT60), rng.uniform(*SNR)
        self.rt60 = 0.9 if "reverb" in hardships else rt60
        self.snr = 5.0 if "noise" in hardships else snr
        chairs = speakers + rng.integers(3)  # with some empty, people sit unevenly
        angles = (rng.permutation(chairs)[:speakers] + rng.uniform(-0.25, 0.25, speakers)) / chairs
        self.seats = self.centre + ring(angles + rng.random()) * np.append(self.table, 0)
        self.seats[:, 2] += rng.uniform(0.3, 0.55, speakers)

    def room(self, microphones: Floats) -> Room:
        return Room(self.size, self.rt60, microphones)

    def record(
        self,
        microphones: Floats,
        seat_of: Callable[[Phrase], int | None] = lambda phrase: phrase.speaker,
        sway: float = 0.13,
    ) -> Floats:
        """What (microphones, 3) hear -> (microphones, samples).

        `seat_of` says where a phrase is spoken, or None if elsewhere. Heads move by up to `sway` metres.
        """
        room = self.room(microphones)
        poses = [self._poses(room, seat, sway) for seat in self.seats]
        pose = np.zeros(len(poses), int)
        mix = mixing.silence(len(microphones), self.samples)
        for phrase in self.phrases:
            if (seat := seat_of(phrase)) is not None:
                if self.rng.random() < 0.6:
                    pose[seat] = self.rng.integers(POSES)
                mixing.add(mix, phrase.start, mixing.convolve(phrase.audio, poses[seat][pose[seat]]))
        # Noise is set against speech as the middle of the table hears it, so close microphones get less.
        self._add_room_noise(mix, room, min(float(mixing.levels(mix).mean()), self._level_at_table()))
        mix *= 10 ** (self.rng.uniform(-1.5, 1.5, (len(mix), 1)).astype(np.float32) / 20)
        return mix

    def add_knocks(self, mix: Floats, responses: Floats, level: float) -> None:
        """Add knocks around an RMS `level`, each through one of (sources, channels, taps) responses."""
        for _ in range(self.rng.poisson(self.rng.uniform(*KNOCKS_PER_MINUTE) * self.samples / RATE / 60)):
            response = self.rng.choice(responses)
            scale = level * mixing.gain(self.rng.uniform(-14, 2)) * len(mix) ** 0.5 / np.linalg.norm(response)
            sound = mixing.convolve(mixing.knock(self.rng), response)
            mixing.add(mix, int(self.rng.integers(self.samples)), scale * sound)

    def _poses(self, room: Room, seat: Floats, sway: float) -> Floats:
        heads = seat + sway * self.rng.uniform(-1, 1, (POSES, 3)) * [1, 1, 0.4]
        turned = self.rng.uniform(-0.25, 0.25, POSES)  # up to a right angle from the table's middle
        x, y, _ = self.centre - seat
        facing = ring(np.arctan2(y, x) / (2 * np.pi) + turned) if "turning" in self.hardships else None
        return room.responses(self.rng, heads, facing)

    def _level_at_table(self) -> float:
        dry = sum(float(phrase.audio @ phrase.audio) for phrase in self.phrases) / self.samples
        response = self.room(self.centre[None]).responses(self.rng, self.seats[:1])
        return dry**0.5 * float(np.linalg.norm(response))

    def _add_room_noise(self, mix: Floats, room: Room, speech: float) -> None:
        rng = self.rng
        spots = rng.uniform(0.15, self.size - 0.15, (3, 3))
        spots[range(3), range(3)] = 0.15  # by two walls and on the floor, so never at a microphone
        responses = np.concatenate([room.responses(rng, spot[None]) for spot in spots])
        mixing.add_noise(mix, rng, responses, mixing.noise_colour(rng), speech * mixing.gain(-self.snr))
        self.add_knocks(mix, responses, speech)
        mixing.add_hiss(mix, rng, speech * mixing.gain(-rng.uniform(34, 46)))
        if "fan" in self.hardships:
            fan = room.responses(rng, room.microphones[0] + 0.35 * ring(rng.random(1)) + [0, 0, 0.05])
            blades = 1 + 6 * np.cos(np.pi * mixing.HERTZ / rng.uniform(90, 180)) ** 200
            colour = (np.sqrt(mixing.noise_colour(rng)) * blades ** np.exp(-mixing.HERTZ / 1500)).astype("f4")
            mixing.add_noise(mix, rng, fan, colour, speech * mixing.gain(-8))


def ring(revolutions: Floats) -> Floats:
    """Horizontal unit vectors: (points,) -> (points, 3)."""
    angles = 2 * np.pi * revolutions
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
