"""The names that callers still take from here."""

from diafuse.models.catalogue import SEGMENTER, VOICE, digest, model_folder
from diafuse.models.download import download
from diafuse.models.loading import models_for, segmenter_path, voice_model_path

__all__ = [
    "SEGMENTER",
    "VOICE",
    "digest",
    "download",
    "model_folder",
    "models_for",
    "segmenter_path",
    "voice_model_path",
]
