"""Rerun the experiments of Park and Georgiou (2018) on simulated USCDiarLibri sessions and close microphones.

python experiments/park2018.py LibriSpeech/dev-clean
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from common import arguments, gap, meetings, plots, table

from diafuse.dsp.units import Floats, to_samples
from diafuse.methods.published import mvbic
from diafuse.methods.published.weighing import Weighing, weighing
from diafuse.options import Options
from diafuse.result.turns import Turn
from diafuse.scoring import score
from diafuse.simulate import SETUPS, Meeting

DISTANCES = (2, 4, 8, 16)  # in units of L, 0.3 m
FIXED = tuple(tenths / 10 for tenths in range(11))  # weights on level; MFCC has the rest
CORPORA = {"USCDiarLibri 2,4": "usc_2_4", "USCDiarLibri 2,6": "usc_2_6", "Lapel microphones": "lapel"}

type System = tuple[tuple[str, ...], Weighing]  # its streams, and their weights

FUSED: System = (mvbic.STREAMS, weighing("mvbic", mvbic.STREAMS))
ALONE: list[System] = [((name,), weighing("equal", [name])) for name in mvbic.STREAMS]
SWEEP: list[System] = [(mvbic.STREAMS, weighing({"level": w, "mfcc": 1 - w}, mvbic.STREAMS)) for w in FIXED]


def errors(args: argparse.Namespace, setup: str, count: int, systems: Sequence[System]) -> Floats:
    """DER, (systems, sessions), with the number of talkers known. Interferers count as talkers."""
    sessions = []
    for meeting, speech in meetings(args, mvbic.features, setup, range(count)):
        interfered = SETUPS[setup].labelled is not None
        talkers = SETUPS[setup].speakers[0] if interfered else len({turn.speaker for turn in meeting.turns})
        found = (
            mvbic.cluster(replace(speech, names=n), w, Options(speakers=talkers)).turns for n, w in systems
        )
        sessions.append([score(meeting.turns, primaries(meeting, t) if interfered else t).der for t in found])
    return np.transpose(sessions)


def primaries(meeting: Meeting, turns: Sequence[Turn]) -> list[Turn]:
    """The turns of the cluster that puts most energy into each microphone. The reference plays no part."""
    energy: dict[str, Floats] = {}
    for turn in turns:
        audio = meeting.recorders[0][:, to_samples(turn.start) : to_samples(turn.end)]
        energy[turn.speaker] = energy.get(turn.speaker, 0) + np.square(audio).sum(axis=1)
    owners = {list(energy)[row] for row in np.argmax(list(energy.values()), axis=0)}
    return [turn for turn in turns if turn.speaker in owners]


def by_distance(args: argparse.Namespace) -> None:
    ders = np.array([errors(args, f"usc_2_4_{units}L", args.count, [*ALONE, FUSED]) for units in DISTANCES])
    table(
        ["Interferers at", "Level", "MFCC", "MVBIC", "MVBIC less level", "MVBIC less MFCC"],
        *(
            [f"{units} L", level.mean(), mfcc.mean(), fused.mean(), gap(fused, level), gap(fused, mfcc)]
            for units, (level, mfcc, fused) in zip(DISTANCES, ders, strict=True)
        ),
    )
    with plots(args.figures / "park2018-distance.png", 1, 1) as axes:
        axes.plot(
            [f"{units} L" for units in DISTANCES], ders.mean(axis=2), "o-", label=["Level", "MFCC", "MVBIC"]
        )
        axes.set(title="USCDiarLibri 2,4", xlabel="Distance of the interferers", ylabel="DER (%)")
        axes.legend()


def against_fixed_weights(args: argparse.Namespace) -> None:
    rows = []
    with plots(args.figures / "park2018-weights.png", 2, len(CORPORA)) as axes:
        for (title, setup), (overall, by_session) in zip(CORPORA.items(), axes.T, strict=True):
            ders = errors(args, setup, 2 * args.count, [FUSED, *SWEEP])
            fused, sweep = ders[0], ders[1:]
            best = int(sweep.mean(axis=1).argmin())
            lead = np.round(sweep[best] - fused, 1)
            tally = f"{np.sum(lead > 0)} / {np.sum(lead == 0)} / {np.sum(lead < 0)}"
            rows.append([title, fused.mean(), f"{sweep[best].mean():.1f} at {FIXED[best]}"])
            rows[-1] += [gap(fused, sweep[best]), sweep[FIXED.index(0.5)].mean(), tally]

            overall.plot(FIXED, sweep.mean(axis=1), "s--", color="C1", label="Fixed")
            overall.axhline(fused.mean(), label="MVBIC")
            overall.set(title=title, xlabel="Weight on level", ylabel="Mean DER (%)")
            sessions = np.arange(1, len(fused) + 1)
            by_session.vlines(
                sessions, sweep.min(axis=0), sweep.max(axis=0), "0.8", label="Every fixed weight"
            )
            by_session.plot(sessions, sweep[best], "s", color="C1", label="The best overall")
            by_session.plot(sessions, fused, ".", label="MVBIC")
            by_session.set(xlabel="Session", ylabel="DER (%)", xticks=sessions[1::2])
        for each in axes[:, 0]:
            each.legend()
    table(["", "MVBIC", "Best fixed", "MVBIC less best", "Equal", "Sessions won / tied / lost"], *rows)


if __name__ == "__main__":
    given = arguments(__doc__, 5, "sessions at each distance; the sweeps have twice as many")
    by_distance(given)
    against_fixed_weights(given)
