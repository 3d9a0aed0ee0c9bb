"""The microphone set-ups. Each records a scene, as one (channels, samples) array for each recorder."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.errors import InputError
from diafuse.simulate import devices, mixing
from diafuse.simulate.conversation import Phrase
from diafuse.simulate.scene import Scene, ring
from diafuse.simulate.sound_files import find_audio, read_audio
from diafuse.simulate.speech import LEVEL


def array(scene: Scene) -> list[Floats]:
    """Eight microphones on a circle 14 to 24 cm across."""
    return [scene.record(_circle(scene, 8, scene.rng.uniform(0.07, 0.12)))]


def puck(scene: Scene) -> list[Floats]:
    """A speakerphone: four microphones on a circle 6 to 9 cm across."""
    return [scene.record(_circle(scene, 4, scene.rng.uniform(0.03, 0.045)))]


def laptop(scene: Scene) -> list[Floats]:
    """Two microphones 5 to 12 cm apart, on top of a screen away from the table's middle."""
    return [scene.record(_circle(scene, 2, scene.rng.uniform(0.025, 0.06), 0.55) + np.array([0, 0, 0.2]))]


def mono(scene: Scene) -> list[Floats]:
    """One distant microphone."""
    return [scene.record(_circle(scene, 1, 0))]


def table(scene: Scene) -> list[Floats]:
    """Four microphones spread over the table, on one clock."""
    return [scene.record(_scattered(scene, 4))]


def radio(scene: Scene) -> list[Floats]:
    """Two radio microphones that lie 30 to 50 cm apart in a live room, on one receiver.

    Each transmitter suppresses noise, one link's latency jumps, and each output leaks into the other.
    """
    rng = scene.rng
    scene.rt60 = max(scene.rt60, rng.uniform(0.5, 0.9))
    mix = scene.record(_circle(scene, 2, rng.uniform(0.15, 0.25), 0.4), sway=0.3)
    for fault in (
        devices.noise_suppression,
        devices.automatic_gain,
        devices.jumping_latency,
        devices.leakage,
    ):
        mix = fault(mix, rng)
    return [_careless_gains(scene, mix, 2)]


def moving(scene: Scene) -> list[Floats]:
    """The array, while two people swap seats for good and a third stands at the wall for a while."""
    rng = scene.rng
    scene.seats = np.vstack([scene.seats, [0.3, rng.uniform(0.3, 0.7) * scene.size[1], 1.6]])
    swap, rise, sit = rng.uniform([0.3, 0.15, 0.55], [0.7, 0.45, 0.85]) * scene.samples

    def seat_of(phrase: Phrase) -> int:
        if phrase.speaker == min(2, scene.speakers - 1) and rise < phrase.start < sit:
            return scene.speakers
        return 1 - phrase.speaker if phrase.speaker < 2 and phrase.start > swap else phrase.speaker

    return [scene.record(_circle(scene, 8, rng.uniform(0.07, 0.12)), seat_of)]


def lapel(scene: Scene) -> list[Floats]:
    """A microphone on the chest of everyone but one, with bleed and careless gains."""
    worn = _worn(scene, scene.rng.uniform(0.1, 0.25), 0.2)[: max(scene.speakers - 1, 1)]
    return [_careless_gains(scene, scene.record(worn, sway=0.04), 9)]


def headsets(scene: Scene) -> list[Floats]:
    """A microphone by each mouth, with light bleed."""
    worn = _worn(scene, scene.rng.uniform(0.03, 0.07), 0.02)
    return [_careless_gains(scene, scene.record(worn, sway=0.005), 6)]


def phones(scene: Scene) -> list[Floats]:
    """Three unlike phones on the table. The second and third start late, stop early and drift."""
    rng, recorders = scene.rng, []
    slack = min(to_samples(25), scene.samples // 6)
    for index, heard in enumerate(scene.record(_scattered(scene, 3))):
        phone = mixing.silence(1, scene.samples)
        mixing.add_filtered(phone, heard, mixing.band_pass(rng.uniform(50, 250), rng.uniform(4500, 8000)))
        if index:
            late, early = rng.integers(slack // 20, [slack, slack // 2])
            phone = devices.drift(phone[:, late:-early], rng.uniform(-90, 90))
        recorders.append(phone)
    return recorders


def call(scene: Scene) -> list[Floats]:
    """A call. Left: the room, with up to two people and the loudspeaker's echo. Right: everyone else."""
    rng, present = scene.rng, min(2, (scene.speakers + 1) // 2)
    microphone = _circle(scene, 1, 0)
    mix = mixing.silence(2, scene.samples)
    mix[:1] = scene.record(microphone, lambda phrase: phrase.speaker if phrase.speaker < present else None)
    _add_line(scene, mix[1:], range(present, scene.speakers))
    if scene.speakers > present:
        mix *= LEVEL / mixing.levels(mix)[:, None]
        loudspeaker = microphone + rng.uniform(0.15, 0.6) * ring(rng.random(1)) + [0, 0, 0.1]
        echo = scene.room(microphone).responses(rng, loudspeaker)[0]
        echo *= mixing.gain(-rng.uniform(4, 18)) / np.linalg.norm(echo)
        mixing.add_filtered(mix[:1, to_samples(rng.uniform(0.03, 0.18)) :], mix[1], echo)
    return [mix]


def remote(scene: Scene) -> list[Floats]:
    """A file for each person, each in a room of their own: no bleed, and one clock."""
    tracks = [mixing.silence(1, scene.samples) for _ in range(scene.speakers)]
    for speaker, track in enumerate(tracks):
        _add_line(scene, track, [speaker])
    return tracks


def measured(scene: Scene) -> list[Floats]:
    """Talkers who sit still, heard through measured responses or, with none given, by a line of six."""
    rng = scene.rng
    if scene.responses is None:
        line = rng.uniform(0.03, 0.1) * np.arange(-2.5, 3)[:, None] * ring(rng.random(1))
        return [scene.record(scene.centre + line, sway=0)]
    responses = _measured_responses(scene, scene.responses)
    mix = mixing.silence(len(responses[0]), scene.samples)
    for phrase in scene.phrases:
        mixing.add(mix, phrase.start, mixing.convolve(phrase.audio, responses[phrase.speaker]))
    apart = np.eye(len(mix), dtype=np.float32)[..., None]
    level = float(mixing.levels(mix).mean()) * mixing.gain(-scene.snr)
    mixing.add_noise(mix, rng, apart, mixing.noise_colour(rng), level)
    return [mix]


def _circle(scene: Scene, count: int, radius: float, off_centre: float = 0.25) -> Floats:
    middle = scene.centre + np.append(scene.table, 0) * off_centre * scene.rng.uniform(-1, 1, 3)
    return middle + radius * ring(np.arange(count) / count + scene.rng.random())


def _scattered(scene: Scene, count: int) -> Floats:
    around = ring((np.arange(count) + scene.rng.uniform(-0.3, 0.3, count)) / count + scene.rng.random())
    return scene.centre + around * np.append(scene.table, 0) * scene.rng.uniform(0.3, 0.7, (count, 1))


def _worn(scene: Scene, ahead: float, below: float) -> Floats:
    forward = (scene.centre - scene.seats) * [1, 1, 0]
    return scene.seats + ahead * forward / np.linalg.norm(forward, axis=1, keepdims=True) - [0, 0, below]


def _careless_gains(scene: Scene, mix: Floats, decibels: float) -> Floats:
    for channel in mix:
        channel *= mixing.gain(scene.rng.uniform(-decibels, decibels))
    return mix


def _add_line(scene: Scene, line: Floats, speakers: Collection[int]) -> None:
    """Add people who are elsewhere, each near a microphone of their own, to a (1, samples) mix."""
    rng = scene.rng
    for speaker in speakers:
        microphone = scene.seats[speaker] + rng.uniform(0.05, 0.3) * ring(rng.random(1))
        room = scene.room(microphone).responses(rng, scene.seats[speaker, None])[0, 0]
        response = mixing.convolve(room, mixing.band_pass(rng.uniform(60, 300), rng.uniform(3400, 8000)))
        response /= np.linalg.norm(response)
        for phrase in scene.phrases:
            if phrase.speaker == speaker:
                mixing.add(line, phrase.start, mixing.convolve(phrase.audio, response))
    direct = np.ones((1, 1, 1), np.float32)
    snr = rng.uniform(30, 60)
    if "far_noise" in scene.hardships:
        snr = 8
        scene.add_knocks(line, direct, LEVEL)
    mixing.add_noise(line, rng, direct, mixing.noise_colour(rng), LEVEL * mixing.gain(-snr))


def _measured_responses(scene: Scene, folder: Path) -> list[Floats]:
    """A (channels, taps) response for each speaker. A folder is a room, and each file a position in it."""
    paths = find_audio(folder)
    rooms = [[path for path in paths if path.parent == room] for room in sorted({p.parent for p in paths})]
    rooms = [room for room in rooms if len(room) >= scene.speakers]
    if not rooms:
        raise InputError(f"{folder}: no folder here has a response for each of {scene.speakers} speakers")
    room = rooms[scene.rng.integers(len(rooms))]
    responses: list[Floats] = []
    for index in scene.rng.permutation(len(room))[: scene.speakers]:
        response = read_audio(room[index])
        if not response.any():
            raise InputError(f"{room[index]}: the response is silent")
        if responses and len(response) != len(responses[0]):
            raise InputError(f"{room[index]}: has {len(response)} channels, unlike others in its folder")
        first = max(np.abs(response).argmax(axis=1).min() - 64, 0)  # drop the measuring rig's latency
        response = response[:, first : first + RATE]
        responses.append(response / np.linalg.norm(response))
    return responses
