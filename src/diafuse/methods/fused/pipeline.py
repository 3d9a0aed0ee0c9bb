"""The default method's steps, in order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.audio.recording import Recording
from diafuse.errors import InputError
from diafuse.frames import to_turns
from diafuse.methods.fused.evidence import DEFAULT_WEIGHTING
from diafuse.methods.fused.identify import identify
from diafuse.methods.fused.networks import load_weights
from diafuse.methods.fused.redecide import STEPS, gather_cues, talk_chances, tidy, to_speech
from diafuse.methods.fused.study import Study, asked_streams, study, usable_streams
from diafuse.methods.outcome import Outcome
from diafuse.models.embedder import load_embedder
from diafuse.models.hub import models_for
from diafuse.options import Options, Progress
from diafuse.spatial.lines import find_lines
from diafuse.units import FRAME, RATE, Bools, Ints

LEAST_SECONDS = 1.25  # of solo speech on a line; less is a stray sound,
LEAST_SHARE = 0.03  # unless it is this much of a short recording's


def run(recording: Recording, options: Options, progress: Progress) -> Outcome:
    """Diarize a recording. Each of its lines has speakers of its own."""
    voice_model, note = models_for(options)
    fingerprint = load_embedder(voice_model).fingerprint if voice_model else None
    rule = "fixed" if isinstance(options.weighting, Mapping) else options.weighting or DEFAULT_WEIGHTING
    notes = [note] if note else []

    lines = _study_lines(recording, options, voice_model, progress)
    if not lines:
        return Outcome([], rule, notes=notes)

    progress("identifying", 0.0)
    labels = _identify_all(lines, options.fewest, options.most)
    portraits = [
        vector for line, own in zip(lines, labels, strict=True) for vector in line.voices.portraits(own)
    ]
    progress("identifying", 1.0)

    speech = np.vstack(
        [_redecide(line, own, options, progress) for line, own in zip(lines, labels, strict=True)]
    )
    if len(speech) < options.fewest:
        notes.append(f"there is too little speech to tell {options.fewest} speakers apart")
    return Outcome(
        turns=to_turns(speech, FRAME / STEPS / RATE),
        weighting=rule,
        weights=_mean_weights(lines),
        voice_model=fingerprint,
        embeddings={str(speaker): vector for speaker, vector in enumerate(portraits)},
        notes=notes,
    )


def _study_lines(
    recording: Recording, options: Options, voice_model: Path | None, progress: Progress
) -> list[Study]:
    """A study of each line that somebody speaks on; or of the whole, if the options rule its lines out."""
    if not usable_streams(options, recording.channel_count, voice_model):
        raise InputError(
            f"{recording.name}: the {asked_streams(options)[0]} stream needs two usable channels"
        )

    def study_all(lines: Sequence[Audio]) -> list[Study]:
        found = [each for line in lines if (each := study(line, options, voice_model, progress))]
        speech = [each.evidence.pieces.seconds.sum() for each in found]
        least = min(LEAST_SECONDS, LEAST_SHARE * sum(speech))
        return [each for each, own in zip(found, speech, strict=True) if own >= least]

    lines = find_lines(recording) if usable_streams(options, 1, voice_model) else [recording]
    studies = study_all(lines)
    return studies if len(studies) <= options.most else study_all([recording])


def _identify_all(lines: list[Study], fewest: int, most: int) -> list[Ints]:
    """Each line's labels. Speakers that a head count adds go where there is most talk a head."""
    labels = [identify(line.evidence, line.voices) for line in lines]
    found = np.array([own.max() + 1 for own in labels])
    speech = np.array([line.evidence.pieces.seconds.sum() for line in lines])
    counts = found.copy()
    while counts.sum() < min(fewest, sum(map(len, labels))):
        counts[np.argmax(speech / counts)] += 1
    while counts.sum() > most:
        counts[np.argmin(np.where(counts > 1, speech / counts, np.inf))] -= 1
    for index in np.flatnonzero(counts != found):
        labels[index] = identify(lines[index].evidence, lines[index].voices, int(counts[index]))
    return labels


def _redecide(line: Study, labels: Ints, options: Options, progress: Progress) -> Bools:
    """Who talks when on one line: (speakers, steps). One whom the second pass silences keeps their pieces."""
    sections, spatial = [], "place" in line.vectors
    progress("deciding", 0.0)
    for cues in gather_cues(line.scene, line.segmentation, line.evidence, labels, spatial, options.threads):
        sections.append(to_speech(talk_chances(load_weights("activity"), cues, options.threads)))
        progress("deciding", cues.span.stop / line.scene.frames)
    speech = tidy(np.hstack(sections))
    for speaker in np.flatnonzero(~speech.any(axis=1)):
        for start, stop in line.evidence.pieces.spans[labels == speaker] * STEPS:
            speech[speaker, start:stop] = True
    return speech


def _mean_weights(lines: list[Study]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for line in lines:
        totals.update(line.evidence.weights)
    return {stream: total / len(lines) for stream, total in totals.items()}
