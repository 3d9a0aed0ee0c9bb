"""The simulated meetings that the small networks learn from."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.audio.recording import open_recording
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.errors import InputError
from diafuse.formats import load
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.features import features
from diafuse.methods.fused.segmentation import Segmentation
from diafuse.methods.fused.segments import Segments
from diafuse.models.loading import load_models
from diafuse.options import Options
from diafuse.runtime import Runtime
from diafuse.simulate import HARDSHIPS, NEED_MUSIC, simulate
from diafuse.spatial.channel_groups import channel_groups

FIRST_SEED = 1000  # well clear of the seeds that benchmarks use
# Set-ups where place is weak or changes come twice, as there is more to learn from them.
SETUPS = (
    *("array", "crowd", "puck", "table", "lapel", "headsets", "remote", "measured", "call", "call", "lapel"),
    *("moving", "laptop", "phones", "radio", "mono") * 2,
)
MINUTES = (0.5, 1.5, 3, 3, 4, 5, 5, 6)
HARDSHIP_CHANCE = 0.05  # of each, in each meeting
DEAD_CHANCE = 0.08  # that a microphone dies part way
ODD_COUNT_CHANCE = 0.2  # of a head count that is unusual for the set-up
ODD_COUNTS = (1, 1, 1, 2, 2, 2, 6, 8, 10, 12)
UNGROUPED_EVERY = 4  # so many meetings keep their channel groups together, as when a user's options demand it
ONE_THREAD = Runtime(1)


@dataclass(frozen=True)
class Recipe:
    """What the meetings are made from, and where they are kept."""

    speech: Path
    music: Path | None
    voice_model: Path
    work: Path
    longest: float  # minutes


@dataclass(frozen=True)
class Sample:
    """One channel group of a meeting as the method first sees it, and the truth about it."""

    folder: Path
    group: int | None  # None for the whole recording
    crosstalk: bool
    segmentation: Segmentation
    segments: Segments  # every one has a voice vector
    talk: Floats  # (speakers, frames), the share of each frame in which each truly talks

    @property
    def shares(self) -> Floats:
        """How much of each segment each speaker fills: (segments, speakers)."""
        return _shares(self.talk, self.segments)


def samples(recipe: Recipe, index: int) -> list[Sample]:
    """Render the corpus's meeting number `index` and extract its features, or read those from before."""
    folder = recipe.work / f"{SETUPS[index % len(SETUPS)]}-{FIRST_SEED + index}"
    kept, crosstalk = folder / "samples.pickle", index % 2 == 1
    if not kept.exists():
        _render(recipe, folder, index, crosstalk)
        try:
            found = _extract(recipe, folder, crosstalk, grouped=index // 2 % UNGROUPED_EVERY > 0)
        except InputError as error:  # such as recorders too noisy to align
            print(error)
            found = []
        kept.write_bytes(pickle.dumps(found))
    return pickle.loads(kept.read_bytes())


@contextmanager
def audio_of(sample: Sample) -> Iterator[Audio]:
    with open_recording(sorted(sample.folder.glob("recorder*")), runtime=ONE_THREAD) as recording:
        yield recording if sample.group is None else channel_groups(recording)[sample.group]


def on_demand(segments: Segments, voices: Floats | None) -> Embeddings:
    """Embeddings that are looked up among some segments' `voices`, as if the voice model were run."""

    def embed(spans: Ints) -> Floats:
        return voices[np.searchsorted(segments.spans[:, 0], spans[:, 0])]

    return Embeddings(segments, None if voices is None else embed)


def _render(recipe: Recipe, folder: Path, index: int, crosstalk: bool) -> None:
    seed, setup = FIRST_SEED + index, SETUPS[index % len(SETUPS)]
    rng = np.random.default_rng(seed)
    minutes = min(float(rng.choice(MINUTES)), recipe.longest)
    speakers = int(min(rng.choice(ODD_COUNTS), 2 + 2 * minutes)) if rng.random() < ODD_COUNT_CHANCE else None
    possible = [
        name for name in HARDSHIPS if name != "crosstalk" and (recipe.music or name not in NEED_MUSIC)
    ]
    hardships = [name for name in possible if rng.random() < HARDSHIP_CHANCE] + ["crosstalk"] * crosstalk
    meeting = simulate(
        recipe.speech,
        setup,
        seed=seed,
        minutes=minutes,
        speakers=speakers,
        hardships=hardships,
        music=recipe.music,
    )
    audio = meeting.recorders[0]
    if len(audio) > 2 and setup != "remote" and rng.random() < DEAD_CHANCE:
        audio[rng.integers(len(audio)), int(rng.uniform(0.3, 0.7) * audio.shape[1]) :] = 0
    meeting.save(folder)


def _extract(recipe: Recipe, folder: Path, crosstalk: bool, grouped: bool) -> list[Sample]:
    options = Options(streams=("mfcc", "place", "voice"), voice_model=recipe.voice_model)
    models = load_models(options, ONE_THREAD)
    with open_recording(sorted(folder.glob("recorder*")), runtime=ONE_THREAD) as recording:
        groups = dict(enumerate(channel_groups(recording))) if grouped else {None: recording}
        found = {
            key: each
            for key, audio in groups.items()
            if (each := features(audio, options, models, ONE_THREAD))
        }
        frames = -(-recording.samples // FRAME)
    active = load(folder / "reference.rttm").activity(FRAME / RATE)[:, :frames]
    talk = np.pad(active, ((0, 0), (0, frames - active.shape[1]))).astype(np.float32)
    # A speaker belongs to the group whose segments cover most of their talk.
    covered = [each.segments.lengths @ _shares(talk, each.segments) for each in found.values()]
    return [
        Sample(folder, key, crosstalk, each.segmentation, each.segments, talk[own])
        for number, (key, each) in enumerate(found.items())
        if (own := np.argmax(covered, axis=0) == number).any()
    ]


def _shares(talk: Floats, segments: Segments) -> Floats:
    return np.stack([talk[:, start:stop].mean(axis=1) for start, stop in segments.spans])
