"""Live accuracy against latency, with its cost, as Markdown tables.

    diafuse simulate LibriSpeech/dev-clean -o WORK --setup array,puck,laptop,call,mono --seed 1000000
    python benchmarks/live.py WORK/* --hours 4

Each folder holds one `recorder*` file and `reference.rttm`; its name up to the last "-" is its set-up. DER
is in percent, with no collar and overlap scored, on the turns as they stood some seconds after each moment.
Times are the CPU's, so other work disturbs them little.
"""

import argparse
import math
import sys
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from accuracy import markdown

import diafuse
from diafuse import Score, Turn
from diafuse.result.turns import merged

DELAYS = (0.5, 1.0, 2.0, math.inf)  # seconds; after the last, every turn is final
BLOCK_SECONDS = 0.1
PARTS = 4  # of a long run, each with its memory and cost


def as_they_stood(changes, delay):
    """The turns that say of each moment what was said of it `delay` seconds later."""
    turns, replaced = [], {}
    for change in reversed(changes):
        until = replaced[change.id] - delay if change.id in replaced else math.inf
        replaced[change.id] = change.at
        if change.speaker:
            turns.append(Turn(max(change.start, change.at - delay), min(change.end, until), change.speaker))
    return merged(turns)


def open_stream(recording, args):
    """A new `Live`, and a recording's blocks for it."""
    samples, rate = soundfile.read(recording, dtype="int16", always_2d=True)
    size = round(BLOCK_SECONDS * rate)
    live = diafuse.Live(rate, samples.shape[1], latency=args.latency, voice_model=args.voice_model)
    return live, np.split(samples.T, range(size, len(samples), size), axis=1)


def push_all(live, blocks):
    """The changes, and the seconds that each block took."""
    changes, seconds = [], []
    for block in blocks:
        began = time.process_time()
        changes += live.push(block)
        seconds.append(time.process_time() - began)
    return changes, seconds


def accuracy_table(meetings, args):
    scores, costs = defaultdict(list), defaultdict(list)
    for folder, recording in meetings.items():
        live, blocks = open_stream(recording, args)
        changes, seconds = push_all(live, blocks)
        changes += live.flush()
        systems = [as_they_stood(changes, delay) for delay in DELAYS]
        systems.append(diafuse.diarize(recording, voice_model=args.voice_model, threads=1).turns)
        own = [diafuse.score(folder / "reference.rttm", turns) for turns in systems]
        print(folder.name, *(f"{each.der:.1f}" for each in own), cost(seconds), file=sys.stderr)
        key = folder.name.rsplit("-", 1)[0]
        scores[key].append(own)
        costs[key] += seconds
    after = [f"After {delay:g} s" for delay in DELAYS[:-1]]
    yield "Set-up", *after, "Final", "Offline", "CPU, % of a core", "99% of blocks, ms", "Slowest, ms"
    ders = {
        key: [sum(column, Score()).der for column in zip(*own, strict=True)] for key, own in scores.items()
    }
    for key, row in ders.items():
        yield key, *row, *cost(costs[key])
    several = {f.name.rsplit("-", 1)[0] for f, file in meetings.items() if soundfile.info(file).channels > 1}
    if several:
        yield "**Several microphones, mean**", *np.mean([ders[key] for key in several], axis=0), "", "", ""


def endurance_table(recording, args):
    """One meeting, over and over."""
    import resource

    live, blocks = open_stream(recording, args)
    endless, megabyte = cycle(blocks), 2**20 if sys.platform == "darwin" else 2**10
    yield "Minutes", "Peak memory, MB", "Speakers", "CPU, % of a core", "99% of blocks, ms", "Slowest, ms"
    for _ in range(PARTS):
        _, seconds = push_all(live, islice(endless, round(3600 * args.hours / PARTS / BLOCK_SECONDS)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // megabyte
        yield f"{live.seconds / 60:.0f}", str(peak), str(len(live.talk_time)), *cost(seconds)


def cost(seconds):
    figures = 100 * np.mean(seconds) / BLOCK_SECONDS, *1000 * np.percentile(seconds, [99, 100])
    return [f"{figure:.0f}" for figure in figures]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="meetings; those of several files are left out")
    parser.add_argument("--latency", type=float, default=1.0)
    parser.add_argument("--voice-model", help="by default, the one that diafuse downloads")
    parser.add_argument("--hours", type=float, help="first repeat the first meeting for so long")
    args = parser.parse_args()
    files = {folder: list(folder.glob("recorder*")) for folder in args.folders}
    meetings = {folder: own[0] for folder, own in files.items() if len(own) == 1}
    if not meetings:
        parser.error("no folder holds just one recorder's file")
    if args.hours:  # first, as the peak of memory never falls
        print(markdown(endurance_table(next(iter(meetings.values())), args)), end="\n\n", flush=True)
    print(markdown(accuracy_table(meetings, args)))


if __name__ == "__main__":
    main()
