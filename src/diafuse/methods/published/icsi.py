"""The ICSI meeting diarizer, with automatic stream weights.

X. Anguera, C. Wooters, J. M. Pardo and J. Hernando, "Automatic weighting for the combination of TDOA and
acoustic features in speaker diarization for meetings", ICASSP 2007.
"""

import math

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.fusion.clustering import agglomerate
from diafuse.methods.outcome import Outcome
from diafuse.methods.published.extraction import Speech, extract
from diafuse.methods.published.hmm import HmmClusters
from diafuse.methods.published.weighing import Weighing, weighing
from diafuse.models.loading import Models
from diafuse.options import Options
from diafuse.runtime import QUIET, Runtime
from diafuse.streams.describe import asked_streams

STREAMS = ("mfcc", "delay")
CEPSTRA = 19
SPAN = 100  # frames; a stream that describes spans is asked once a second
FRAMES_PER_CLUSTER_SQUARED = 200  # 5 first clusters for 50 s of speech, 11 for 4 minutes
MOST_CLUSTERS = 16  # at first; the paper's number for a long meeting


def run(recording: Recording, options: Options, models: Models, runtime: Runtime = QUIET) -> Outcome:
    """Diarize as the paper's Fig. 1 does."""
    speech = features(recording, options, models, runtime)
    return cluster(speech, weighing(options.weighting or "anguera", speech.names), options, runtime)


def features(recording: Recording, options: Options, models: Models, runtime: Runtime = QUIET) -> Speech:
    """Beamform, remove what is not speech, and keep the sum's MFCC and the delays that steered it."""
    return extract(
        recording,
        asked_streams(options, STREAMS),
        models,
        runtime,
        options.speech,
        cepstra=CEPSTRA,
        beamformed=True,
    )


def cluster(speech: Speech, weights: Weighing, options: Options, runtime: Runtime = QUIET) -> Outcome:
    """From equal slices: resegment (eq. 1), weigh (eq. 3, 4) and merge (eq. 2), until no pair gains by it."""
    if not (frames := len(speech.frames)):
        return weights.report(speech, speech.frames)
    count = min(math.ceil(math.sqrt(frames / FRAMES_PER_CLUSTER_SQUARED)), MOST_CLUSTERS)
    if count < options.fewest:
        count = 2 * options.fewest
    streams = speech.streams(np.arange(0, frames, SPAN))
    runtime.progress("clustering", 0.0)
    clusters = HmmClusters(
        streams,
        count,
        weights.start,
        weights.rule,
        options.fewest,
        lambda n: runtime.progress("clustering", 1 - n / count),
    )
    agglomerate(clusters, options.fewest)
    if count >= MOST_CLUSTERS:  # a long meeting has enough overlap and noise to fill clusters of their own
        clusters.prune(options.fewest)
    agglomerate(clusters, options.fewest, options.most)
    labels = clusters.finish()
    runtime.progress("clustering", 1.0)
    return weights.report(speech, labels, clusters.history)
