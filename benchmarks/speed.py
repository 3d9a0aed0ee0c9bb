"""Time whole diafuse commands, with peak memory and time by stage, and print a Markdown table.

    python benchmarks/speed.py SPEECH WORK [--voice-model ONNX] [--senko PYTHON] [--rows 8ch 1ch ...]

SPEECH is a folder of speech, as for `diafuse simulate`. Inputs are built once and kept in WORK (5 GB for
all rows). PYTHON is that of an environment with senko; see peers.py. senko gets a mono mix, and its time
leaves out imports, model loading and one warm-up run. Needs Linux, the `test` extra and an idle machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import soundfile
import speed_inputs as inputs

import diafuse
from diafuse.formats import FORMATS

HERE = Path(__file__).resolve().parent

# The command itself, with a recorder where its progress bars would be.
TIMED = """
import atexit, contextlib, json, sys, time
from diafuse.cli import main, terminal
events = []
terminal.progress_bars = lambda: contextlib.nullcontext(lambda *event: events.append((time.time(), *event)))
atexit.register(lambda: print(json.dumps(events)))
main()
"""
SENKO = """
import sys, time, peers
diarize = peers.load_senko(None)
diarize(sys.argv[1])
start = time.perf_counter()
for path in sys.argv[2:]:
    diarize(path)
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Row:
    title: str
    source: str  # a function in speed_inputs
    command: str = "run {input} -o {out}/result.json"
    one_core: bool = False
    senko: bool = False
    same_as: str | None = None  # a row whose turns must be the same


ONE_CORE = Row.command + " --threads 1"
WITH_AUDIO = "convert {folder}/reference.rttm --audio {input} -o {out}/turns.rttm"
CONVERT = "convert {folder}/reference.rttm --transcript {folder}/words.json --no-audio" + "".join(
    f" -o {{out}}/words{each.extension}" for each in FORMATS.values()
)
ROWS = {
    "example": Row("The example meeting", "example"),
    "8ch": Row("8 channels", "array", senko=True),
    "1ch": Row("1 channel", "mono", senko=True),
    "one-core": Row("8 channels, one core", "array", ONE_CORE, one_core=True, same_as="8ch"),
    "batch": Row("A batch in ten set-ups", "corpus", "batch {input} -o {out}", senko=True),
    "long": Row("8 channels, long", "long"),
    "8ch-48k": Row("8 channels at 48 kHz", "narrow"),
    "32ch-48k": Row("32 channels at 48 kHz", "wide"),
    "phones": Row("Unsynchronised phones", "phones"),
    "long-phones": Row("Unsynchronised phones, long", "long_phones"),
    "icsi": Row("`icsi`, 8 channels, one core", "array", ONE_CORE + " --method icsi", one_core=True),
    "mvbic": Row("`mvbic`, 8 channels, one core", "array", ONE_CORE + " --method mvbic", one_core=True),
    "beamform": Row("`beamform`, one core", "array", "beamform {input} -o {out}/sum.wav --threads 1", True),
    "score": Row("`score`, 1,000 pairs of files", "labels", "score {folder}/reference {folder}/system"),
    "simulate": Row("`simulate`, 8 channels", "array", "simulate {speech} -o {out} --minutes {minutes}"),
    "tracks": Row("`convert --tracks`, 8 channels", "array", WITH_AUDIO + " --tracks {out}/tracks"),
    "page": Row("`convert` to a page with audio, 8 channels", "array", WITH_AUDIO + " -o {out}/page.html"),
    "convert": Row("`convert`, the long meeting's words to every format", "words", CONVERT),
}


def measure(row, store, out):
    """Run a row's command: -> (seconds, the largest process's peak in MB, seconds by stage)."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    folder = store.get(row.source)
    fields = {"folder": folder, "out": out, "speech": store.speech, "minutes": store.minutes}
    given = [folder] if row.command.startswith("batch") else inputs.recorders(folder)
    words = [
        w for word in row.command.split() for w in (given if word == "{input}" else [word.format(**fields)])
    ]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)] if row.one_core else cores)  # for the child to inherit
    start = time.time()
    with subprocess.Popen([sys.executable, "-c", TIMED, *words], stdout=subprocess.PIPE) as process:
        os.sched_setaffinity(0, cores)
        events = process.stdout.read().splitlines()[-1]
        _, status, usage = os.wait4(process.pid, 0)
    end = time.time()
    if status:
        sys.exit(f"{row.title}: the command failed")
    return end - start, usage.ru_maxrss * 1024 / 1e6, by_stage(start, sorted(json.loads(events)), end)


def by_stage(start, events, end):
    """The time between two reports belongs to the first one's stage, or to the next if that had finished."""
    if not events:
        return {}
    seconds = Counter({"start-up": events[0][0] - start})
    for (earlier, stage, done), (later, following, _) in pairwise([*events, (end, "finishing", 1)]):
        seconds[stage if done < 1 else following] += later - earlier
    return seconds


def time_senko(python, mixes):
    arguments = [python, "-c", SENKO, inputs.warm_up(mixes[0]), *mixes]
    return float(subprocess.check_output(arguments, cwd=HERE).split()[-1])


def verdict(row, folder, out):
    """That the speed was not had by getting it wrong."""
    if row.command.startswith("batch"):
        return f"DER {diafuse.score(folder, out).der:.1f}"
    if not (out / "result.json").exists():
        return ""
    result = diafuse.load(out / "result.json")
    score = diafuse.score(folder / "reference.rttm", result)
    text = f"DER {score.der:.1f}, {score.system_speakers} of {score.reference_speakers} speakers"
    if dropped := sum(bool(channel.dropped) for channel in result.channels):
        text += f", {dropped} channels dropped"
    if row.same_as and (other := out.with_name(row.same_as) / "result.json").exists():
        text += ", same turns" if diafuse.load(other).turns == result.turns else ", OTHER TURNS"
    return text + (", no voice model" if result.method == "fused" and not result.voice_model else "")


def apart(work, *arguments):
    """In another process, since children inherit this one's peak of memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--voice-model")
    parser.add_argument("--senko", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--minutes", type=float, default=30, help="of the main meeting; long is 8 times that")
    parser.add_argument("--repeats", type=int, default=1, help="of diafuse's runs; the median one is shown")
    args = parser.parse_args()
    if args.voice_model:
        os.environ["DIAFUSE_VOICE_MODEL"] = args.voice_model
    store = inputs.Store(args.speech, args.work.resolve() / f"{args.minutes:g}min", args.minutes)
    folders = {name: apart(store.get, ROWS[name].source) for name in args.rows}
    measure(ROWS["example"], store, store.root / "out" / "warm-up")  # downloads the models

    print("| Run | Audio (min) | Time (s) | x real time | x senko | Peak (MB) | Result | By stage (s) |")
    print("|---|--:|--:|--:|--:|--:|---|---|")
    for name, folder in folders.items():
        row, out = ROWS[name], store.root / "out" / name
        runs = sorted((measure(row, store, out) for _ in range(args.repeats)), key=lambda run: run[0])
        seconds, peak, stages = runs[len(runs) // 2]
        firsts = sorted(folder.rglob("recorder1.*"))
        audio = sum(soundfile.info(path).duration for path in firsts)
        peer = ""
        if row.senko and args.senko:
            theirs = time_senko(args.senko, [apart(store.mix, path) for path in firsts])
            peer = f"{theirs / seconds:.1f} ({theirs:.0f} s)"
        cells = [
            row.title,
            f"{audio / 60:.1f}" if audio else "",
            f"{seconds:.1f}",
            f"{audio / seconds:.0f}" if audio else "",
            peer,
            f"{peak:.0f}",
        ]
        cells += [apart(verdict, row, folder, out), ", ".join(f"{s} {t:.1f}" for s, t in stages.items())]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
