"""Rerun Table 1, Fig. 2 and Fig. 3 of Anguera, Wooters, Pardo and Hernando (2007) on simulated meetings.

python experiments/anguera2007.py LibriSpeech/dev-clean
"""

from dataclasses import replace
from itertools import count

import numpy as np
from common import arguments, gap, meetings, plots, table

from diafuse.dsp.units import Floats
from diafuse.fusion.weights import anguera
from diafuse.methods.published import icsi
from diafuse.methods.published.extraction import Speech
from diafuse.methods.published.weighing import Weighing, weighing
from diafuse.options import Options
from diafuse.result.turns import Turn
from diafuse.scoring import score

SETUPS = ("array", "puck", "table", "laptop")
FIXED = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9)  # weights on MFCC; delay has the rest
PUBLISHED = 0.9  # the paper's fixed weight; the table has it beside the best in development
STARTS = (0.1, 0.3, 0.5, 0.7, 0.9)
UPDATES = (1, 3, 5, 9)

type Corpus = list[tuple[tuple[Turn, ...], Speech]]


def fixed(weight: float) -> Weighing:
    return weighing({"mfcc": weight, "delay": 1 - weight}, icsi.STREAMS)


def automatic(start: float = 0.5) -> Weighing:
    return Weighing("anguera", np.array([start, 1 - start]), anguera)


def frozen_after(updates: int) -> Weighing:
    """Automatic weights that stay as they are after so many updates. Good for one run."""
    calls, latest = count(), np.zeros(2)

    def rule(scores: Floats) -> Floats:
        if next(calls) < updates:
            latest[:] = anguera(scores)
        return latest.copy()

    return replace(automatic(), rule=rule)


def errors(corpus: Corpus, weights: Weighing) -> Floats:
    """Each meeting's DER."""
    return np.array(
        [score(turns, icsi.cluster(speech, weights, Options()).turns).der for turns, speech in corpus]
    )


def main() -> None:
    args = arguments(__doc__, 3, "development meetings of each set-up; twice as many are for the test")
    development, test = (
        [(m.turns, speech) for setup in SETUPS for m, speech in meetings(args, icsi.features, setup, seeds)]
        for seeds in (range(args.count), range(args.count, 3 * args.count))
    )
    by_weight = {weight: errors(development, fixed(weight)) for weight in FIXED}
    by_start = {start: errors(development, automatic(start)) for start in STARTS}
    by_updates = [np.mean([errors([each], frozen_after(n)) for each in development]) for n in UPDATES]
    best = min(FIXED, key=lambda weight: by_weight[weight].mean())

    def both(weights: Weighing, streams: tuple[str, ...] = icsi.STREAMS) -> list[Floats]:
        return [
            errors([(t, replace(s, names=streams)) for t, s in each], weights) for each in (development, test)
        ]

    outcomes = [icsi.cluster(speech, automatic(), Options()) for _, speech in test]
    tested = np.array([score(turns, each.turns).der for (turns, _), each in zip(test, outcomes, strict=True)])
    systems = {
        "MFCC alone": both(weighing("equal", ["mfcc"]), ("mfcc",)),
        "Inverse entropy": both(weighing("entropy", icsi.STREAMS)),
        **{f"Fixed {w}": [by_weight[w], errors(test, fixed(w))] for w in sorted({best, PUBLISHED})},
        "Automatic": [by_start[0.5], tested],
    }
    table(
        ["Weights", "Development DER", "Test DER", "Test, less automatic"],
        *([name, dev.mean(), der.mean(), gap(der, tested)] for name, (dev, der) in systems.items()),
    )
    table(["Fixed weight", *map(str, FIXED)], ["DER", *(der.mean() for der in by_weight.values())])
    table(["Starting weight", *STARTS], ["DER", *(der.mean() for der in by_start.values())])
    histories = [[weights["mfcc"] for weights in each.weight_history] for each in outcomes]
    drift = [np.mean([abs(h[min(n, len(h)) - 1] - h[-1]) for h in histories]) for n in UPDATES]
    table(
        ["Updates", *UPDATES], ["DER", *by_updates], ["Weight, from its last", *(f"{d:.3f}" for d in drift)]
    )
    print(f"Updates in a meeting: {min(map(len, histories))} to {max(map(len, histories))}")

    with plots(args.figures / "anguera2007.png", 1, 3) as (weight, settling, starting):
        for history in histories:
            weight.plot(range(1, len(history) + 1), history, ".-", color="C0", alpha=0.4)
        weight.set(title="Fig. 2: each test meeting's weight", xlabel="Update", ylabel="Weight on MFCC")
        settling.plot(UPDATES, by_updates, "o-")
        settling.set(title="Fig. 2: development DER", xlabel="Updates allowed", ylabel="DER (%)")
        starting.plot(
            STARTS, [der.mean() for der in by_start.values()], "o-", label="Automatic, from this start"
        )
        starting.plot(FIXED, [der.mean() for der in by_weight.values()], "s--", label="Fixed")
        starting.set(title="Fig. 3: development DER", xlabel="Weight on MFCC", ylabel="DER (%)")
        starting.legend()
        settling.set_ylim(starting.get_ylim())


if __name__ == "__main__":
    main()
