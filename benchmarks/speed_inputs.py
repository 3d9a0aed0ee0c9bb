"""The recordings that speed.py times: simulated meetings, and long and wide ones made cheaply from them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

import diafuse
from diafuse.dsp.units import RATE
from diafuse.simulate import simulate

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "meeting.flac"
SETUPS = ("array", "crowd", "moving", "puck", "laptop", "table", "lapel", "phones", "call", "mono")
SHORT_MINUTES = 5  # of a batch's meetings, and of the wide ones
REPEATS = 8  # of the main meeting in the long one: four hours
PHONE_TIMES = 6  # the main meeting's length, for the long one on phones: three hours
SCORED = 1000  # pairs of files
WORD_SECONDS = 0.35
HIGH_RATE = 48_000  # Hz
SELF_NOISE = 0.1  # of each added microphone, against the recording's level; without it, it is a mere copy


@dataclass(frozen=True)
class Store:
    """Each input is a folder like those of `diafuse simulate`, built by the method of its name."""

    speech: Path
    root: Path
    minutes: float

    def get(self, name):
        folder, draft = self.root / name, self.root / f"{name}.draft"
        if not folder.exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            getattr(self, name)(draft)
            draft.rename(folder)
        return folder

    def mix(self, recorder):
        """A recorder's channels as one, which is what senko takes."""
        path = self.root / "mixes" / f"{recorder.parent.parent.name}-{recorder.parent.name}.wav"
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path, np.concatenate([block.mean(axis=1) for block in _blocks(recorder)]), RATE)
        return path

    def example(self, folder):
        shutil.copy(EXAMPLE, folder / "recorder1.flac")
        shutil.copy(EXAMPLE.with_suffix(".rttm"), folder / "reference.rttm")

    def array(self, folder):
        simulate(self.speech, "array", minutes=self.minutes, speakers=5).save(folder)

    def phones(self, folder):
        simulate(self.speech, "phones", minutes=self.minutes).save(folder)

    def long_phones(self, folder):
        simulate(self.speech, "phones", minutes=PHONE_TIMES * self.minutes).save(folder)

    def labels(self, folder):
        """The array's reference many times over, and as a system that is a little late would give it."""
        turns = diafuse.load(self.get("array") / "reference.rttm").turns
        for side, late in (("reference", 0), ("system", 0.1)):
            (folder / side).mkdir()
            moved = tuple(diafuse.Turn(turn.start + late, turn.end + late, turn.speaker) for turn in turns)
            for number in range(SCORED):
                diafuse.Result(moved, name=str(number)).save(folder / side / f"{number}.rttm")

    def words(self, folder):
        """The long meeting's reference, and a transcript that fills its turns."""
        turns = diafuse.load(shutil.copy(self.get("long") / "reference.rttm", folder)).turns
        starts = sorted(at for turn in turns for at in np.arange(turn.start, turn.end, WORD_SECONDS).tolist())
        words = [{"word": " word", "start": at, "end": at + WORD_SECONDS} for at in starts]
        parts = [words[first : first + 20] for first in range(0, len(words), 20)]
        segments = [
            {"start": own[0]["start"], "end": own[-1]["end"], "text": " word" * len(own), "words": own}
            for own in parts
        ]
        (folder / "words.json").write_text(json.dumps({"segments": segments}))

    def corpus(self, folder):
        for setup in SETUPS:
            simulate(self.speech, setup, minutes=min(SHORT_MINUTES, self.minutes)).save(folder / setup)

    def mono(self, folder):
        """The array's first microphone."""
        self._derive(folder / "recorder1.flac", RATE, 1, lambda block: block[:, 0], self.minutes)

    def narrow(self, folder):
        self._widen(folder, 1)

    def wide(self, folder):
        self._widen(folder, 4)

    def long(self, folder):
        self._derive(folder / "recorder1.flac", RATE, 8, lambda block: block, self.minutes, REPEATS)

    def _widen(self, folder, copies):
        """The array at a high rate, with further microphones that hear it a sample or so later."""
        rng, resampler = np.random.default_rng(0), soxr.ResampleStream(RATE, HIGH_RATE, 8)

        def widen(block):
            high = resampler.resample_chunk(block)
            wide = np.hstack([np.roll(high, 2 * copy, axis=0) for copy in range(copies)])
            return wide + SELF_NOISE * high.std() * rng.standard_normal(wide.shape, np.float32)

        self._derive(folder / "recorder1.wav", HIGH_RATE, 8 * copies, widen, min(SHORT_MINUTES, self.minutes))

    def _derive(self, path, rate, channels, change, minutes, repeats=1):
        """Write the array's first minutes, changed block by block and repeated, with their reference."""
        source, length = self.get("array"), 60 * minutes
        with soundfile.SoundFile(path, "w", rate, channels, "PCM_16") as output:
            for _ in range(repeats):
                for block in _blocks(source / "recorder1.flac", round(length * RATE)):
                    output.write(change(block))
        turns = [turn for turn in diafuse.load(source / "reference.rttm").turns if turn.start < length]
        repeated = (
            diafuse.Turn(n * length + turn.start, n * length + min(turn.end, length), turn.speaker)
            for n in range(repeats)
            for turn in turns
        )
        diafuse.Result(tuple(repeated)).save(path.with_name("reference.rttm"))


def recorders(folder):
    return sorted(folder.glob("recorder*"))


def warm_up(mix):
    """A mix's first minute, beside it."""
    soundfile.write(path := mix.with_name("warm-up.wav"), *soundfile.read(mix, frames=60 * RATE))
    return path


def _blocks(path, samples=-1):
    return soundfile.blocks(path, 10 * RATE, frames=samples, dtype="float32", always_2d=True)
