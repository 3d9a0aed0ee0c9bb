"""The receipt by which a later batch knows what was written, and from what."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from diafuse.files import atomic_write

RECEIPTS = ".diafuse"  # a folder among the results


@dataclass(frozen=True)
class Receipt:
    """What one meeting's job wrote. It lies with the results, so it holds when they move to another host."""

    key: str = ""  # a hash of the inputs, options, models and version
    outputs: dict[str, str] = field(default_factory=dict)  # checksums by format
    tracks: dict[str, str] | None = None  # checksums by file name, if tracks were asked for

    def save(self, path: Path) -> None:
        with atomic_write(path, record=False) as draft:
            draft.write_text(json.dumps(asdict(self)), encoding="utf-8")


def receipt_path(output: Path, stem: str) -> Path:
    return output / RECEIPTS / f"{stem}.done"


def read_receipt(path: Path) -> Receipt:
    """One that is missing or damaged vouches for nothing."""
    with suppress(OSError, ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(path.read_bytes()), Receipt)
    return Receipt()
