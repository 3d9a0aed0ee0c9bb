"""How each speaker's track compares with their best microphone, in simulated rooms.

    python benchmarks/tracks.py LibriSpeech/dev-clean --voice-model campplus.onnx

Each meeting is diarized. A person's track is that of the speaker who has most of their speech. While the
reference has them overlapped, two ratios are compared with those of the microphone that is best for them:

SIR  signal to interference. The filters found on the mixture are applied apart to the person's image at the
     microphones and to the sum of the others' images.
SDR  signal to distortion, scale-invariant, of the written file against the person's image at a microphone.
     This also counts noise, and whatever the filters do to the voice.

The level is the file's against that microphone's, where the person talks alone. All are in decibels.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import diafuse
from diafuse.audio import solo
from diafuse.audio.recording import open_recording
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE, to_samples
from diafuse.result.turns import Turn
from diafuse.separation.frames import BLOCK, HOP, samples_of, spectrum_of
from diafuse.separation.signals import Separator
from diafuse.separation.writing import save_tracks
from diafuse.simulate import SETUPS
from diafuse.simulate.conversation import plan_meeting, reference, speak
from diafuse.simulate.scene import Scene
from diafuse.simulate.speech import Voice, find_voices

ROOMS = ("array", "puck", "laptop", "table", "lapel", "headsets", "moving")
STEP = 160  # samples, at which turns are compared


@dataclass(frozen=True)
class Array:
    """Audio in memory, with no change of level, so that images add up to their mixture."""

    audio: np.ndarray

    @property
    def samples(self):
        return self.audio.shape[1]

    @property
    def channel_count(self):
        return len(self.audio)

    def read(self, start, stop):
        inside = self.audio[:, max(start, 0) : stop]
        before = min(max(-start, 0), stop - start)
        return np.pad(inside, ((0, 0), (before, stop - start - before - inside.shape[1])))


class Repeatable(Scene):
    """A scene whose noise can be left out without changing anything else."""

    noisy = True

    def _add_room_noise(self, *arguments):
        rng, self.rng = self.rng, self.rng.spawn(1)[0]
        if self.noisy:
            super()._add_room_noise(*arguments)
        self.rng = rng


def render(files, setup, seed, seconds):
    """The mixture, each speaker's image (speakers, channels, samples), and who talks (speakers, steps)."""
    rng, samples = np.random.default_rng(seed), to_samples(seconds)
    count = int(rng.integers(*SETUPS[setup].speakers, endpoint=True))
    names = rng.choice(sorted(files), count, replace=False).tolist()
    phrases = speak(rng, plan_meeting(rng, seconds, count), [Voice(files[name], rng) for name in names])

    def record(only=None):
        heard = [p if only in (None, p.speaker) else replace(p, audio=0 * p.audio[:1]) for p in phrases]
        scene = Repeatable(np.random.default_rng([seed, 1]), heard, count, samples)
        scene.noisy = only is None
        return SETUPS[setup].record(scene)[0]

    truth = diafuse.Result(reference(phrases, names))
    talk = solo.activity(truth, 0, samples, STEP)[[truth.speakers.index(name) for name in names]]
    return record(), np.stack([record(speaker) for speaker in range(count)]), talk


def measure(mixture, images, talk, result):
    """For each person who is overlapped for a second: the best SIR, the gains in both, and the level."""
    samples, recording = mixture.shape[1], open_recording(mixture, sample_rate=RATE)
    with recording, TemporaryDirectory() as folder:
        paths = save_tracks(result, recording, folder).values()
        tracks = [soundfile.read(path, dtype="float32")[0] for path in paths]
        gains = recording.gains[:, None].astype(np.float32)
        [(_, array)] = Separator(result, recording, 0.0).arrays
        blocks = [
            {row: (frames, own) for row, (frames, _, own) in array.filters(block).items()}
            for block in range(-(-samples // (BLOCK * HOP)))
        ]

    def filtered(audio, label):
        output, audio = np.zeros((len(blocks) * BLOCK + 1) * HOP, np.float32), Array(audio * gains)
        for block, filters in enumerate(blocks):
            if label in filters:
                frames, own = filters[label]
                part = samples_of(own.apply(spectrum_of(audio, frames)), frames)
                output[block * BLOCK * HOP :][: len(part)] += part
        return output[HOP:]

    active = solo.activity(result, 0, samples, STEP)
    labels, everyone = (active.astype(int) @ talk.T).argmax(axis=0), images.sum(axis=0)
    for image, label, own in zip(images, labels, talk, strict=True):
        overlapped = np.flatnonzero(np.repeat(own & (talk.sum(axis=0) > 1), STEP))
        alone = np.flatnonzero(np.repeat(own & (talk.sum(axis=0) == 1) & active[label], STEP))
        if len(overlapped) >= RATE:
            others, wanted = everyone - image, image[:, overlapped]
            before = (energy(wanted) - energy(others[:, overlapped])).max()
            after = energy(filtered(image, label)[overlapped]) - energy(filtered(others, label)[overlapped])
            clarity = sdr(tracks[label][overlapped], wanted).max() - sdr(mixture[:, overlapped], wanted).max()
            microphone = sdr(tracks[label][alone], mixture[:, alone]).argmax()
            yield (
                before,
                after - before,
                clarity,
                energy(tracks[label][alone]) - energy(mixture[microphone, alone]),
            )


def energy(audio):
    return 10 * np.log10(np.square(audio).sum(axis=-1) + 1e-12)


def sdr(audio, wanted):
    """Against each row of `wanted`, at the scale that fits best."""
    fitted = wanted * (np.vecdot(audio, wanted) / np.vecdot(wanted, wanted))[:, None]
    return energy(fitted) - energy(audio - fitted)


def true_turns(talk):
    turns = (
        Turn(a * STEP / RATE, b * STEP / RATE, str(who)) for who, row in enumerate(talk) for a, b in runs(row)
    )
    return diafuse.Result(tuple(sorted(turns)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--setups", nargs="+", choices=ROOMS, default=ROOMS, metavar="SETUP")
    parser.add_argument("--count", type=int, default=3, help="meetings for each set-up")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--seed", type=int, default=2_000_000)
    parser.add_argument("--true-turns", action="store_true", help="in place of diarizing")
    args = parser.parse_args()
    files = find_voices(args.speech)
    print("| Set-up | People | Best microphone's SIR | SIR gain | Least | SDR gain | Least | Level |")
    print("|---|---|---|---|---|---|---|---|")
    for setup in args.setups:
        rows = []
        for seed in range(args.seed, args.seed + args.count):
            mixture, images, talk = render(files, setup, seed, 60 * args.minutes)
            if args.true_turns:
                result = true_turns(talk)
            else:
                result = diafuse.diarize(mixture, sample_rate=RATE, voice_model=args.voice_model)
            rows += measure(mixture, images, talk, result)
        best, gain, clarity, level = np.transpose(rows)
        figures = best.mean(), gain.mean(), gain.min(), clarity.mean(), clarity.min(), level.mean()
        print(f"| `{setup}` | {len(rows)} | {' | '.join(f'{x:.1f}' for x in figures)} |", flush=True)


if __name__ == "__main__":
    main()
