"""Make the default method's small networks and nuisance directions, and write them into the package.

    python bootstrap.py --extra training python training/train.py SPEECH WORK --voice-model FILE

SPEECH is a folder that `diafuse simulate` takes. WORK keeps the meetings (about 10 GB) for the next run.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import activity
import corpus
import counting
import merging
import nuisance
import numpy as np
import torch

from diafuse.methods.fused import classifiers
from diafuse.methods.fused.classifiers import Network
from diafuse.runtime import one_blas_thread, usable_cores

PARTS = ("nuisance", "merging", "counting", "activity")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--voice-model", type=Path, required=True)
    parser.add_argument("--music", type=Path, help="a folder of music, for the hardships that need some")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--meetings", type=int, default=608)
    parser.add_argument("--minutes", type=float, default=6, help="the longest meeting")
    parser.add_argument("--effort", type=float, default=1, help="scales the passes and steps of training")
    parser.add_argument("--output", type=Path, default=Path(classifiers.__file__).parent)
    args = parser.parse_args()
    torch.set_num_threads(1)

    def save(network: Network) -> Network:
        np.savez_compressed(args.output / f"{network.name}.npz", inputs=network.inputs, **network.weights)
        return network

    if "nuisance" in args.only:
        np.save(args.output / "nuisance.npy", nuisance.train(args.speech, args.voice_model, args.effort))
    if set(args.only) == {"nuisance"}:
        return
    recipe = corpus.Recipe(args.speech, args.music, args.voice_model, args.work, args.minutes)
    with one_blas_thread(), ThreadPoolExecutor(usable_cores()) as pool:
        samples = list(chain(*pool.map(partial(corpus.samples, recipe), range(args.meetings))))
        merger = (
            save(merging.train(samples, args.effort))
            if "merging" in args.only
            else classifiers.load_network("merging")
        )
        if "counting" in args.only:
            save(counting.train(samples, merger, args.effort))
        if "activity" in args.only:  # with crosstalk it does worse on real speech
            save(activity.train([each for each in samples if not each.crosstalk], args.effort))


if __name__ == "__main__":
    main()
