"""The ways of naming, checked before the slow work and applied after it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from diafuse.audio.recording import Recording
from diafuse.audio.reopening import own_files
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.models.embedder import Embedder, load_embedder
from diafuse.result import Result
from diafuse.runtime import QUIET, Runtime
from diafuse.speakers import remembering
from diafuse.speakers.by_file import with_file_names
from diafuse.speakers.embedding import embed_speakers
from diafuse.speakers.matching import match, with_known_names
from diafuse.speakers.voices import Voices, check_model, naming_model, read_voices, without_meeting


@dataclass(frozen=True)
class Namer:
    """Names speakers by their files first, and then the rest by their voices."""

    by_file: bool
    voices: Voices | None = None
    embedder: Embedder | None = None
    remember: bool = False
    runtime: Runtime = QUIET

    def needs_audio(self, result: Result) -> bool:
        """Whether to open a saved result's recording. For a closer look, only if it is still to be found."""
        if self.by_file or (self.voices and not result.embeddings):
            return bool(result.turns)
        if self._to_embed(result):
            with suppress(InputError):
                return bool(own_files(result))
        return False

    def __call__(self, result: Result, recording: Recording | None) -> Result:
        if self.by_file and recording:
            result = with_file_names(result, recording)
        if not (self.voices and self.embedder):
            return result
        if (speakers := self._to_embed(result)) and recording:
            fresh = embed_speakers(result, speakers, recording, self.embedder, self.runtime)
            result = replace(
                result, embeddings={**result.embeddings, **fresh}, voice_model=self.embedder.fingerprint
            )
        voices = without_meeting(self.voices, result)
        if self.remember:
            return remembering.remember(result, voices, self.embedder)
        return with_known_names(result, voices)

    def _to_embed(self, result: Result) -> list[str]:
        """Whose voices are worth more speech than the method embedded: those to be stored, or in doubt."""
        if not (self.voices and self.embedder):
            return []
        if result.embeddings:
            check_model(result.voice_model, self.embedder, result.name)
        if self.remember or not result.embeddings:
            return list(result.speakers)
        return match(result, self.voices).doubtful


def prepare(
    voices: AnyPath | Voices | None,
    by_file: bool,
    voice_model: AnyPath | None,
    runtime: Runtime,
    *,
    remember: bool = False,
    embedder: Embedder | None = None,
) -> Namer:
    """Read the known voices, if there are any, with the run's `embedder` or else with `voice_model`."""
    if voices is None:
        if remember:
            raise InputError("--remember needs --voices FOLDER, in which to store the voices")
        return Namer(by_file)
    embedder = embedder or load_embedder(naming_model(voice_model, runtime.progress))
    if not isinstance(voices, Voices):
        voices = read_voices(voices, embedder, runtime, remember=remember)
    return Namer(by_file, voices, embedder, remember, runtime)
