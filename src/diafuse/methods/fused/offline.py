"""The default method on a finished recording."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.dsp.units import FRAME, RATE
from diafuse.methods.fused.activity import STEPS
from diafuse.methods.fused.clustering import cluster_groups
from diafuse.methods.fused.features import Features, features_by_group
from diafuse.methods.fused.resegmentation import resegment
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING
from diafuse.methods.outcome import Outcome, to_turns
from diafuse.models.loading import Models
from diafuse.options import Options
from diafuse.runtime import Runtime


def run(recording: Recording, options: Options, models: Models, runtime: Runtime) -> Outcome:
    """Extract features, cluster and resegment. Each channel group has speakers of its own."""
    rule = "fixed" if isinstance(options.weighting, Mapping) else options.weighting or DEFAULT_WEIGHTING
    notes = list(models.notes)
    if not (groups := features_by_group(recording, recording.name, options, models, runtime)):
        return Outcome([], rule, notes=notes)

    runtime.progress("identifying", 0.0)
    labelled = list(zip(groups, cluster_groups(groups, options.fewest, options.most), strict=True))
    centroids = [each for group, labels in labelled for each in group.embeddings.centroids(labels)]
    runtime.progress("identifying", 1.0)

    speech = np.vstack([resegment(group, labels, runtime) for group, labels in labelled])
    if len(speech) < options.fewest:
        notes.append(f"there is too little speech to tell {options.fewest} speakers apart")
    return Outcome(
        turns=to_turns(speech, FRAME / STEPS / RATE),
        weighting=rule,
        weights=_mean_weights(groups),
        voice_model=models.embedder.fingerprint if models.embedder else None,
        embeddings={str(speaker): vector for speaker, vector in enumerate(centroids)},
        notes=notes,
    )


def _mean_weights(groups: list[Features]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for group in groups:
        totals.update(group.similarity.weights)
    return {stream: total / len(groups) for stream, total in totals.items()}
