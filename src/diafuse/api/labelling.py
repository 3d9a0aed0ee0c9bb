"""What is added to turns from the recording: the speakers' names, and their words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result import Result
from diafuse.runtime import Progress, Runtime, no_progress, one_blas_thread

if TYPE_CHECKING:
    from diafuse.audio.inputs import Inputs
    from diafuse.audio.recording import Recording
    from diafuse.models.embedder import Embedder
    from diafuse.recognition import Recogniser
    from diafuse.recognition.transcriber import Transcriber
    from diafuse.speakers.namer import Namer
    from diafuse.speakers.voices import Voices

# An alias is evaluated only when used, so signatures can be inspected though the imports above wait.
type Audio = Inputs
type AsrModel = AnyPath | Recogniser
type KnownVoices = AnyPath | Voices


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """What to add. `diarize` describes the fields."""

    voices: KnownVoices | None = None
    name_by_file: bool = False
    remember: bool = False
    transcribe: bool = False
    language: str | None = None
    asr_model: AsrModel | None = None
    hints: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.transcribe and (self.language or self.asr_model or self.hints):
            raise InputError("--language, --asr-model and --hint need --transcribe (transcribe=True)")

    @property
    def names(self) -> bool:
        return self.voices is not None or self.name_by_file or self.remember


@dataclass(frozen=True)
class Labeller:
    """The steps that a `Labelling` asks for, with their models loaded."""

    namer: Namer | None
    transcriber: Transcriber | None

    def needs_audio(self, result: Result) -> bool:
        return bool(self.transcriber or (self.namer and self.namer.needs_audio(result)))

    def __call__(self, result: Result, recording: Recording | None) -> Result:
        result = self.namer(result, recording) if self.namer else result
        return self.transcriber(result, recording) if self.transcriber and recording else result


def load_labeller(
    asked: Labelling, voice_model: AnyPath | None, runtime: Runtime, embedder: Embedder | None = None
) -> Labeller:
    """Load models and known voices, so that a fault in them shows before the slow work."""
    namer = transcriber = None
    if asked.transcribe:
        from diafuse.recognition.transcriber import prepare as prepare_transcriber

        transcriber = prepare_transcriber(asked.asr_model, asked.language, asked.hints, runtime)
    if asked.names:
        from diafuse.speakers.namer import prepare

        namer = prepare(
            asked.voices, asked.name_by_file, voice_model, runtime, remember=asked.remember, embedder=embedder
        )
    return Labeller(namer, transcriber)


@contextmanager
def labelled(
    result: Result,
    asked: Labelling,
    runtime: Runtime,
    *,
    voice_model: AnyPath | None = None,
    audio: Audio | None = None,
    sample_rate: int | None = None,
    needs_audio: bool = False,
) -> Iterator[tuple[Result, Recording | None]]:
    """A finished result with names or words, and its recording if that or the caller needs it."""
    if not (asked.names or asked.transcribe or needs_audio):  # spares `convert` the loading of NumPy
        yield result, None
        return
    from diafuse.audio.reopening import reopen

    with one_blas_thread():
        label = load_labeller(asked, voice_model, runtime)
        needed = needs_audio or label.needs_audio(result)
        with reopen(result, audio, sample_rate, runtime) if needed else nullcontext() as recording:
            yield label(result, recording), recording


def name_speakers(
    result: Result,
    voices: AnyPath | None = None,
    *,
    name_by_file: bool = False,
    remember: bool = False,
    voice_model: AnyPath | None = None,
    audio: Audio | None = None,
    sample_rate: int | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
) -> Result:
    """Name a finished result's anonymous speakers, as `diarize` would have. Names already given stay.

    The recording is needed only for `name_by_file`, or if the result holds no embeddings. `audio` gives it
    where the result's own files are not to be found.
    """
    asked = Labelling(voices=voices, name_by_file=name_by_file, remember=remember)
    runtime = Runtime(threads, progress, cancel)
    with labelled(result, asked, runtime, voice_model=voice_model, audio=audio, sample_rate=sample_rate) as (
        named,
        _,
    ):
        return named


def transcribe(
    result: Result,
    *,
    language: str | None = None,
    asr_model: AsrModel | None = None,
    hints: Sequence[str] = (),
    audio: Audio | None = None,
    sample_rate: int | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
    cancel: Event | None = None,
) -> Result:
    """A finished or corrected result with its words, as `diarize` would have recognised them.

    They replace any that it had. `audio` gives the recording if the result's own files cannot be found.
    """
    asked = Labelling(transcribe=True, language=language, asr_model=asr_model, hints=hints)
    runtime = Runtime(threads, progress, cancel)
    with labelled(result, asked, runtime, audio=audio, sample_rate=sample_rate) as (transcribed, _):
        return transcribed
