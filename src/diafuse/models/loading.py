"""The pretrained networks that a run uses, resolved once. ONNX Runtime is imported only if one is needed."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from diafuse.errors import ModelError
from diafuse.files import AnyPath
from diafuse.models.catalogue import SEGMENTER, VOICE
from diafuse.models.download import fetch, fetch_optional
from diafuse.options import Options
from diafuse.runtime import Progress, Runtime, no_progress

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from diafuse.models.embedder import Embedder


@dataclass(frozen=True)
class Models:
    """Loaded networks. One that the options do not call for, or that cannot be had, is None."""

    segmenter: InferenceSession | None = None
    coarse_segmenter: InferenceSession | None = None
    embedder: Embedder | None = None
    notes: tuple[str, ...] = ()


def load_models(options: Options, runtime: Runtime) -> Models:
    """Find or download the networks and load them, so that a bad file fails before the slow work."""
    voice_file, note = models_for(options, runtime.progress)
    segmenter = coarse = embedder = None
    if options.method == "fused":
        from diafuse.models.segmenter import load_segmenter

        path = segmenter_path()
        segmenter, coarse = load_segmenter(path), load_segmenter(path, coarse=True)
    if voice_file:
        from diafuse.models.embedder import load_embedder

        embedder = load_embedder(voice_file)
        if options.streams is None and options.method == "fused" and not embedder.is_campplus:
            note = f"{voice_file}: not the pinned CAM++, so clustering uses it only if --streams has voice"
    elif options.method == "fused" and not options.wants_voice and options.voice_model is None:
        note = "the voice model was not used, as the streams leave out voice"
    return Models(segmenter, coarse, embedder, (note,) if note else ())


def models_for(options: Options, progress: Progress = no_progress) -> tuple[Path | None, str | None]:
    """Get what a run needs, and return what `voice_model_path` does.

    The segmenter comes first, so that having no network at all does not count against the voice model.
    """
    if options.method == "fused":
        segmenter_path(progress)
    return voice_model_path(options.voice_model, progress) if options.wants_voice else (None, None)


def segmenter_path(progress: Progress = no_progress) -> Path:
    """The segmenter's file, downloaded on first use."""
    try:
        return fetch(SEGMENTER, progress)
    except ModelError as error:
        raise ModelError(
            f"{error}; run `diafuse models FOLDER` where there is a network and set DIAFUSE_MODELS to a copy"
            " of that folder, or use `--method icsi`, which needs no model"
        ) from None


def voice_model_path(
    choice: AnyPath | None, progress: Progress = no_progress
) -> tuple[Path | None, str | None]:
    """The voice model's file, if any, and a note for the user if it should have been there.

    `choice` is a file or "none"; without one, DIAFUSE_VOICE_MODEL decides, and then the pinned model is
    downloaded on first use.
    """
    if choice := choice or os.environ.get("DIAFUSE_VOICE_MODEL"):
        if str(choice).lower() == "none":
            return None, None
        if not Path(choice).is_file():
            raise ModelError(f"{choice}: no such voice model; give an ONNX file, or none")
        return Path(choice), None
    if path := fetch_optional(VOICE, progress):
        return path, None
    return None, "the voice model could not be downloaded, so it was not used; `diafuse models` tries again"
