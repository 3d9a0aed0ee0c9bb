"""Accuracy in simulated rooms, beside other diarizers, as Markdown tables.

    python benchmarks/accuracy.py LibriSpeech/dev-clean WORK --voice-model campplus.onnx \\
        --senko senko/bin/python --pyannote pyannote/bin/python --pyannote-segmenter pytorch_model.bin

Figures are DER in percent, with no collar and overlap scored. Peers are skipped unless given; peers.py says
how to install them. WORK keeps meetings and outputs, which are reused until the code that made them changes.
"""

import argparse
import hashlib
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

import diafuse
from diafuse import formats
from diafuse.errors import DiafuseError
from diafuse.files import make_folder
from diafuse.fusion.weights import RULES
from diafuse.models.loading import voice_model_path
from diafuse.options import STREAMS
from diafuse.scoring import Score, score
from diafuse.simulate import HARDSHIPS, NEED_MUSIC, SETUPS, simulate
from diafuse.simulate.sound_files import write_audio
from diafuse.streams.spectrum import Spectrum

PACKAGE = Path(diafuse.__file__).parent
NOT_DIARIZATION = {"batch", "cli", "formats", "page", "recognition", "scoring", "simulate", "transcript"}
ROOM_SETUPS = ("array", "table", "laptop")  # where the hardships are tried; a noisy far end needs a call


@dataclass(frozen=True)
class Case:
    """One meeting on disk."""

    setup: str
    folder: Path
    mix: Path  # the one channel that the peers hear

    def score(self, outputs):
        return score(self.folder / "reference.rttm", outputs / f"{self.folder.name}.rttm")


@dataclass(frozen=True)
class Noise:
    """A stream that knows nothing."""

    name: str = "noise"

    def __call__(self, block, spans):
        return np.random.default_rng(spans.ravel()).normal(size=(len(spans), 16))


class Bench:
    """Renders meetings and runs systems on them, each only once."""

    def __init__(self, args):
        self.args = args
        simulator = sorted((PACKAGE / "simulate").glob("*.py"))
        self.root = args.work / fingerprint(simulator, args.speech.resolve(), args.minutes, args.responses)
        code = [path for path in PACKAGE.rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
        code = [path for path in code if path.relative_to(PACKAGE).parts[0] not in NOT_DIARIZATION]
        self.version = fingerprint([*sorted(code), args.voice_model])

    def cases(self, setups, hardships=()):
        seeds = range(self.args.seed, self.args.seed + self.args.count)
        return [self._render(setup, seed, hardships) for setup in setups for seed in seeds]

    def diafuse(self, cases, mixed=False, **options):
        """Each case's score, from all its microphones or from their mix."""
        outputs = make_folder(self.root / f"diafuse-{self.version}" / fingerprint([], mixed, options))
        for case in cases:
            if not (path := outputs / f"{case.folder.name}.rttm").exists():
                print(case.folder.name, "mixed" * mixed, options, file=sys.stderr)
                inputs = case.mix if mixed else sorted(case.folder.glob("recorder*"))
                formats.save(
                    diafuse.diarize(inputs, **{"voice_model": self.args.voice_model, **options}), path
                )
        return {case: case.score(outputs) for case in cases}

    def peer(self, cases, name, python, *options):
        """The peer's setting that is best on these very meetings, and each case's score with it."""
        script = Path(__file__).with_name("peers.py")
        outputs = self.root / f"{name}-{fingerprint([script], *options)}"
        command = [python, script, name, outputs, *(case.mix for case in cases), *options]
        subprocess.run(command, check=True, stdout=sys.stderr)
        runs = {own.name: {case: case.score(own) for case in cases} for own in outputs.glob("*/")}
        best = min(sorted(runs), key=lambda setting: total(runs[setting]).der)
        return f"{name}, {best}", runs[best]

    def _render(self, setup, seed, hardships):
        name, args = "-".join([setup, *hardships, str(seed)]), self.args
        case = Case(setup, self.root / "meetings" / name, make_folder(self.root / "mixes") / f"{name}.wav")
        if not (case.folder / "reference.rttm").exists():  # which is written last
            options = {
                "minutes": args.minutes,
                "hardships": hardships,
                "responses": args.responses,
                "music": args.music,
            }
            meeting = simulate(args.speech, setup, seed=seed, **options)
            whole = [audio for audio in meeting.recorders if audio.shape[1] == meeting.recorders[0].shape[1]]
            write_audio(case.mix, np.concatenate(whole).mean(axis=0, keepdims=True))
            meeting.save(case.folder)
        return case


def setups_table(bench):
    """By set-up"""
    args, cases = bench.args, bench.cases(bench.args.setups)
    systems = [
        ("diafuse", bench.diafuse(cases)),
        ("diafuse, no voice model", bench.diafuse(cases, voice_model="none")),
    ]
    if args.pyannote:
        models = ["--segmenter", args.pyannote_segmenter, "--voice-model", args.voice_model]
        systems.append(bench.peer(cases, "pyannote", args.pyannote, *models))
    if args.senko:
        systems.append(bench.peer(cases, "senko", args.senko))
    names, runs = zip(*systems, strict=True)
    yield "Set-up", *names
    for setup in args.setups:
        yield setup, *(total(run, setup).der for run in runs)
    if setups := several_microphones(args):
        yield "**Several microphones, mean**", *(mean_der(run, setups) for run in runs)
    yield "Right number of speakers", *map(right_counts, runs)


def streams_table(bench):
    """By stream, with several microphones"""
    alone = {f"{stream} alone": (stream,) for stream in STREAMS}
    without = {f"all but {stream}": tuple(own for own in STREAMS if own != stream) for stream in STREAMS}
    setups = several_microphones(bench.args)
    cases = bench.cases(setups)
    yield "Streams", "DER", "Confusion", "Right number of speakers"
    for name, streams in {"default": None, "all five": STREAMS, **alone, **without}.items():
        run = bench.diafuse(cases, streams=streams) if streams else bench.diafuse(cases)
        sums = [total(run, setup) for setup in setups]
        yield name, mean_der(run, setups), mean(own.percent(own.confusion) for own in sums), right_counts(run)


def weighting_table(bench):
    """By weighting rule, with several microphones and no voice model"""
    setups = several_microphones(bench.args)
    cases = bench.cases(setups)
    extras = {"Default streams": (), "With noise": (Noise(),), "With a copy of mfcc": (Spectrum("copy"),)}
    yield "Weighting", *extras
    for rule in ("balanced", *RULES):
        runs = (
            bench.diafuse(cases, weighting=rule, streams=("mfcc", "place", *extra))
            for extra in extras.values()
        )
        yield rule, *(mean_der(run, setups) for run in runs)


def hardships_table(bench):
    """In hard conditions, against the same microphones mixed to one channel"""
    yield "Hardship", "Set-ups", "Every microphone", "One channel"
    rooms = [setup for setup in ROOM_SETUPS if setup in bench.args.setups]
    calls = ["call"] if "call" in bench.args.setups else []
    skipped = {"far_noise", *(() if bench.args.music else NEED_MUSIC)}
    rows = [(rooms, ()), *((rooms, (name,)) for name in HARDSHIPS if name not in skipped)]
    for setups, hardships in [*rows, (calls, ()), (calls, ("far_noise",))]:
        if cases := bench.cases(setups, hardships):
            ders = (mean_der(bench.diafuse(cases, mixed), setups) for mixed in (False, True))
            yield HARDSHIPS[hardships[0]] if hardships else "none", ", ".join(setups), *ders


TABLES = {
    "setups": setups_table,
    "streams": streams_table,
    "weighting": weighting_table,
    "hardships": hardships_table,
}


def several_microphones(args):
    return [setup for setup in args.setups if setup != "mono"]


def total(run, setup=None):
    return sum((own for case, own in run.items() if setup in (None, case.setup)), Score())


def mean_der(run, setups):
    return mean(total(run, setup).der for setup in setups)


def right_counts(run):
    return f"{sum(own.system_speakers == own.reference_speakers for own in run.values())} of {len(run)}"


def fingerprint(files, *settings):
    digest = hashlib.sha256(repr(settings).encode())
    for path in files:
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:8]


def markdown(rows):
    lines = [[f"{cell:.1f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def parse_arguments():
    meetings = [name for name, setup in SETUPS.items() if setup.labelled is None]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("work", type=Path, help="a folder for meetings and outputs")
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--setups", nargs="+", choices=meetings, default=meetings, metavar="SETUP")
    parser.add_argument("--count", type=int, default=2, help="meetings for each set-up")
    parser.add_argument("--minutes", type=float, default=5.0)
    parser.add_argument("--seed", type=int, default=1_000_000, help="the first; keep clear of training's")
    parser.add_argument("--responses", type=Path, help="measured impulse responses, for `measured`")
    parser.add_argument("--music", type=Path, help="a folder of music, for the hardships that need some")
    parser.add_argument("--senko", metavar="PYTHON")
    parser.add_argument("--pyannote", metavar="PYTHON")
    parser.add_argument("--pyannote-segmenter", metavar="CHECKPOINT")
    args = parser.parse_args()
    if args.pyannote and not args.pyannote_segmenter:
        parser.error("--pyannote needs --pyannote-segmenter")
    if not several_microphones(args) and args.tables != ["setups"]:
        parser.error("with mono alone, only `--tables setups` can be made")
    args.voice_model, note = voice_model_path(args.voice_model)
    if args.voice_model is None:
        parser.error(note or "the benchmark needs a voice model")
    return args


def main():
    args = parse_arguments()
    bench = Bench(args)
    print(
        f"Simulated rooms: {args.count} meetings of {args.minutes:g} minutes for each set-up. DER in percent."
    )
    for name in args.tables:
        print(f"\n### {TABLES[name].__doc__}\n\n{markdown(TABLES[name](bench))}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except DiafuseError as error:
        sys.exit(str(error))
