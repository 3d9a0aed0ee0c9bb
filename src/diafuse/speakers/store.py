"""The library's one file: embeddings by name, and never audio. Version 1 must open in every later release."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from diafuse.dsp.units import Floats
from diafuse.errors import InputError
from diafuse.files import atomic_write, check_outputs, make_folder

FILE = "diafuse-voices.json"
FORMAT = "diafuse-voices"
VERSION = 1
DECIMALS = 4  # of each stored component; cosines move by about 0.0001
REPEAT = 0.97  # the cosine from which two of one person's samples are taken for the same speech
MOST_LEARNT = 10  # samples of one person from meetings; the oldest make way


class Sample(msgspec.Struct, frozen=True):
    """One embedding of one person."""

    name: str
    embedding: tuple[float, ...]  # signed, of about unit length
    learnt: bool = False  # from a meeting that was remembered, rather than added by the user

    @classmethod
    def of(cls, name: str, embedding: Floats, learnt: bool = False) -> Sample:
        text = name.encode(errors="replace").decode()  # a file's name may hold undecodable bytes
        return cls(text, tuple(embedding.astype(float).round(DECIMALS).tolist()), learnt)


class _Header(msgspec.Struct):
    format: str
    version: int


class Store(_Header):
    """The file's content."""

    # Tells a library from its successor.
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    voice_model: str | None = None  # the fingerprint of the model that made the embeddings
    issued: int = 0  # how many VOICE_ labels have been given out; none is used twice
    aliases: dict[str, str] = {}
    samples: list[Sample] = []

    def add(self, sample: Sample) -> None:
        """Keep a sample, once."""
        own = [each for each in self.samples if each.name == sample.name]
        repeats = [each for each in own if np.dot(each.embedding, sample.embedding) >= REPEAT]
        if not sample.learnt:
            dropped = repeats
        elif repeats:
            return
        else:
            dropped = [each for each in own if each.learnt][: 1 - MOST_LEARNT]
        self.samples = [*(each for each in self.samples if each not in dropped), sample]

    def rename(self, old: str, new: str, *, alias: bool) -> None:
        """Give one person's samples to another name. `alias`: the old one also stands outside this file."""
        self.samples = [Sample(new, s.embedding, s.learnt) if s.name == old else s for s in self.samples]
        aliases = {old: old} | self.aliases if alias else self.aliases
        renamed = {former: new if name == old else name for former, name in aliases.items()}
        self.aliases = {former: name for former, name in renamed.items() if former != name}

    def forget(self, name: str) -> None:
        self.samples = [each for each in self.samples if each.name != name]
        self.aliases = {former: now for former, now in self.aliases.items() if now != name}


def load(folder: Path) -> Store:
    """A folder's library, which is empty if there is no file yet."""
    path = folder / FILE
    try:
        content = path.read_bytes()
        header = msgspec.json.decode(content, type=_Header)
        if header.format != FORMAT or header.version < 1:
            raise InputError(f"{path}: not a library of voices")
        if header.version > VERSION:
            raise InputError(
                f"{path}: written in format version {header.version}, "
                f"and this diafuse reads up to {VERSION}; upgrade it"
            )
        store = msgspec.json.decode(content, type=Store)
    except FileNotFoundError, NotADirectoryError:
        return Store(FORMAT, VERSION)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path}: not a library of voices: {error}") from None
    if len({len(sample.embedding) for sample in store.samples}) > 1:
        raise InputError(f"{path}: holds embeddings of different lengths, so it is damaged")
    return store


@contextmanager
def editing(folder: Path) -> Iterator[Store]:
    """A folder's library, saved if all goes well. Other threads and processes wait their turn."""
    from filelock import FileLock

    path = make_folder(folder) / FILE
    check_outputs([path], force=True)
    with FileLock(folder / f".{FORMAT}.lock"):
        store = load(folder)
        yield store
        with atomic_write(path, record=False) as draft:
            if not path.exists():
                draft.chmod(0o600)  # an embedding identifies a person
            draft.write_bytes(msgspec.json.encode(store))
