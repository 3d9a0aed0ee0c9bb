"""The default method on a finished recording."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from diafuse.audio.recording import Recording
from diafuse.dsp.units import FRAME, RATE
from diafuse.methods.fused import config, head_count
from diafuse.methods.fused.activity import STEPS
from diafuse.methods.fused.features import Features, as_one_channel, features_by_group
from diafuse.methods.fused.known_speech import fill
from diafuse.methods.fused.linking import as_people
from diafuse.methods.fused.resegmentation import resegment
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING
from diafuse.methods.fused.speakers import Speakers, evidence_shares, find_speakers
from diafuse.methods.outcome import Outcome, to_turns
from diafuse.models.embedder import centroid
from diafuse.models.loading import Models
from diafuse.options import Options
from diafuse.runtime import Runtime


def run(recording: Recording, options: Options, models: Models, runtime: Runtime) -> Outcome:
    """Extract features, cluster and resegment. Each channel group is diarized by itself."""
    weighting, notes = options.weighting or DEFAULT_WEIGHTING, list(models.notes)
    rule = "fixed" if isinstance(weighting, Mapping) else weighting
    if not (extracted := features_by_group(recording, options, models, runtime)):
        return Outcome([], rule, notes=notes)

    runtime.progress("identifying", 0.0)
    groups, first = zip(*(_speakers(group, options, models, runtime) for group in extracted), strict=True)
    found, people = head_count.settle(groups, first, options.fewest, options.most)
    weights: Counter[str] = Counter()
    centroids = []
    for group, speakers in zip(groups, found, strict=True):
        weights.update(evidence_shares(group, speakers))
        centroids += group.embeddings.centroids(
            speakers.labels, config.CENTROID_SEGMENTS, speakers.similarity.fused
        )
    runtime.progress("identifying", 1.0)

    decided = map(resegment, groups, found, runtime.in_parts(len(groups)), strict=True)
    speech, confidence = as_people(people, *map(np.vstack, zip(*decided, strict=True)))
    turns = to_turns(fill(speech, options.speech), FRAME / STEPS / RATE, confidence=confidence)
    turns += head_count.talking_over(groups, turns) if options.most > 1 else []
    turns = head_count.make_up(turns, options.fewest)
    if len({turn.speaker for turn in turns}) < options.fewest:
        notes.append(f"there is too little speech to tell {options.fewest} speakers apart")
    return Outcome(
        turns=turns,
        weighting=rule,
        weights={stream: total / len(groups) for stream, total in weights.items()},
        voice_model=models.embedder.fingerprint if models.embedder else None,
        embeddings={
            str(who): centroid(np.stack(centroids), people == who) for who in people[: len(centroids)]
        },
        notes=notes,
    )


def _speakers(
    group: Features, options: Options, models: Models, runtime: Runtime
) -> tuple[Features, Speakers]:
    """A group's speakers, with the features that gave them: other ones, if its place earned little trust."""
    weighting = options.weighting or DEFAULT_WEIGHTING
    speakers = find_speakers(group, weighting, runtime)
    if "place" not in group.segments.vectors or speakers.place_trust >= config.LEADING_TRUST:
        return group, speakers
    again = as_one_channel(group, options, models, runtime)
    return again, speakers if again is group else find_speakers(again, weighting, runtime)
