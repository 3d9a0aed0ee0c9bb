"""A folder of speech as voices that talk on demand, with no silence at the edges of what they say."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from diafuse.dsp.features import HOP
from diafuse.dsp.frames import runs
from diafuse.dsp.units import Bools, Floats, to_samples
from diafuse.errors import InputError
from diafuse.simulate.sound_files import duration, find_audio, read_audio

LONGEST_PAUSE = 0.3  # seconds; a longer one is not speech
CUT_REACH = 8  # frames searched for a dip in level, so that a phrase seldom ends inside a vowel
FADE = 80  # samples at each end of a phrase, against clicks
LEVEL = 0.05  # RMS of speech one metre from the mouth
CHUNK = 15  # seconds, or up to twice as many, are decoded and levelled at once
LEAST_RANGE = 15  # dB between loud and quiet frames; steadier sound is not speech
LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d+")  # speaker-chapter-utterance


def find_voices(folder: Path) -> dict[str, list[Path]]:
    """Each speaker's files, from LibriSpeech's layout or from a file or sub-folder for each speaker."""
    voices = defaultdict(list)
    for path in find_audio(folder):
        if match := LIBRISPEECH_NAME.fullmatch(path.stem):
            voices[match[1]].append(path)
        else:
            voices[path.stem if path.parent == folder else path.relative_to(folder).parts[0]].append(path)
    return dict(voices)


class Voice:
    """One speaker's recordings, read from a random point on, and round again when they run out."""

    def __init__(self, paths: Sequence[Path], rng: np.random.Generator) -> None:
        self._chunks = _endless_speech(paths, rng.random())
        self._frames: Floats = np.empty((0, HOP), np.float32)
        self._speech: Bools = np.empty(0, bool)

    def say(self, seconds: float) -> Floats:
        """The next phrase: at most `seconds` long, and beginning and ending on speech."""
        wanted = max(to_samples(seconds) // HOP, CUT_REACH + 2)
        while self._speech.sum() < wanted:
            frames, speech = next(self._chunks)
            self._frames = np.concatenate([self._frames, frames])
            self._speech = np.concatenate([self._speech, speech])
        first = int(self._speech.argmax())
        frames, speech = self._frames[first:], self._speech[first:]
        cut = wanted - CUT_REACH + int(frames[wanted - CUT_REACH : wanted].var(axis=1).argmin())
        self._frames, self._speech = frames[cut:], speech[cut:]
        phrase = frames[: np.flatnonzero(speech[:cut])[-1] + 1].flatten()
        ramp = np.linspace(0, 1, FADE)
        phrase[:FADE] *= ramp
        phrase[-FADE:] *= ramp[::-1]
        return phrase


def speech_frames(frames: Floats) -> Bools:
    """Which frames of clean speech are not silence: (frames, HOP) -> (frames,).

    The threshold lies 6 to 10 dB over the floor, and at most 40 dB under the loud frames.
    """
    decibels = 10 * np.log10(frames.var(axis=1) + 1e-12)
    floor, loud = np.percentile(decibels, [5, 95])
    threshold = max(np.clip(loud - 25, floor + 6, floor + 10), loud - 40, -80)
    speech = (decibels > threshold) & (loud - floor > LEAST_RANGE)
    for start, stop in runs(speech):
        speech[start:stop] = stop - start > 2  # clicks are not speech
    return speech


def _endless_speech(paths: Sequence[Path], start: float) -> Iterator[tuple[Floats, Bools]]:
    """Frames at an even level with long pauses cut short, and which of them are speech."""
    index, share = divmod(start * len(paths), 1)
    paths = [*paths[int(index) :], *paths[: int(index)]]
    longest = to_samples(LONGEST_PAUSE) // HOP // 2  # two may meet where chunks join
    while True:
        silent = share == 0
        for path in paths:
            for signal in _decode(path, share):
                frames = signal[: len(signal) // HOP * HOP].reshape(-1, HOP)
                if len(frames) and (speech := speech_frames(frames)).any():
                    keep = np.ones_like(speech)
                    for first, stop in runs(~speech):
                        keep[first + longest // 2 + 1 : max(stop - longest // 2, 0)] = False
                    silent = False
                    yield frames[keep] * (LEVEL / frames[speech].std()), speech[keep]
            share = 0
        if silent:
            raise InputError(f"{paths[0]}: holds no speech")


def _decode(path: Path, share: float) -> Iterator[Floats]:
    """A file's channels mixed, in even chunks, from `share` of the way through."""
    if (seconds := duration(path)) is None:
        yield read_audio(path).mean(axis=0)
        return
    first = share * max(seconds - CHUNK, 0)
    for start, end in pairwise(np.linspace(first, seconds, max(int(seconds - first) // CHUNK, 1) + 1)):
        yield read_audio(path, start, end).mean(axis=0)
