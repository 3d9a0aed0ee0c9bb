"""The simulated meetings that the two small networks learn from."""

from pathlib import Path

import numpy as np

from diafuse.simulate import HARDSHIPS, simulate

FIRST_SEED = 1000  # well clear of the seeds that benchmarks use
# Set-ups where place is weak or changes come more often, as there is more to learn from them.
SETUPS = (
    *("array", "crowd", "puck", "table", "lapel", "headsets", "remote", "measured"),
    *("moving", "laptop", "phones", "call", "mono") * 2,
)
MINUTES = (0.5, 1.5, 3, 3, 4, 5, 5, 6)
HARDSHIP_CHANCE = 0.07  # of each, in each meeting
ODD_COUNT_CHANCE = 0.2  # of a head count that is unusual for the set-up
ODD_COUNTS = (1, 1, 1, 2, 2, 2, 6, 8, 10, 12)


def render(speech: Path, folder: Path, index: int) -> Path:
    """Render the corpus's meeting number `index`, unless it is there already, and return its folder."""
    seed, setup = FIRST_SEED + index, SETUPS[index % len(SETUPS)]
    meeting = folder / f"{setup}-{seed}"
    if not (meeting / "reference.rttm").exists():
        rng = np.random.default_rng(seed)
        minutes = float(rng.choice(MINUTES))
        speakers = (
            int(min(rng.choice(ODD_COUNTS), 2 + 2 * minutes)) if rng.random() < ODD_COUNT_CHANCE else None
        )
        hardships = [name for name in HARDSHIPS if rng.random() < HARDSHIP_CHANCE]
        simulate(speech, setup, seed=seed, minutes=minutes, speakers=speakers, hardships=hardships).save(
            meeting
        )
    return meeting
