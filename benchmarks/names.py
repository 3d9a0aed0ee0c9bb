"""How often `--voices` gives the right name and how often a wrong one, and how `--remember` links meetings.

    python benchmarks/names.py LibriSpeech/dev-clean WORK --voice-model campplus.onnx [--real CLIP...]

Each voice gives 10 s samples, and meetings in simulated rooms are made from its other speech. Each meeting is
diarized once and named many times, with a random quarter of its speakers left out as strangers and with
absent people added. WORK keeps the audio and the results.

A CLIP is a folder with recorder* files and a reference.rttm whose labels mean the same people in every clip.
Its speakers are named from samples cut from the other clips.
"""

import argparse
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import diafuse
from diafuse.audio import solo
from diafuse.audio.recording import open_recording
from diafuse.audio.reopening import reopen
from diafuse.dsp.units import FRAME, RATE, to_samples
from diafuse.files import make_folder
from diafuse.models.embedder import load_embedder
from diafuse.runtime import QUIET, no_progress
from diafuse.simulate import SETUPS, setups, simulate
from diafuse.simulate.conversation import Phrase
from diafuse.simulate.scene import Scene
from diafuse.simulate.sound_files import write_audio
from diafuse.simulate.speech import Voice, find_voices
from diafuse.speakers.embedding import embed_sample, embed_speakers
from diafuse.speakers.labels import REMEMBERED
from diafuse.speakers.matching import match
from diafuse.speakers.remembering import remember
from diafuse.speakers.scoring import scale_of
from diafuse.speakers.voices import Voices, naming_model, read_voices

SAMPLE_SECONDS, MEETING_SECONDS, GAP_SECONDS = 10, 60, 100  # of each voice
LEAST_SAMPLE_SECONDS = 6  # of a person alone in a real clip
STRANGERS = 0.25
DRAWS = 40  # of a library, for each meeting
KINDS = {"room": "Another room", "close": "Close and clean", "later": "Another room, minutes later"}


@dataclass(frozen=True)
class Meeting:
    result: diafuse.Result  # with the embeddings that the method stored
    closer: diafuse.Result  # with those that naming takes from the recording
    people: dict[str, str]  # whose voice most of each speaker's talk is
    truth: diafuse.Result


def prepare(speech, work, seed):
    """Part each voice into samples and the speech for meetings."""
    for number, (name, files) in enumerate(find_voices(speech).items()):
        if not (work / "speech" / f"{name}.wav").exists():
            rng = np.random.default_rng([seed, number])
            lengths = SAMPLE_SECONDS, MEETING_SECONDS, GAP_SECONDS, SAMPLE_SECONDS
            sample, spoken, _, later = map(Voice(files, rng).say, lengths)
            sounds = {"room": distant(sample, rng), "later": distant(later, rng)}
            for kind, audio in (sounds | {"close": sample[None], "speech": spoken[None]}).items():
                write_audio(make_folder(work / kind) / f"{name}.wav", 0.7 * audio / np.abs(audio).max())


def distant(speech, rng):
    """Through one microphone in a room of its own."""
    return setups.mono(Scene(rng, [Phrase(0, 0, speech)], 1, len(speech)))[0]


def simulated(args, setup, seed):
    folder = args.work / f"{setup}-{seed}"
    if not (folder / "reference.rttm").exists():
        simulate(args.work / "speech", setup, seed=seed, minutes=args.minutes).save(folder)
    return folder


def diarized(folder, work, embedder):
    saved, closer = (make_folder(work / "results") / f"{folder.name}{end}.json" for end in ("", ".closer"))
    if not closer.exists():
        found = diafuse.diarize(sorted(folder.glob("recorder*")), voice_model=embedder.path)
        found.save(saved)
        with reopen(found, None) as recording:
            fresh = embed_speakers(found, found.speakers, recording, embedder, QUIET)
        replace(found, embeddings={**found.embeddings, **fresh}).save(closer)
    result, truth = diafuse.load(saved), diafuse.load(folder / "reference.rttm")
    ours, theirs = (solo.activity(each, 0, to_samples(result.end), FRAME) for each in (result, truth))
    people = [truth.speakers[row] for row in (ours.astype(int) @ theirs.T).argmax(axis=1)]
    return Meeting(result, diafuse.load(closer), dict(zip(result.speakers, people, strict=True)), truth)


def cut_samples(folder, truth, embedder):
    """An embedding of the first seconds in which each person of a real clip talks alone."""
    with open_recording(sorted(folder.glob("recorder*"))) as recording:
        audio = recording.read(0, recording.samples)
    alone = solo.alone(solo.activity(truth, 0, audio.shape[1], 1))
    return {
        person: embed_sample(audio[:, own][:, : SAMPLE_SECONDS * RATE], embedder, person, RATE)
        for person, own in zip(truth.speakers, alone, strict=True)
        if own.sum() >= LEAST_SAMPLE_SECONDS * RATE
    }


def trials(meeting, samples, absent, scale, recording, rng):
    """For each speaker in each draw: their person, whether enrolled, and the sure and the suggested name."""
    present = meeting.truth.speakers
    for _ in range(DRAWS):
        names = [name for name in present if name in samples and rng.random() > STRANGERS]
        names += rng.permutation(sorted(samples.keys() - set(present)))[:absent].tolist()
        voices = Voices({name: samples[name][rng.integers(len(samples[name]))] for name in names}, scale)
        matches = match(meeting.result, voices)
        if recording:  # as naming does, but without embedding the same speech in every draw
            fresh = {speaker: meeting.closer.embeddings[speaker] for speaker in matches.doubtful}
            matches = match(
                replace(meeting.result, embeddings={**meeting.result.embeddings, **fresh}), voices
            )
        for speaker, person in meeting.people.items():
            yield person, person in names, matches.sure.get(speaker), matches.suggested.get(speaker)


def report(title, cases, absent, scale, recording=True):
    """One row of the table, over (meeting, embeddings by person) pairs."""
    rng = np.random.default_rng(0)
    rows = [row for case in cases for row in trials(*case, absent, scale, recording, rng)]
    enrolled = [
        (sure == person, hint == person, sure not in (None, person))
        for person, known, sure, hint in rows
        if known
    ]
    strangers = [(bool(sure), bool(hint)) for _, known, sure, hint in rows if not known]
    shares = [*np.mean(enrolled, axis=0), *np.mean(strangers, axis=0)]
    print(f"| {title} | {absent} | {' | '.join(f'{share:.1%}' for share in shares)} |")


def link(meetings, embedder):
    """Remember the meetings in turn, from an empty library."""
    owners, returns, kept, wrong = {}, 0, 0, 0  # whom each label was made for
    with TemporaryDirectory() as folder:
        voices = read_voices(folder, embedder, QUIET, remember=True)
        for meeting in meetings:
            seen, named = set(owners.values()), remember(meeting.closer, voices, embedder)
            for speaker, person in meeting.people.items():
                own = next(turn for turn in meeting.result.turns if turn.speaker == speaker)
                around = [t.speaker for t in named.turns if t.start <= own.start and own.end <= t.end]
                label = min(
                    around,
                    key=lambda each: -np.dot(named.embeddings[each], meeting.closer.embeddings[speaker]),
                )
                returns += person in seen
                kept += person in seen and owners.get(label) == person
                if REMEMBERED.fullmatch(label):
                    wrong += owners.setdefault(label, person) != person
    print(
        f"\nRemembering: {len(owners)} labels for {len(set(owners.values()))} people. {kept} of {returns} "
        f"returning speakers got a label of their own back, and {wrong} speakers someone else's."
    )


def main():
    rooms = [name for name, setup in SETUPS.items() if setup.labelled is None]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("work", type=Path, help="a folder for samples, meetings and results")
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--real", type=Path, nargs="+", default=[], metavar="CLIP")
    parser.add_argument("--count", type=int, default=3, help="meetings for each set-up")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--seed", type=int, default=3_000_000)
    args = parser.parse_args()
    embedder = load_embedder(naming_model(args.voice_model, no_progress))
    scale = scale_of(embedder)
    prepare(args.speech, args.work, args.seed)
    folders = [simulated(args, setup, args.seed + n) for n, setup in enumerate(rooms * args.count)]
    meetings = [diarized(folder, args.work, embedder) for folder in folders]
    print(f"{len(meetings)} meetings, with {sum(len(each.people) for each in meetings)} speakers found.\n")
    print(
        "| Samples | Absent | Named | Suggested | Misnamed | Strangers named | Strangers with a suggestion |"
    )
    print("|---|---|---|---|---|---|---|")
    vectors = {kind: read_voices(args.work / kind, embedder, QUIET).embeddings for kind in KINDS}
    samples = {kind: {name: [vector] for name, vector in vectors[kind].items()} for kind in KINDS}
    for kind, absent in [("room", 2), *product(KINDS, [30])]:
        report(KINDS[kind], [(each, samples[kind]) for each in meetings], absent, scale)
    cases = [(each, samples["room"]) for each in meetings]
    report("Another room, without the recording", cases, 30, scale, recording=False)

    if clips := [diarized(folder, args.work, embedder) for folder in args.real]:
        cuts = [cut_samples(f, clip.truth, embedder) for f, clip in zip(args.real, clips, strict=True)]
        cases = [(clip, {}) for clip in clips]
        for (clip, own), (other, cut) in product(cases, zip(clips, cuts, strict=True)):
            if other.truth.turns != clip.truth.turns:  # nor the same minute on other microphones
                for person, vector in cut.items():
                    own.setdefault(person, []).append(vector)
        report("Real clips", cases, 2, scale)
        report("Real clips", [(clip, own | samples["room"]) for clip, own in cases], 30, scale)

    if scale.known:
        link(meetings, embedder)
    cosines = [
        (person == name, vector @ each.closer.embeddings[speaker])
        for each, (name, vector) in product(meetings, vectors["room"].items())
        for speaker, person in each.people.items()
    ]
    different, same = (
        np.median([cosine for own, cosine in cosines if own == kind]) for kind in (False, True)
    )
    print(f"\nThe model's scale: different_cosine {different:.2f}, same_cosine {same:.2f}.")


if __name__ == "__main__":
    main()
