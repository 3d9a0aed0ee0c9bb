"""How much of the other talkers `--tracks` takes out of overlapped speech, in simulated rooms.

    python benchmarks/tracks.py LibriSpeech/dev-clean --voice-model campplus.onnx

Each meeting is diarized, and the beams found on its mixture are applied apart to each speaker's image at the
microphones and to the sum of the others' images. Over the times when the reference has that speaker
overlapped, this gives the signal-to-interference ratio (SIR), which is compared with that of the microphone
that is best for them. Figures are means over speakers, in decibels.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import diafuse
from diafuse.audio import solo
from diafuse.dsp.units import RATE, to_samples
from diafuse.separation.beams import BLOCK, HOP, spectrum_of
from diafuse.separation.signals import find_groups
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


def measure(mixture, images, talk, voice_model):
    """For each speaker overlapped for a second: SIR at the best microphone, its gains, and the level kept."""
    samples = mixture.shape[1]
    result = diafuse.diarize(mixture, sample_rate=RATE, voice_model=voice_model)
    labels = (solo.activity(result, 0, samples, STEP).astype(int) @ talk.T).argmax(axis=0)
    [group] = find_groups(result, Array(mixture), 0.0)
    blocks = range(-(-samples // (BLOCK * HOP)))
    beams = [{row: beam for row, (beam, _) in group.room.beams(block).items()} for block in blocks]
    everyone = images.sum(axis=0)

    def through(audio, label, times):
        """The energy that passes the beam alone, and with its mask."""
        sound = np.zeros((2, (len(blocks) * BLOCK + 1) * HOP), np.float32)
        for block in blocks:
            if beam := beams[block].get(label):
                spectrum = spectrum_of(Array(audio), beam.frames)
                sounds = [replace(beam, gains=1).sound(spectrum), beam.sound(spectrum)]
                sound[:, block * BLOCK * HOP :][:, : (BLOCK + 1) * HOP] += sounds
        return energy(sound[:, HOP:][:, times])

    for image, label, own in zip(images, labels, talk, strict=True):
        times = np.flatnonzero(np.repeat(own & (talk.sum(axis=0) > 1), STEP))
        if len(times) >= RATE:
            others = everyone - image
            before = energy(image[:, times]), energy(others[:, times])
            after = through(image, label, times), through(others, label, times)
            best = np.argmax(before[0] - before[1])
            sir = before[0][best] - before[1][best]
            yield sir, *(after[0] - after[1] - sir), after[0][1] - before[0][best]


def energy(audio):
    return 10 * np.log10(np.square(audio).sum(axis=-1) + 1e-12)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--setups", nargs="+", choices=ROOMS, default=ROOMS, metavar="SETUP")
    parser.add_argument("--count", type=int, default=2, help="meetings for each set-up")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--seed", type=int, default=2_000_000)
    args = parser.parse_args()
    files = find_voices(args.speech)
    print("| Set-up | Speakers | Best microphone's SIR | Gain | Least | Without the mask | Speaker's level |")
    print("|---|---|---|---|---|---|---|")
    for setup in args.setups:
        meetings = (render(files, setup, args.seed + n, 60 * args.minutes) for n in range(args.count))
        rows = np.array([row for meeting in meetings for row in measure(*meeting, args.voice_model)])
        sir, linear, gain, level = rows.T
        figures = sir.mean(), gain.mean(), gain.min(), linear.mean(), level.mean()
        print(f"| `{setup}` | {len(rows)} | {' | '.join(f'{x:.1f}' for x in figures)} |", flush=True)


if __name__ == "__main__":
    main()
