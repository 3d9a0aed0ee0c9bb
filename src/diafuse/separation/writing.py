"""The tracks' files: their names, and writing them whole or not at all."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from diafuse.audio.wav import write_wavs
from diafuse.dsp.units import RATE, Floats
from diafuse.files import AnyPath

NAME_BYTES = 200  # most file systems allow 255
SILENCE_SAMPLES = 60 * RATE  # written at once
UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff<>:"/\\|?*]|^[-.]')  # on some system, or in a shell
DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", re.IGNORECASE)  # of Windows


def track_paths(speakers: Sequence[str], folder: Path, inputs: Iterable[AnyPath]) -> dict[str, Path]:
    """A file in the folder for each speaker, on any system.

    A name gets a number if it is another speaker's, ignoring case, or an input's, or a link's or folder's.
    """
    kept = [path for path in inputs if Path(path).exists()]
    paths: dict[str, Path] = {}

    def is_free(path: Path) -> bool:
        if _folded(path) in map(_folded, paths.values()) or path.is_symlink():
            return False
        return not path.exists() or (path.is_file() and not any(map(path.samefile, kept)))

    for speaker in speakers:
        stem = DEVICE.sub("_", UNSAFE.sub("_", speaker.strip()))
        stem = stem.encode()[:NAME_BYTES].decode(errors="ignore")
        names = chain([f"{stem}.wav"], (f"{stem} ({number}).wav" for number in count(2)))
        paths[speaker] = next(filter(is_free, map(folder.joinpath, names)))
    return paths


def write_tracks(paths: Sequence[Path], lead: int, blocks: Iterable[Floats]) -> None:
    """Write `lead` samples of silence, then blocks of (paths, samples), as 16-bit WAV files."""
    silences = (
        np.broadcast_to(np.float32(0), (len(paths), min(lead - done, SILENCE_SAMPLES)))
        for done in range(0, lead, SILENCE_SAMPLES)
    )
    write_wavs(paths, chain(silences, blocks))


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFD", path.name).casefold()
