"""The known voices: a library's, with the samples and results that lie beside it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from diafuse.audio.reopening import is_source
from diafuse.dsp.units import Floats
from diafuse.errors import InputError, ModelError
from diafuse.files import AnyPath
from diafuse.models.embedder import Embedder
from diafuse.models.loading import voice_model_path
from diafuse.result import Result
from diafuse.runtime import Progress, Runtime
from diafuse.speakers import store
from diafuse.speakers.embedding import embed_sample
from diafuse.speakers.folder import read_contents, voice_files
from diafuse.speakers.labels import REMEMBERED, UNNAMED
from diafuse.speakers.scoring import Scale, scale_of
from diafuse.speakers.store import Sample, Store

ONE_PERSON = 0.62  # the likeness from which two entries, or two speakers, are taken for one person


@dataclass(frozen=True, repr=False, eq=False)
class Voices:
    """People's embeddings by name, ready for any number of meetings.

    Each is the plain mean of a person's samples, so that its product with a speaker's is their mean cosine,
    and a stranger's score does not grow as the library learns.
    """

    embeddings: Mapping[str, Floats]
    scale: Scale = field(default_factory=Scale)
    aliases: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()  # that were read, and must not be written over
    folder: Path = Path()
    loose: tuple[Sample, ...] = ()  # from the user's own files, under the names that those bear
    digest: str = ""  # of all that decides names, less what is learnt while remembering

    def __repr__(self) -> str:
        return f"Voices({self.digest})"


def naming_model(choice: AnyPath | None, progress: Progress) -> Path:
    """The voice model's file, which names cannot do without."""
    if (path := voice_model_path(choice, progress)[0]) is None:
        raise ModelError("--voices needs the voice model; run `diafuse models`, or give --voice-model FILE")
    return path


def read_voices(path: AnyPath, embedder: Embedder, runtime: Runtime, *, remember: bool = False) -> Voices:
    """Read a folder of voices, or one of its files. To `remember`, its library is made if need be."""
    path, scale = Path(path), scale_of(embedder)
    folder = path.parent if path.name == store.FILE else path
    if remember:
        if not scale.known:
            raise ModelError(
                f"{embedder.path}: --remember needs same_cosine and different_cosine in its metadata"
            )
        with store.editing(folder):
            pass
    elif not path.exists():
        raise InputError(f"{path}: No such file or directory")
    library, contents = store.load(folder), read_contents(path)
    check_library(library, embedder, folder)

    loose, notes = [], list(contents.notes)
    for file, result in contents.results.items():
        loose += named_samples(result, embedder, file)
        if not result.embeddings and not all(map(UNNAMED.fullmatch, result.speakers)):
            notes.append(f"{file}: holds no voice embeddings; no names were taken from it")
    vectors = runtime.map(lambda file: embed_sample(file, embedder, str(file)), contents.samples, "voices")
    loose += [Sample.of(*pair) for pair in zip(contents.samples.values(), vectors, strict=True)]
    if len({len(sample.embedding) for sample in (*loose, *library.samples)}) > 1:
        raise InputError(f"{path}: holds embeddings of different lengths, so a file there is damaged")
    if not (loose or library.samples or remember):
        lack = f"{path}: holds no named voice; give samples such as 'Ann Lee.wav', or a result with names"
        if not folder.is_dir():
            raise InputError(lack)
        notes.append(lack)
    if not scale.known:
        notes.append(f"{embedder.path}: does not state the scale of its cosines, so names are only suggested")

    fixed = [each for each in library.samples if not (remember and each.learnt)]
    facts = msgspec.json.encode([library.id if remember else None, library.aliases, fixed, loose])
    files, digest = tuple(voice_files(path)), hashlib.sha256(facts).hexdigest()
    return updated(Voices({}, scale, {}, tuple(notes), files, folder, tuple(loose), digest), library)


def without_meeting(voices: Voices, result: Result) -> Voices:
    """The voices less a result's one recording, which was taken for a sample if it lies among them."""
    if len(result.sources) != 1 or len(result.speakers) < 2:
        return voices
    files = {file.stem.strip(): file for file in voices.files if is_source(result, file)}
    loose = tuple(sample for sample in voices.loose if sample.name not in files)
    if len(loose) == len(voices.loose):
        return voices
    notes = (
        f"{file}: is this meeting, so it was not taken for one person's voice" for file in files.values()
    )
    return updated(replace(voices, loose=loose, notes=(*voices.notes, *notes)), store.load(voices.folder))


def updated(voices: Voices, library: Store) -> Voices:
    """The voices with their library as it is now."""
    identify(library, voices.loose, voices.scale)
    return replace(voices, embeddings=means(library, voices.loose), aliases=library.aliases)


def named_samples(result: Result, embedder: Embedder, label: AnyPath) -> list[Sample]:
    """The embedding of each speaker who has a name."""
    names = [name for name in result.speakers if name in result.embeddings and not UNNAMED.fullmatch(name)]
    if names:
        check_model(result.voice_model, embedder, label)
    scale = scale_of(embedder)
    return [Sample.of(name, scale.restored(result.embeddings[name])) for name in names]


def means(library: Store, loose: Iterable[Sample]) -> dict[str, Floats]:
    """Each person's mean embedding, under today's name."""
    own: dict[str, list[tuple[float, ...]]] = {}
    for sample in library.samples:
        own.setdefault(sample.name, []).append(sample.embedding)
    for sample in loose:
        own.setdefault(library.aliases.get(sample.name, sample.name), []).append(sample.embedding)
    return {name: np.array(vectors).mean(axis=0) for name, vectors in own.items()}


def identify(library: Store, loose: Sequence[Sample], scale: Scale) -> None:
    """Give each remembered label the name whose voice it plainly is, as when a sample of them came later."""
    if not (scale.known and library.issued):
        return
    voices = means(library, loose)
    labels = [name for name in voices if REMEMBERED.fullmatch(name)]
    if labels and (names := [name for name in voices if not REMEMBERED.fullmatch(name)]):
        likeness = scale.likeness(
            np.stack([voices[n] for n in labels]) @ np.stack([voices[n] for n in names]).T
        )
        for label, row in zip(labels, likeness, strict=True):
            if np.count_nonzero(row >= ONE_PERSON) == 1:
                library.rename(label, names[row.argmax()], alias=True)


def check_library(library: Store, embedder: Embedder, folder: Path) -> None:
    """Refuse a library of another model's embeddings. An empty one becomes this model's."""
    if library.samples:
        check_model(library.voice_model, embedder, folder / store.FILE)
    else:
        library.voice_model = embedder.fingerprint


def check_model(fingerprint: str | None, embedder: Embedder, label: AnyPath) -> None:
    """Refuse embeddings that cannot be compared with this model's."""
    if not embedder.made(fingerprint):
        raise InputError(
            f"{label}: its voices were embedded by another model ({fingerprint}, not "
            f"{embedder.fingerprint}); give that one with --voice-model, or make it again"
        )
