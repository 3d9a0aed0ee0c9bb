"""The pinned model files, and where they lie on this machine."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Model:
    """One file on the Hugging Face Hub, pinned by commit and by content."""

    name: str
    repository: str
    commit: str
    file: str
    sha256: str  # "" for a model that the user named, which is taken as it comes
    stored_as: str = ""  # within the model folder, for a file that must lie beside others under its own name

    def path(self, folder: Path) -> Path:
        return folder / (self.stored_as or f"{self.name.replace(' ', '-')}-{self.sha256[:8]}.onnx")

    def is_in(self, folder: Path) -> bool:
        """Whether the folder holds an undamaged copy."""
        return self.path(folder).is_file() and self.matches(self.path(folder))

    def matches(self, path: Path) -> bool:
        return not self.sha256 or digest(path) == self.sha256


SEGMENTER = Model(
    "segmenter",
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "onnx/model.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)
VOICE = Model(
    "voice model",
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)

# The known exports of VOICE's checkpoint, by SHA-256. The second, made from the copy in the senko package,
# is the one on which the benchmarks are measured.
CAMPPLUS_EXPORTS = (VOICE.sha256, "f8ad3508d2488b40fcff0a991a36840be193df835de9ec10dc646127e600a9d7")


def model_folder() -> Path:
    """DIAFUSE_MODELS, or else diafuse's own corner of the Hugging Face cache."""
    if chosen := os.environ.get("DIAFUSE_MODELS"):
        return Path(chosen).expanduser()
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(home).expanduser() / "assets" / "diafuse"


def digest(path: Path) -> str:
    """A file's SHA-256, computed again only when the file changes."""
    status = path.stat()
    return _digest(path.absolute(), status.st_size, status.st_mtime_ns)


@cache
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
