"""Make the default method's three small networks from simulated meetings, and write them into the package.

    pip install -e . torch
    python training/train.py SPEECH WORK --voice-model FILE

SPEECH is a folder that `diafuse simulate` takes. WORK keeps the meetings (about 10 GB) for the next run.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import activity
import corpus
import linking
import numpy as np
import standing
import torch
from threadpoolctl import threadpool_limits

from diafuse.methods.fused import classifiers as networks

NETWORKS = ("linking", "standing", "activity")  # each learns from what those before it do


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--voice-model", type=Path, required=True)
    parser.add_argument("--only", choices=NETWORKS, nargs="+", default=NETWORKS)
    args = parser.parse_args()
    threadpool_limits(1)
    torch.set_num_threads(1)

    with ProcessPoolExecutor() as pool:
        study = partial(corpus.lessons, args.speech, args.work, args.voice_model)
        meetings = list(pool.map(study, range(corpus.MEETINGS)))
    lessons = list(chain(*meetings))
    folder = Path(networks.__file__).parent
    if "linking" in args.only:
        np.savez(folder / "linking.npz", **linking.train(lessons))
    if "standing" in args.only:
        np.savez(folder / "standing.npz", **standing.train(lessons, networks.load_weights("linking")))
    if "activity" in args.only:
        calm = list(chain(*meetings[: corpus.CALM_MEETINGS]))  # with crosstalk it does worse on real speech
        np.savez(folder / "activity.npz", **activity.train(list(activity.examples(calm))))


if __name__ == "__main__":
    main()
