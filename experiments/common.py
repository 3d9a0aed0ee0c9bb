"""What the two papers' experiments share: the command line, simulated meetings, tables and plots."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from diafuse.audio.recording import Recording, open_recording
from diafuse.dsp.units import RATE, Floats
from diafuse.methods.published.extraction import Speech
from diafuse.models.loading import Models
from diafuse.options import Options
from diafuse.simulate import Meeting, simulate

FIRST_SEED = 1000  # far from the seeds on which the methods' constants were chosen


def arguments(description: str | None, count: int, unit: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path, help="a LibriSpeech folder, or a file for each speaker")
    parser.add_argument("--count", type=int, default=count, help=f"{unit} (default {count})")
    parser.add_argument("--minutes", type=float, default=5, help="of each meeting (default 5)")
    parser.add_argument(
        "--figures", type=Path, default=Path(__file__).resolve().parent.parent / "docs/figures"
    )
    return parser.parse_args()


def meetings(
    args: argparse.Namespace,
    features: Callable[[Recording, Options, Models], Speech],
    setup: str,
    seeds: range,
) -> Iterator[tuple[Meeting, Speech]]:
    """Simulate meetings, and extract a method's features from each once."""
    for seed in seeds:
        meeting = simulate(args.speech, setup, seed=FIRST_SEED + seed, minutes=args.minutes)
        with open_recording(meeting.recorders[0], sample_rate=RATE) as recording:
            speech = features(recording, Options(), Models())
        yield meeting, speech


def gap(first: Floats, second: Floats) -> str:
    """The mean of the differences meeting by meeting, with its standard error."""
    differences = first - second
    return f"{differences.mean():+.1f} ± {differences.std(ddof=1) / np.sqrt(len(differences)):.1f}"


def table(*rows: Sequence[object]) -> None:
    """Print Markdown. The first row is the heading."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


@contextmanager
def plots(path: Path, rows: int, columns: int) -> Iterator[Any]:
    """Axes to draw on, saved afterwards."""
    figure = Figure(figsize=(4.6 * columns, 3.2 * rows), layout="constrained")
    yield figure.subplots(rows, columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
