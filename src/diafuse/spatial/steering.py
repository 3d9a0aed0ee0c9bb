"""Where to point a beamformer, four times a second (Anguera, Wooters and Hernando 2007; BeamformIt)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.recording import Recording
from diafuse.dsp.delays import NO_PEAK, SIDE_LOBE, correlate, gcc_phat, phases, tallest
from diafuse.dsp.excerpts import spread
from diafuse.dsp.units import RATE, Bools, Floats, Ints
from diafuse.dsp.viterbi import viterbi
from diafuse.runtime import QUIET, Runtime

SCROLL = 4000  # samples from one frame to the next: 250 ms
WINDOW = 2 * SCROLL
BLOCK = 4  # frames worked on at once, so that they stay in the processor's cache
CEILING = 0.9  # of full scale; the rest is room for peaks between samples
PEAK_BLOCK = 20 * RATE  # samples read at once in looking for the highest
CANDIDATES = 4  # correlation peaks kept for each channel and frame
NOISE_PERCENTILE = 10  # this share of frames is taken to hold no speech
CONTINUITY = 25  # the weight of a jump in delay against the heights of the peaks
LEAST_JUMP = 100  # samples that D is at least; else a quiet room's delays cannot leave one talker's ripples
EXCERPTS = 200  # seconds of audio on which the reference channel is chosen
PAIRS = 28  # compared in each of those seconds: all the pairs of 8 channels
POLARITY_EXCERPTS = 50  # seconds on which each channel's sign is settled


@dataclass(frozen=True)
class Steering:
    """Each channel's delay in each frame. Frame i covers WINDOW samples from sample i * SCROLL."""

    reference: int  # the channel that the delays are measured against
    gains: Floats  # (channels,); low enough that the sum cannot clip, and negative to mend polarity
    delays: Floats  # (frames, channels), in samples; positive where the channel hears the sound later
    heights: Floats  # (frames, channels), of the chosen GCC-PHAT peaks
    noisy: Bools  # (frames,); too little correlation to learn anything from


def steer(recording: Recording, runtime: Runtime = QUIET) -> Steering:
    """Choose a reference channel, and follow every channel's delay against it."""
    frames = -(-recording.samples // SCROLL)
    gains = np.full(recording.channel_count, _headroom(recording), np.float32)
    if len(gains) < 2 or not frames:
        ones = np.ones((frames, len(gains)), np.float32)
        return Steering(0, gains, 0 * ones, ones, np.zeros(frames, bool))
    reference = choose_reference(recording)
    gains *= _signs(recording, reference)

    def candidates(first: int) -> tuple[Floats, Floats]:
        audio = recording.read(first * SCROLL, (min(first + BLOCK, frames) + 1) * SCROLL) * gains[:, None]
        windows = sliding_window_view(audio, WINDOW, axis=1)[:, ::SCROLL].swapaxes(0, 1)
        return gcc_phat(windows, reference, count=CANDIDATES)

    blocks = runtime.map(candidates, range(0, frames, BLOCK), "delays")
    delays, heights = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    others = np.arange(recording.channel_count) != reference
    delays, heights, noisy = hold_through_noise(delays[:, others], heights[:, others])
    delays, heights = select(delays, heights)
    return Steering(
        reference, gains, np.insert(delays, reference, 0, 1), np.insert(heights, reference, 1, 1), noisy
    )


def choose_reference(recording: Recording) -> int:
    """The channel that correlates best with the others, by the two tallest peaks at whole-sample lags.

    With many channels the pairs take turns, so that the cost does not grow with the square of their number.
    """
    pairs = np.transpose(np.triu_indices(recording.channel_count, 1))
    stride = -(-len(pairs) // PAIRS)
    totals, counts = np.zeros((2, recording.channel_count))
    for excerpt, start in enumerate(_excerpts(recording, EXCERPTS)):
        spectra = phases(recording.read(start, start + RATE))
        chosen = pairs[excerpt % stride :: stride]
        correlation = np.abs(correlate(spectra[chosen[:, 0]] * spectra.conj()[chosen[:, 1]], oversampling=1))
        heights = np.take_along_axis(correlation, tallest(correlation, 2, 2 * SIDE_LOBE), 1)
        np.add.at(totals, chosen, heights.mean(axis=1, keepdims=True))
        np.add.at(counts, chosen, 1)
    return int(np.argmax(totals / counts.clip(1)))


def hold_through_noise(delays: Floats, heights: Floats) -> tuple[Floats, Floats, Bools]:
    """Where a channel's best peak is under the noise threshold, give it its previous candidates.

    Takes and returns (frames, channels, candidates), and also says which frames are noise as a whole.
    """
    quality = heights[:, :, 0].mean(axis=1)
    threshold = max(float(np.percentile(quality, NOISE_PERCENTILE)), 2 * NO_PEAK)
    trusted = np.where(heights[:, :, 0] >= threshold, np.arange(len(heights))[:, None], 0)
    latest = np.maximum.accumulate(trusted)[:, :, None]
    return np.take_along_axis(delays, latest, 0), np.take_along_axis(heights, latest, 0), quality < threshold


def select(delays: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Choose among the candidates in two Viterbi passes, and return the delays and heights.

    The first finds each channel's best two paths. The second chooses between them for all channels together,
    measuring every jump against the largest in any channel. Its score is a sum over channels, so decoding
    them side by side finds the best of all 2 ** channels combinations.

    (frames, channels, candidates) -> (frames, channels).
    """
    emissions = np.log10(heights)  # dividing by a frame's sum of peaks, as BeamformIt does, changes no path
    moves = transitions(delays, shared=False)
    best = viterbi(emissions, moves)[:, :, None]
    np.put_along_axis(emissions, best, -np.inf, 2)
    both = np.concatenate([best, viterbi(emissions, moves)[:, :, None]], axis=2)
    delays, heights = np.take_along_axis(delays, both, 2), np.take_along_axis(heights, both, 2)
    chosen = viterbi(np.log10(heights), transitions(delays, shared=True))[:, :, None]
    return np.take_along_axis(delays, chosen, 2)[:, :, 0], np.take_along_axis(heights, chosen, 2)[:, :, 0]


def transitions(delays: Floats, *, shared: bool) -> Floats:
    """CONTINUITY * log10((D + 1 - jump) / (D + 2)) between the candidates of each frame and the next.

    D is the largest jump between the two frames, in that channel or, if `shared`, in any.
    (frames, channels, candidates) -> (frames - 1, channels, candidates, candidates).
    """
    delays = delays.astype(np.float32)
    jumps = np.abs(delays[:-1, :, :, None] - delays[1:, :, None, :])
    largest = jumps.max(axis=(1, 2, 3) if shared else (2, 3), keepdims=True).clip(LEAST_JUMP)
    return CONTINUITY * np.log10((largest + 1 - jumps) / (largest + 2))


def _headroom(recording: Recording) -> float:
    """The gain, 1 at most, that keeps every sample under CEILING."""
    blocks = (recording.read(start, start + PEAK_BLOCK) for start in range(0, recording.samples, PEAK_BLOCK))
    return CEILING / max([CEILING, *(float(max(block.max(), -block.min())) for block in blocks)])


def _signs(recording: Recording, reference: int) -> Floats:
    """-1 for each channel whose correlation with the reference has deeper troughs than peaks."""
    balance = np.zeros(recording.channel_count, np.float32)
    for start in _excerpts(recording, POLARITY_EXCERPTS):
        spectra = phases(recording.read(start, start + RATE))
        correlation = correlate(spectra * spectra[reference].conj())
        balance += correlation.max(axis=1) + correlation.min(axis=1)
    return np.copysign(np.float32(1), balance)


def _excerpts(recording: Recording, most: int) -> Ints:
    """The first samples of up to `most` excerpts of one second, evenly spread."""
    return spread(recording.samples, min(most, recording.samples // RATE + 1), RATE)
