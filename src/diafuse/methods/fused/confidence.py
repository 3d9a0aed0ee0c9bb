"""How sure the method is of who is talking, so that a person can check the doubtful turns first."""

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.methods.fused.activity import decide
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.first_pass import segments_in
from diafuse.methods.fused.segments import Segments
from diafuse.methods.fused.speakers import Speakers
from diafuse.methods.fused.voice_clustering import log_odds

TEMPERATURE = 3.0  # on the segments' log-odds, which are too sure of themselves
SMALL_SECONDS = 2.0  # of solo speech, with which a speaker is as likely to be somebody else's scraps as not
BETWEEN_SEGMENTS = 0.85  # what is left of the confidence in overlap and in speech too short for a segment


def segment_posteriors(group: Features, speakers: Speakers) -> Floats:
    """The probability that each segment is each speaker's: (segments, speakers)."""
    own = (speakers.labels[:, None] == np.arange(len(speakers))).astype(np.float32)
    squares = np.square(group.segments.seconds @ own)
    real = squares / (squares + SMALL_SECONDS**2)
    if not speakers.led_by_voice:  # then place decides frame by frame, and shows its doubts there
        return np.broadcast_to(real, own.shape)
    odds = log_odds(speakers.similarity, group.embeddings, own) / TEMPERATURE
    posteriors = np.exp(odds - odds.max(axis=1, keepdims=True))
    return real * (posteriors / posteriors.sum(axis=1, keepdims=True)).clip(0.5)


def confidence(
    chances: Floats, likely: Floats, segments: Segments, posteriors: Floats, span: range
) -> Floats:
    """The chance that a speaker who is marked is the right one: (speakers, frames).

    It is their lead in `likely` over the best who is not marked, times their posterior for the segment there.
    """
    rival = np.where(decide(chances), 0, likely).max(axis=0)
    fit = np.tile(BETWEEN_SEGMENTS * posteriors.max(axis=0)[:, None], len(span))
    for row, frames in segments_in(segments, span):
        fit[:, frames] = posteriors[row, :, None]
    return (likely / (likely + rival + 1e-9) * fit).astype(np.float16)
