"""Quicker forms of the known model files. The onnx package is slow to import, so that waits until use."""

from pathlib import Path


def quick_segmenter(path: Path, samples: int, frames: int, strides: tuple[int, ...]) -> bytes:
    """The pinned segmenter, for windows of so many samples and frames, with those strides in its LSTMs."""
    from diafuse.models.speedups.pyannet import rewrite

    return rewrite(path, samples, frames, strides)


def quick_campplus(path: Path) -> bytes:
    """A known export of CAM++, for up to two seconds of speech."""
    from diafuse.models.speedups.campplus import rewrite

    return rewrite(path)
