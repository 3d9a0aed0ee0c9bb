"""Finding speech with no trained model, as the ICSI system does."""

import numpy as np

from diafuse.dsp.frames import runs
from diafuse.dsp.units import Bools, Floats
from diafuse.dsp.viterbi import decode
from diafuse.methods.published.framewise import FLOOR, standardise
from diafuse.methods.published.mixtures import Mixture, moments

DIGITAL_SILENCE = -11.5  # log RMS; about that of rounding to 16 bits
LEAST_CONTRAST = 0.5  # log RMS, or 4 dB, between loud and quiet frames; steady noise has less
THRESHOLD = 0.3  # of the way from the quiet frames' level to the loud ones'
SMOOTHING = 5  # frames
CEPSTRA = 12  # beside the level
GAUSSIANS = (1, 4)  # for silence and for speech
STRIDE = 3  # every third frame is enough to train on
ROUNDS = 3
SHORTEST = 30  # frames of speech or of silence
LONGEST_PAUSE = 45  # frames; a shorter silence belongs to the speech around it


def detect_speech(energy: Floats, cepstra: Floats) -> Bools:
    """Label frames by their level; then, in turn, train models of silence and speech, and decode.

    Log RMS (frames,) and MFCC (frames, count) -> (frames,).
    """
    speech = np.zeros(len(energy), bool)
    live = energy > DIGITAL_SILENCE
    if live.sum() >= SHORTEST:
        speech[live] = _classify(energy[live], cepstra[live, :CEPSTRA])
    for start, stop in runs(~speech).tolist():
        speech[start:stop] = start > 0 and stop < len(speech) and stop - start < LONGEST_PAUSE
    return speech


def _classify(energy: Floats, cepstra: Floats) -> Bools:
    level = np.convolve(np.pad(energy, SMOOTHING // 2, "edge"), np.ones(SMOOTHING) / SMOOTHING, "valid")
    quiet, loud, loudest = np.percentile(level, [3, 90, 99.5])
    if loud - quiet < LEAST_CONTRAST:  # nine tenths are noise, so look at the rest
        loud = loudest
    if loud - quiet < LEAST_CONTRAST:
        return np.zeros(len(energy), bool)
    speech = level > quiet + THRESHOLD * (loud - quiet)
    frames = moments(standardise(np.column_stack([energy, cepstra])))
    for _ in range(ROUNDS):
        if speech.all() or not speech.any():
            break
        classes = zip((frames[~speech], frames[speech]), GAUSSIANS, strict=True)
        models = [Mixture.train(own[::STRIDE], gaussians, FLOOR) for own, gaussians in classes]
        speech = decode(np.array([model.log_likelihood(frames) for model in models]), SHORTEST) == 1
    return speech
