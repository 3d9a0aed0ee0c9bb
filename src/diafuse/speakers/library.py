"""A folder of voices, as its owner manages it."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from diafuse import formats
from diafuse.audio.inputs import Inputs
from diafuse.errors import InputError
from diafuse.files import AnyPath, check_outputs
from diafuse.models.embedder import Embedder, load_embedder
from diafuse.result import Result
from diafuse.runtime import no_progress
from diafuse.speakers import store
from diafuse.speakers.embedding import embed_sample
from diafuse.speakers.folder import Contents, is_json, read_contents
from diafuse.speakers.labels import REMEMBERED, UNNAMED
from diafuse.speakers.scoring import scale_of
from diafuse.speakers.store import Sample, Store
from diafuse.speakers.voices import check_library, identify, named_samples, naming_model


@dataclass(frozen=True)
class Person:
    """Someone whose voice a library knows."""

    name: str  # or a label such as VOICE_001
    samples: int  # embeddings in the library's own file
    files: tuple[Path, ...]  # the user's samples and results in the folder that hold their voice


class VoiceLibrary:
    """The voices in a folder. Pass it, or the folder, as `voices=`. Each change is saved at once.

    Args:
        folder: Made by the first `add`, if it is not there.
        voice_model: As for `diarize`. Only `add` needs one.
    """

    def __init__(self, folder: AnyPath, *, voice_model: AnyPath | None = None) -> None:
        self.folder, self._voice_model = Path(folder), voice_model

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __repr__(self) -> str:
        return f"VoiceLibrary({os.fspath(self)!r})"

    def list(self) -> tuple[Person, ...]:
        """Everyone who is known, in order of name."""
        return tuple(_people(store.load(self.folder), read_contents(self.folder)).values())

    def add(
        self,
        sample: Inputs | Result,
        name: str | None = None,
        *,
        speaker: str | None = None,
        sample_rate: int | None = None,
    ) -> tuple[str, ...]:
        """Store a voice's embedding, and return the names that gained one. No audio is kept.

        Args:
            sample: About 10 s of one person, as a file or an array; or a result, or its JSON file.
            name: By default, a file's stem. A result gives each of its speakers who has a name.
            speaker: The one speaker to take from a result, such as "SPEAKER_02".
            sample_rate: An array's, in Hz.
        """
        embedder = load_embedder(naming_model(self._voice_model, no_progress))
        path = Path(sample) if isinstance(sample, str | os.PathLike) else None
        if path and is_json(path):
            sample = formats.load(path)
        if isinstance(sample, Result):
            samples = _from_result(sample, name, speaker, embedder, path or sample.name)
        elif speaker is not None:
            raise InputError(f"{path or 'the sample'}: is audio, and --speaker chooses from a result")
        else:
            name = _checked(path.stem if path and name is None else name)
            samples = [Sample.of(name, embed_sample(sample, embedder, str(path or name), sample_rate))]
        with store.editing(self.folder) as library:
            check_library(library, embedder, self.folder)
            for each in samples:
                if library.samples and len(each.embedding) != len(library.samples[0].embedding):
                    raise InputError(
                        f"{path or each.name}: its embeddings and the library's differ in length"
                    )
                library.add(each)
            identify(library, (), scale_of(embedder))
        return tuple(each.name for each in samples)

    def rename(self, old: str, new: str) -> None:
        """Give a person, or a label such as VOICE_001, a name that nobody else has."""
        self._move(old, _checked(new), merging=False)

    def merge(self, name: str, into: str) -> None:
        """Make two entries one person, who is called `into`."""
        self._move(name, into, merging=True)

    def forget(self, name: str, *, files: bool = False) -> None:
        """Remove all that the folder holds of a person's voice.

        If that includes files of the user's own, nothing is changed unless `files` is True. Then their
        samples are deleted, and their embedding is taken out of results.
        """
        contents = self._contents(name)
        with store.editing(self.folder) as library:
            own = _people(library, contents)[name].files
            if own and not files:
                raise InputError(
                    f"{', '.join(map(str, own))}: your own files hold the voice of {name} too; "
                    "move them away, or give --files (in Python, files=True) to delete the samples "
                    "and clear it from the results"
                )
            check_outputs(own, force=True)
            for file in own:
                if result := contents.results.get(file):
                    kept = {s: v for s, v in result.embeddings.items() if library.aliases.get(s, s) != name}
                    replace(result, embeddings=kept).save(file, format="json", force=True)
                else:
                    file.unlink()
            library.forget(name)

    def _move(self, old: str, new: str, *, merging: bool) -> None:
        contents = self._contents(old, *[new] * merging)
        with store.editing(self.folder) as library:
            people = _people(library, contents)
            if not merging and new != old and new in people:
                raise InputError(
                    f"{self.folder}: already knows {new!r}; merge the two if they are one person"
                )
            library.rename(old, new, alias=bool(people[old].files or REMEMBERED.fullmatch(old)))

    def _contents(self, *names: str) -> Contents:
        """The user's own files, once it is clear that these people are known."""
        contents = read_contents(self.folder)
        if unknown := set(names) - _people(store.load(self.folder), contents).keys():
            raise InputError(f"{self.folder}: knows no voice called {min(unknown)!r}")
        return contents


def _people(library: Store, contents: Contents) -> dict[str, Person]:
    counts = Counter(sample.name for sample in library.samples)
    held = [*contents.samples.items()]
    held += [(file, speaker) for file, result in contents.results.items() for speaker in result.embeddings]
    files: dict[str, dict[Path, None]] = {name: {} for name in counts}
    for file, written in held:
        if (name := library.aliases.get(written, written)) in counts or not UNNAMED.fullmatch(name):
            files.setdefault(name, {})[file] = None
    return {name: Person(name, counts[name], tuple(files[name])) for name in sorted(files)}


def _from_result(
    result: Result, name: str | None, speaker: str | None, embedder: Embedder, label: AnyPath
) -> list[Sample]:
    if speaker is not None:
        if speaker not in result.embeddings:
            raise InputError(f"{label}: holds no voice embedding of {speaker!r}")
        alone = replace(result, embeddings={speaker: result.embeddings[speaker]})
        result = alone.rename({speaker: _checked(speaker if name is None else name)})
    elif name is not None:
        raise InputError(f"{label}: is a result, so say which speaker is {name} with --speaker")
    if not (samples := named_samples(result, embedder, label)):
        raise InputError(f"{label}: holds no named voice; choose one with --speaker and --name")
    return samples


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or UNNAMED.fullmatch(name.strip()):
        raise InputError(f"a voice needs a name such as 'Ann Lee', not {name!r}")
    return name.strip()
