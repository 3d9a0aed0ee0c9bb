"""The ways of naming, checked before the slow work and applied after it."""

from dataclasses import dataclass, replace

from diafuse.audio.recording import Recording
from diafuse.files import AnyPath
from diafuse.models.embedder import Embedder, load_embedder
from diafuse.result import Result
from diafuse.runtime import QUIET, Runtime
from diafuse.speakers.by_file import with_file_names
from diafuse.speakers.listening import hear_speakers
from diafuse.speakers.matching import with_known_names
from diafuse.speakers.voices import Voices, check_model, naming_model, read_voices


@dataclass(frozen=True)
class Namer:
    """Names speakers by their files first, and then the rest by their voices."""

    by_file: bool
    voices: Voices | None = None
    embedder: Embedder | None = None
    runtime: Runtime = QUIET

    def needs_audio(self, result: Result) -> bool:
        return bool(result.turns and (self.by_file or (self.voices and not result.embeddings)))

    def __call__(self, result: Result, recording: Recording | None) -> Result:
        if self.by_file and recording:
            result = with_file_names(result, recording)
        if not (self.voices and self.embedder):
            return result
        if result.embeddings:  # listening for longer than the method did names no more speakers
            check_model(result, self.embedder, result.name)
        elif recording and result.turns:
            embeddings = hear_speakers(result, recording, self.embedder, self.runtime)
            result = replace(result, embeddings=embeddings, voice_model=self.embedder.fingerprint)
        return with_known_names(result, self.voices)


def prepare(
    voices: AnyPath | Voices | None,
    by_file: bool,
    voice_model: AnyPath | None,
    runtime: Runtime,
) -> Namer:
    """Load the model and the known voices, if there are any."""
    if voices is None:
        return Namer(by_file)
    embedder = load_embedder(naming_model(voice_model, runtime.progress))
    known = voices if isinstance(voices, Voices) else read_voices(voices, embedder, runtime)
    return Namer(by_file, known, embedder, runtime)
