"""From a folder of speech and a set-up's name to a meeting, in memory or on disk."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from diafuse.dsp.units import Floats, to_samples
from diafuse.errors import InputError
from diafuse.files import AnyPath, atomic_write, make_folder
from diafuse.formats import rttm
from diafuse.result.turns import Turn
from diafuse.simulate import setups, usc
from diafuse.simulate.conversation import Slot, plan_meeting, reference, speak
from diafuse.simulate.hardships import ADD_A_CHANNEL, HARDSHIPS, NEED_MUSIC, generator, through_devices
from diafuse.simulate.music import add_bed, add_hold_music, hold
from diafuse.simulate.scene import Scene
from diafuse.simulate.sound_files import find_audio, write_audio
from diafuse.simulate.speech import Voice, find_voices

MOST_SPEAKERS = 12
MINUTES = (0.5, 24 * 60)
FLAC_CHANNELS = 8  # the most that the format holds


@dataclass(frozen=True)
class Meeting:
    """A simulated meeting, and the truth about it."""

    recorders: tuple[Floats, ...]  # float32 (channels, samples) at 16 kHz; the first spans the whole meeting
    turns: tuple[Turn, ...]  # on the first recorder's clock; speakers are named as in the folder of speech

    def save(self, folder: AnyPath) -> None:
        """Write recorder1.flac, recorder2.flac and so on (WAV above 8 channels), then reference.rttm."""
        folder = make_folder(folder)
        files = {
            folder / f"recorder{number}.{'flac' if len(audio) <= FLAC_CHANNELS else 'wav'}": audio
            for number, audio in enumerate(self.recorders, 1)
        }
        if others := set(folder.glob("recorder*")) - set(files):
            raise InputError(f"{min(others)}: belongs to another meeting; remove it or choose a new folder")
        for path, audio in files.items():
            write_audio(path, audio)
        with atomic_write(folder / "reference.rttm") as path:
            path.write_text(rttm.dumps(folder.resolve().name, self.turns), encoding="utf-8")


@dataclass(frozen=True)
class Setup:
    """How a meeting is held and recorded."""

    record: Callable[[Scene], list[Floats]]
    speakers: tuple[int, int]  # the usual head count, from and to
    plan: Callable[[np.random.Generator, float, int], list[Slot]] = plan_meeting
    labelled: int | None = None  # how many of the speakers the reference holds, if not all


SETUPS = {
    "array": Setup(setups.array, (3, 6)),
    "crowd": Setup(setups.array, (7, 9)),
    "moving": Setup(setups.moving, (3, 5)),
    "puck": Setup(setups.puck, (3, 6)),
    "laptop": Setup(setups.laptop, (2, 4)),
    "table": Setup(setups.table, (3, 6)),
    "lapel": Setup(setups.lapel, (3, 5)),
    "headsets": Setup(setups.headsets, (2, 5)),
    "phones": Setup(setups.phones, (3, 5)),
    "call": Setup(setups.call, (3, 5)),
    "remote": Setup(setups.remote, (2, 4)),
    "measured": Setup(setups.measured, (3, 5)),
    "mono": Setup(setups.mono, (2, 6)),
    "radio": Setup(setups.radio, (2, 3)),
} | {
    f"usc_2_{count}" + (f"_{distance}L" if distance else ""): Setup(
        partial(usc.record, distance=distance), (count, count), usc.plan_session, usc.PRIMARIES
    )
    for count in (4, 6)
    for distance in (None, 2, 4, 8, 16)
}


def simulate(
    speech: AnyPath,
    setup: str = "array",
    *,
    seed: int = 0,
    minutes: float = 5.0,
    speakers: int | None = None,
    hardships: Collection[str] = (),
    responses: AnyPath | None = None,
    music: AnyPath | None = None,
) -> Meeting:
    """Render one meeting. The same arguments give the same meeting.

    Args:
        speech: A folder in LibriSpeech's layout, or with a file or a sub-folder for each speaker.
        setup: A name in `SETUPS`.
        seed: With the set-up, it settles the voices, the conversation and the room. Of the hardships, only
            "crosstalk" changes those, and "hold_music" leaves out a part of the conversation.
        minutes: The length, from half a minute.
        speakers: From 1 to 12; by default, a number usual for the set-up.
        hardships: Names in `HARDSHIPS`.
        responses: For "measured": a folder with a multichannel WAV file for each position of a talker,
            or a folder of such rooms.
        music: For "music" and "hold_music": a folder of music without singing.
    """
    _check(setup, seed, minutes, speakers, hardships)
    tunes = find_audio(Path(music)) if music else []
    if not tunes and (wanting := NEED_MUSIC.intersection(hardships)):
        raise InputError(f"the hardship {min(wanting)!r} needs a folder of music: give one with --music")
    chosen, files = SETUPS[setup], find_voices(Path(speech))
    rng = generator(seed, setup)
    fewest, most = chosen.speakers
    count = speakers or max(min(int(rng.integers(fewest, most + 1)), len(files)), fewest)
    if len(files) < count:
        raise InputError(f"{speech}: holds {len(files)} voices, and this meeting needs {count}")
    names = rng.choice(sorted(files), count, replace=False).tolist()
    voices = [Voice(files[name], rng) for name in names]
    plan = chosen.plan
    if "crosstalk" in hardships and plan is plan_meeting:
        plan = partial(plan_meeting, heated=True)
    phrases = speak(rng, plan(rng, 60 * minutes, count), voices)
    samples, on_hold = to_samples(60 * minutes), None
    if "hold_music" in hardships:
        on_hold, phrases = hold(generator(seed, setup, "hold"), phrases, samples)
    scene = Scene(rng, phrases, count, samples, hardships, Path(responses) if responses else None)
    first, *others = chosen.record(scene)
    if on_hold:
        add_hold_music(first, generator(seed, setup, "hold_music"), tunes, on_hold)
    if "music" in hardships:
        add_bed(first, generator(seed, setup, "music"), tunes)
    seeds = generator(seed, setup, "devices").integers(2**32, size=1 + len(others)).tolist()
    recorders = [through_devices(first, hardships, seeds.pop())]
    recorders += [through_devices(audio, set(hardships) - ADD_A_CHANNEL, seeds.pop()) for audio in others]
    return Meeting(tuple(recorders), reference(phrases, names[: chosen.labelled]))


def _check(setup: str, seed: int, minutes: float, speakers: int | None, hardships: Collection[str]) -> None:
    if setup not in SETUPS:
        raise InputError(f"unknown set-up {setup!r}; choose from {', '.join(SETUPS)}")
    for hardship in hardships:
        if hardship not in HARDSHIPS:
            raise InputError(f"unknown hardship {hardship!r}; choose from {', '.join(HARDSHIPS)}")
    fewest = SETUPS[setup].labelled or 1
    if speakers is not None and not fewest <= speakers <= MOST_SPEAKERS:
        raise InputError(f"speakers must be from {fewest} to {MOST_SPEAKERS}, not {speakers}")
    if not MINUTES[0] <= minutes <= MINUTES[1]:
        raise InputError(f"minutes must be from {MINUTES[0]} to {MINUTES[1]}, not {minutes}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
