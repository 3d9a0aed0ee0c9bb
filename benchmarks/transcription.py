"""Word errors and CPU time of `--transcribe`, against recognising the mix and then labelling its words.

    python benchmarks/transcription.py MEETINGS --sentences SENTENCES --asr-model base

MEETINGS holds a folder `<set-up>-<n>` for each meeting, at any depth, with `recorder*.flac` and
`reference.seglst.json`. With `--sentences`, they are first rendered into it, in simulated rooms. SENTENCES
has a sound file for each speaker, and `text.tsv`: each sentence's speaker, first and last sample, and text.

Both sides use one model with eight-bit weights and greedy search, on one thread, and the same diarization.
The mix is the mean of the first recorder's channels. Its transcript is kept beside it, for the next run.
"""

import argparse
import json
import logging
import re
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from meeteval.wer import cp_word_error_rate

import diafuse
from diafuse.audio.recording import open_recording
from diafuse.dsp.units import RATE, to_samples
from diafuse.recognition.loading import find_whisper, load_whisper
from diafuse.runtime import Runtime
from diafuse.simulate import SETUPS, Meeting
from diafuse.simulate.conversation import Phrase, reference
from diafuse.simulate.scene import Scene

ROOMS = ("array", "puck", "table", "lapel", "phones", "call", "mono")
SPEAKERS = 4
SAMPLES = 120 * RATE
REFERENCE = "reference.seglst.json"
SPELLED_OUT = {"mr": "mister", "mrs": "missus"}  # as LibriSpeech has them


def mono(path):
    with open_recording(path) as recording:
        channels = recording.read(0, recording.samples) / recording.gains[:, None]
    return channels.mean(axis=0, dtype=np.float32)


def converse(sentences, rng):
    """Whole sentences of which half start before the last one ends, two at a time at most: (phrase, text)."""
    rows = [line.split("\t") for line in (sentences / "text.tsv").read_text("utf-8").splitlines()]
    names = rng.choice(sorted({row[0] for row in rows}), SPEAKERS, replace=False).tolist()
    voices = [mono(next(sentences.glob(f"{name}.*"))) for name in names]
    free = np.zeros(SPEAKERS, int)  # the sample at which each falls silent
    for name, first, last, text in rng.permutation([row for row in rows if row[0] in names]).tolist():
        speaker = names.index(name)
        audio = voices[speaker][int(first) : int(last)]
        pause = to_samples(rng.choice([rng.uniform(0.2, 1), -rng.uniform(0.5, 3)]))
        start = int(max(free.max() + pause, np.sort(free)[-2], free[speaker] + RATE // 2))
        if free[speaker] < max(free.max(), 1) and start + len(audio) < SAMPLES - RATE:
            free[speaker] = start + len(audio)
            yield Phrase(start, speaker, audio), text


def render(sentences, folder, setup, seed):
    rng = np.random.default_rng([seed, *setup.encode()])
    phrases, texts = zip(*converse(sentences, rng), strict=True)
    recorders = SETUPS[setup].record(Scene(rng, phrases, SPEAKERS, SAMPLES))
    names = [f"S{speaker}" for speaker in range(SPEAKERS)]
    peaks = [np.abs(audio).max() / 0.7 for audio in recorders]
    Meeting(tuple(map(np.divide, recorders, peaks, strict=True)), reference(phrases, names)).save(folder)
    segments = [
        {
            "session_id": folder.name,
            "speaker": names[phrase.speaker],
            "start_time": phrase.start / RATE,
            "end_time": (phrase.start + len(phrase.audio)) / RATE,
            "words": text,
        }
        for phrase, text in zip(phrases, texts, strict=True)
    ]
    (folder / REFERENCE).write_text(json.dumps(segments, indent=1), "utf-8")


def transcript_of_mix(folder, model):
    """faster-whisper's own long-form transcription, with the CPU time that it took."""
    kept = folder / f"mix-{Path(model).name}.json"
    if not kept.exists():
        whisper = WhisperModel(str(find_whisper(model)), "cpu", compute_type="int8", cpu_threads=1)
        mix, began = mono(folder / "recorder1.flac"), time.process_time()
        segments = list(map(asdict, whisper.transcribe(mix, beam_size=1, word_timestamps=True)[0]))
        kept.write_text(json.dumps({"segments": segments, "cpu_seconds": time.process_time() - began}))
    return json.loads(kept.read_text())


def by_speaker(spoken):
    """Each speaker's text in lower case, without punctuation."""
    words = defaultdict(list)
    for speaker, text in spoken:
        words[speaker] += (SPELLED_OUT.get(word, word) for word in re.findall(r"[\w']+", text.lower()))
    return {speaker: " ".join(own) for speaker, own in words.items()}


def measure(folder, model, voice_model):
    """The reference's words; the errors of the mix and of diafuse; and the CPU seconds of each."""
    mix = transcript_of_mix(folder, model)
    files = sorted(folder.glob("recorder*"))
    began = time.process_time()
    turns = diafuse.diarize(files, voice_model=voice_model, threads=1)
    ours = diafuse.transcribe(turns, asr_model=model, threads=1)
    seconds = time.process_time() - began
    truth = by_speaker((s["speaker"], s["words"]) for s in json.loads((folder / REFERENCE).read_bytes()))
    scores = [
        cp_word_error_rate(truth, by_speaker((word.speaker, word.text) for word in result.words))
        for result in (turns.with_transcript(mix), ours)
    ]
    return np.array([scores[0].length, *(score.errors for score in scores), mix["cpu_seconds"], seconds])


def row(name, totals):
    words, theirs, ours, their_seconds, our_seconds = totals
    errors = f"{100 * theirs / words:.1f} | {100 * ours / words:.1f} | {ours / theirs:.2f}"
    return f"| {name} | {errors} | {our_seconds / their_seconds:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("meetings", type=Path)
    parser.add_argument("--sentences", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", default=ROOMS, metavar="SETUP")
    parser.add_argument("--asr-model", default="base")
    parser.add_argument("--voice-model")
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # MeetEval's, that plain text has no times
    load_whisper(args.asr_model, Runtime(1))  # neither side's time includes loading

    print("| Set-up | Mix, cpWER % | diafuse, cpWER % | Ratio | CPU time, ratio |\n|---|---|---|---|---|")
    for setup in args.only:
        for seed in args.seeds if args.sentences else ():
            if not ((folder := args.meetings / f"{setup}-{seed}") / REFERENCE).exists():
                render(args.sentences, folder, setup, seed)
        if folders := sorted(path.parent for path in args.meetings.rglob(f"{setup}-*/{REFERENCE}")):
            totals = sum(measure(folder, args.asr_model, args.voice_model) for folder in folders)
            print(row(setup, totals), flush=True)


if __name__ == "__main__":
    main()
