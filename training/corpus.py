"""The simulated meetings that the small networks learn from."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.audio.recording import open_recording
from diafuse.dsp.units import FRAME, Floats, to_samples
from diafuse.errors import InputError
from diafuse.formats import load
from diafuse.methods.fused.features import study
from diafuse.methods.fused.segments import Pieces, Segmentation
from diafuse.options import Options
from diafuse.runtime import no_progress
from diafuse.simulate import HARDSHIPS, simulate
from diafuse.spatial.channel_groups import channel_groups

MEETINGS, CALM_MEETINGS = 608, 304  # the rest have crosstalk
FIRST_SEED = 1000  # well clear of the seeds that benchmarks use
# Set-ups where place is weak or changes come twice, as there is more to learn from them.
SETUPS = (
    *("array", "crowd", "puck", "table", "lapel", "headsets", "remote", "measured", "call", "call", "lapel"),
    *("moving", "laptop", "phones", "mono") * 2,
)
MINUTES = (0.5, 1.5, 3, 3, 4, 5, 5, 6)
HARDSHIP_CHANCE = 0.08  # of each, in each meeting
DEAD_CHANCE = 0.08  # that a microphone dies part way
ODD_COUNT_CHANCE = 0.2  # of a head count that is unusual for the set-up
ODD_COUNTS = (1, 1, 1, 2, 2, 2, 6, 8, 10, 12)
UNPARTED_EVERY = 4  # so many meetings keep their lines together, as when a user's options demand it


@dataclass(frozen=True)
class Lesson:
    """One line of a meeting as the method first sees it, and the truth about it."""

    folder: Path
    line: int | None  # None for the whole recording
    segmentation: Segmentation
    pieces: Pieces
    vectors: dict[str, Floats]  # by stream, (pieces, dimensions); every piece has a voice
    talk: Floats  # (speakers, frames), the share of each frame in which each truly talks

    @property
    def shares(self) -> Floats:
        """How much of each piece each speaker fills: (pieces, speakers)."""
        return _shares(self.talk, self.pieces)


def lessons(speech: Path, work: Path, voice_model: Path, index: int) -> list[Lesson]:
    """Render and study the corpus's meeting number `index`, or read that from `work`."""
    folder = work / f"{SETUPS[index % len(SETUPS)]}-{FIRST_SEED + index}"
    kept = folder / "lessons.pickle"
    if not kept.exists():
        _render(speech, folder, index)
        try:
            found = _study(folder, voice_model, parted=index % UNPARTED_EVERY > 0)
        except InputError as error:  # such as recorders too noisy to align
            print(error)
            found = []
        kept.write_bytes(pickle.dumps(found))
    return pickle.loads(kept.read_bytes())


@contextmanager
def audio_of(lesson: Lesson) -> Iterator[Audio]:
    with open_recording(sorted(lesson.folder.glob("recorder*")), threads=1) as recording:
        yield recording if lesson.line is None else channel_groups(recording)[lesson.line]


def _render(speech: Path, folder: Path, index: int) -> None:
    seed, setup = FIRST_SEED + index, SETUPS[index % len(SETUPS)]
    rng = np.random.default_rng(seed)
    minutes = float(rng.choice(MINUTES))
    speakers = int(min(rng.choice(ODD_COUNTS), 2 + 2 * minutes)) if rng.random() < ODD_COUNT_CHANCE else None
    hardships = [name for name in HARDSHIPS if name != "crosstalk" and rng.random() < HARDSHIP_CHANCE]
    if index >= CALM_MEETINGS:
        hardships.append("crosstalk")
    meeting = simulate(speech, setup, seed=seed, minutes=minutes, speakers=speakers, hardships=hardships)
    audio = meeting.recorders[0]
    if len(audio) > 2 and setup != "remote" and rng.random() < DEAD_CHANCE:
        audio[rng.integers(len(audio)), int(rng.uniform(0.3, 0.7) * audio.shape[1]) :] = 0
    meeting.save(folder)


def _study(folder: Path, voice_model: Path, parted: bool) -> list[Lesson]:
    options = Options(streams=("mfcc", "place", "voice"), threads=1)
    with open_recording(sorted(folder.glob("recorder*")), threads=1) as recording:
        lines = dict(enumerate(channel_groups(recording))) if parted else {None: recording}
        studies = {
            key: each
            for key, line in lines.items()
            if (each := study(line, options, voice_model, no_progress))
        }
        talk = _talk(folder, -(-recording.samples // FRAME))
    # A speaker belongs to the line whose pieces cover most of their talk.
    covered = [
        each.evidence.pieces.lengths @ _shares(talk, each.evidence.pieces) for each in studies.values()
    ]
    return [
        Lesson(folder, key, each.segmentation, each.evidence.pieces, dict(each.vectors), talk[own])
        for number, (key, each) in enumerate(studies.items())
        if (own := np.argmax(covered, axis=0) == number).any()
    ]


def _talk(folder: Path, frames: int) -> Floats:
    reference = load(folder / "reference.rttm")
    samples = np.zeros((len(reference.speakers), frames * FRAME), bool)
    for turn in reference.turns:
        samples[reference.speakers.index(turn.speaker), to_samples(turn.start) : to_samples(turn.end)] = True
    return samples.reshape(len(samples), frames, FRAME).mean(axis=2, dtype=np.float32)


def _shares(talk: Floats, pieces: Pieces) -> Floats:
    return np.stack([talk[:, start:stop].mean(axis=1) for start, stop in pieces.spans])
