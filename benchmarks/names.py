"""How often `--voices` gives the right name, and how often a wrong one, in simulated rooms.

    python benchmarks/names.py LibriSpeech/dev-clean WORK --voice-model campplus.onnx

Each voice gives a 10 s sample, once as it was recorded and once through a distant microphone in a room of its
own. Meetings are made from other speech of the same voices. Each is then named many times, with a random
quarter of its speakers left out as strangers, and with absent people added. WORK keeps meetings' results.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import diafuse
from diafuse.audio import solo
from diafuse.dsp.units import FRAME, to_samples
from diafuse.files import make_folder
from diafuse.models.embedder import load_embedder
from diafuse.runtime import QUIET, no_progress
from diafuse.simulate import SETUPS, setups, simulate
from diafuse.simulate.conversation import Phrase
from diafuse.simulate.scene import Scene
from diafuse.simulate.sound_files import write_audio
from diafuse.simulate.speech import Voice, find_voices
from diafuse.speakers.matching import with_known_names
from diafuse.speakers.voices import naming_model, read_voices

SAMPLE_SECONDS, MEETING_SECONDS = 10, 60  # of each voice
STRANGERS = 0.25
ABSENT = (2, 10, 30)  # people in the folder who are not in the meeting
DRAWS = 20  # of a folder, for each meeting
KINDS = {"room": "Another room", "close": "Close and clean"}


def prepare(speech, work, seed):
    """Part each voice into a sample and the speech for meetings."""
    for number, (name, files) in enumerate(find_voices(speech).items()):
        if not (work / "speech" / f"{name}.wav").exists():
            rng = np.random.default_rng([seed, number])
            voice = Voice(files, rng)
            sample = voice.say(SAMPLE_SECONDS)
            [distant] = setups.mono(Scene(rng, [Phrase(0, 0, sample)], 1, len(sample)))
            sounds = {"room": distant, "close": sample[None], "speech": voice.say(MEETING_SECONDS)[None]}
            for kind, audio in sounds.items():
                write_audio(make_folder(work / kind) / f"{name}.wav", 0.7 * audio / np.abs(audio).max())


def diarized(args, setup, seed):
    """A meeting's result, and whose voice most of each speaker's talk is."""
    folder = args.work / f"{setup}-{seed}"
    if not (folder / "result.json").exists():
        simulate(args.work / "speech", setup, seed=seed, minutes=args.minutes).save(folder)
        found = diafuse.diarize(sorted(folder.glob("recorder*")), voice_model=args.voice_model)
        found.save(folder / "result.json")
    result, truth = diafuse.load(folder / "result.json"), diafuse.load(folder / "reference.rttm")
    ours, theirs = (solo.activity(each, 0, to_samples(result.end), FRAME) for each in (result, truth))
    return (
        result,
        [truth.speakers[row] for row in (ours.astype(int) @ theirs.T).argmax(axis=1)],
        truth.speakers,
    )


def trials(meetings, voices, absent, rng):
    """For each speaker found, in each draw: whether they had a sample, were named, and were named rightly."""
    for (result, people, present), _ in product(meetings, range(DRAWS)):
        names = [name for name in present if rng.random() > STRANGERS]
        names += rng.permutation(sorted(voices.embeddings.keys() - set(present)))[:absent].tolist()
        named = with_known_names(result, replace(voices, embeddings={n: voices.embeddings[n] for n in names}))
        for speaker, person in zip(result.speakers, people, strict=True):
            own = next(turn for turn in result.turns if turn.speaker == speaker)
            around = {turn.speaker for turn in named.turns if turn.start <= own.start and own.end <= turn.end}
            given = speaker not in named.speakers
            yield person in names, given, given and person in around


def main():
    rooms = [name for name, setup in SETUPS.items() if setup.labelled is None]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("work", type=Path, help="a folder for samples, meetings and results")
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--count", type=int, default=2, help="meetings for each set-up")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--seed", type=int, default=2_000_000)
    args = parser.parse_args()
    embedder = load_embedder(naming_model(args.voice_model, no_progress))
    prepare(args.speech, args.work, args.seed)
    meetings = [diarized(args, setup, args.seed + n) for setup in rooms for n in range(args.count)]
    found, present = (sum(len(meeting[part]) for meeting in meetings) for part in (1, 2))
    print(f"{len(meetings)} meetings, with {found} speakers found of {present}.\n")
    print(
        "| Samples | Absent people | Named rightly | Named wrongly | Strangers named |\n|---|---|---|---|---|"
    )
    for kind, title in KINDS.items():
        voices = read_voices(args.work / kind, embedder, QUIET)
        for absent in ABSENT:
            rng = np.random.default_rng(args.seed)
            known, named, right = np.array(list(trials(meetings, voices, absent, rng))).T
            shares = right[known].mean(), (named & ~right).mean(), named[~known].mean()
            print(f"| {title} | {absent} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()
