"""The ways of naming, checked before the slow work and applied after it."""

from dataclasses import dataclass, replace

from diafuse.audio.recording import Recording
from diafuse.files import AnyPath
from diafuse.models.embedder import Embedder, load_embedder
from diafuse.naming.by_file import with_file_names
from diafuse.naming.listening import hear_speakers
from diafuse.naming.matching import with_known_names
from diafuse.naming.voices import Voices, check_model, naming_model, read_voices
from diafuse.options import Progress
from diafuse.result import Result


@dataclass(frozen=True)
class Namer:
    """Names speakers by their files first, and then the rest by their voices."""

    by_file: bool
    voices: Voices | None = None
    embedder: Embedder | None = None
    threads: int | None = None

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
            embeddings = hear_speakers(result, recording, self.embedder, self.threads)
            result = replace(result, embeddings=embeddings, voice_model=self.embedder.fingerprint)
        return with_known_names(result, self.voices)


def prepare(
    voices: AnyPath | Voices | None,
    by_file: bool,
    voice_model: AnyPath | None,
    threads: int | None,
    progress: Progress,
) -> Namer:
    """Load the model and the known voices, if there are any."""
    if voices is None:
        return Namer(by_file)
    embedder = load_embedder(naming_model(voice_model, progress))
    known = voices if isinstance(voices, Voices) else read_voices(voices, embedder, threads, progress)
    return Namer(by_file, known, embedder, threads)
