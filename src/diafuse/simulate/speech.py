"""A folder of speech as voices that talk on demand, with no silence at the edges of what they say."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from diafuse.errors import InputError
from diafuse.frames import runs
from diafuse.units import RATE, Bools, Floats, to_samples

FRAME = 160  # samples: 10 ms
LONGEST_PAUSE = 0.3  # seconds; a longer one is not speech
CUT_REACH = 8  # frames searched for a dip in level, so that a phrase seldom ends inside a vowel
FADE = 80  # samples at each end of a phrase, against clicks
LEVEL = 0.05  # RMS of speech one metre from the mouth
CHUNK = 15  # seconds decoded at once
SUFFIXES = {".flac", ".wav", ".opus", ".ogg", ".mp3"}
LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d+")  # speaker-chapter-utterance


def find_voices(folder: Path) -> dict[str, list[Path]]:
    """Each speaker's files, from LibriSpeech's layout or from a file or sub-folder for each speaker."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder of speech")
    voices = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
            if match := LIBRISPEECH_NAME.fullmatch(path.stem):
                voices[match[1]].append(path)
            else:
                voices[path.stem if path.parent == folder else path.relative_to(folder).parts[0]].append(path)
    return dict(voices)


class Voice:
    """One speaker's recordings, read from a random point on, and round again when they run out."""

    def __init__(self, paths: Sequence[Path], rng: np.random.Generator) -> None:
        self._chunks = _endless_speech(paths, rng.random())
        self._frames: Floats = np.empty((0, FRAME), np.float32)
        self._speech: Bools = np.empty(0, bool)

    def say(self, seconds: float) -> Floats:
        """The next phrase: at most `seconds` long, and beginning and ending on speech."""
        wanted = max(to_samples(seconds) // FRAME, CUT_REACH + 2)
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
    """Which frames of clean speech are not silence: (frames, FRAME) -> (frames,).

    The threshold lies 10 dB over the floor, but between 25 and 40 dB under the loud frames.
    """
    decibels = 10 * np.log10(frames.var(axis=1) + 1e-12)
    floor, loud = np.percentile(decibels, [5, 95])
    speech = decibels > max(np.clip(floor + 10, loud - 40, loud - 25), -80)
    for start, stop in runs(speech):
        speech[start:stop] = stop - start > 2  # clicks are not speech
    return speech


def _endless_speech(paths: Sequence[Path], start: float) -> Iterator[tuple[Floats, Bools]]:
    """Frames at an even level with long pauses cut short, and which of them are speech."""
    index, share = divmod(start * len(paths), 1)
    paths = [*paths[int(index) :], *paths[: int(index)]]
    longest = to_samples(LONGEST_PAUSE) // FRAME // 2  # two may meet where chunks join
    while True:
        silent = share == 0
        for path in paths:
            for signal in _decode(path, share):
                frames = signal[: len(signal) // FRAME * FRAME].reshape(-1, FRAME)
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
    """A file's first channel at 16 kHz in chunks, from `share` of the way through."""
    try:
        with soundfile.SoundFile(path) as file:
            file.seek(int(share * file.frames))
            for block in file.blocks(CHUNK * file.samplerate, dtype="float32", always_2d=True):
                yield soxr.resample(block[:, 0], file.samplerate, RATE)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: {error.error_string}") from error
