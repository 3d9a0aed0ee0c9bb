"""The pretrained networks that a run uses, resolved once. ONNX Runtime is imported only if one is needed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from diafuse.models.hub import models_for, segmenter_path
from diafuse.options import Options
from diafuse.runtime import Runtime

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from diafuse.models.embedder import Embedder


@dataclass(frozen=True)
class Models:
    """Loaded networks. One that the options do not call for, or that cannot be had, is None."""

    segmenter: InferenceSession | None = None
    embedder: Embedder | None = None
    notes: tuple[str, ...] = ()


def load_models(options: Options, runtime: Runtime) -> Models:
    """Find or download the networks and load them, so that a bad file fails before the slow work."""
    voice_file, note = models_for(options, runtime.progress)
    segmenter = embedder = None
    if options.method == "fused":
        from diafuse.models.segmenter import load_segmenter

        segmenter = load_segmenter(segmenter_path())
    if voice_file:
        from diafuse.models.embedder import load_embedder

        embedder = load_embedder(voice_file)
    return Models(segmenter, embedder, (note,) if note else ())
