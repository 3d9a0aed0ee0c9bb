"""Minimum-variance fusion of BIC distances.

T. J. Park and P. Georgiou, "Multistream diarization fusion using the minimum variance Bayesian information
criterion", ICASSP 2018.
"""

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.fusion.clustering import agglomerate
from diafuse.methods.outcome import Outcome
from diafuse.methods.published.bic import BicClusters, changes
from diafuse.methods.published.extraction import Speech, extract
from diafuse.methods.published.weighing import Weighing, weighing
from diafuse.models.loading import Models
from diafuse.options import Options
from diafuse.runtime import QUIET, Runtime
from diafuse.streams.describe import asked_streams

STREAMS = ("level", "mfcc")
CEPSTRA = 13


def run(recording: Recording, options: Options, models: Models, runtime: Runtime = QUIET) -> Outcome:
    """Diarize as the poster does."""
    speech = features(recording, options, models, runtime)
    return cluster(speech, weighing(options.weighting or "mvbic", speech.names), options, runtime)


def features(recording: Recording, options: Options, models: Models, runtime: Runtime = QUIET) -> Speech:
    """Remove what is not speech, and keep each channel's RMS level and the MFCC of their mix."""
    return extract(
        recording,
        asked_streams(options, STREAMS),
        models,
        runtime,
        options.speech,
        cepstra=CEPSTRA,
        beamformed=False,
    )


def cluster(speech: Speech, weights: Weighing, options: Options, runtime: Runtime = QUIET) -> Outcome:
    """Cut at pauses and KL changes, weigh by all pairs' BIC (eq. 5), merge on the sum (eq. 2)."""
    if not (frames := len(speech.frames)) or weights.rule is None:
        return weights.report(speech, speech.frames)
    cutters = [speech.framewise[name] for name in speech.names if name not in speech.spanwise]
    edges = np.union1d(np.append(speech.starts, frames), changes(cutters or [speech.framewise["mfcc"]]))
    middles = (edges[:-1] + edges[1:] + 1) // 2  # a stream's scale is found from the halves of segments
    streams = speech.streams(np.append(edges, middles))
    runtime.progress("clustering", 0.0)
    clusters = BicClusters(streams, edges, weights.rule, options.fewest)
    agglomerate(clusters, options.fewest)
    if speech.names != (
        "mfcc",
    ):  # on cepstra alone, any few Gaussians explain a speaker as well as their own
        clusters.prune(options.fewest)
    agglomerate(clusters, options.fewest, options.most)
    labels = clusters.finish()
    runtime.progress("clustering", 1.0)
    return weights.report(speech, labels, [clusters.weights])
