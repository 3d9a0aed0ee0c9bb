"""Reading users' text, and writing files so that a failure never leaves half of one."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from diafuse.errors import InputError

type AnyPath = str | os.PathLike[str]


def read_text(path: AnyPath) -> str:
    """A UTF-8 file's text, without its byte order mark and with every line ending as a newline."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def atomic_write(path: AnyPath) -> Iterator[Path]:
    """Yield an empty draft beside `path`, which takes its place if all goes well.

    Links are followed and an earlier file's permissions are kept. Drafts of `path` that a killed process
    left behind are removed. A device or a pipe is written to directly.
    """
    if _is_stream(Path(path)):
        with _blaming(path):
            yield Path(path)
        return
    target = Path(os.path.realpath(path))
    with _draft(path) as draft, _blaming(path, draft):
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written)  # a full disk may show only now
        draft.replace(target)
    for stale in target.parent.glob(f"{_draft_prefix(target)}*"):
        with suppress(OSError):
            stale.unlink()


def check_outputs(outputs: Iterable[AnyPath], inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse, before any slow work, an output that cannot be written, is named twice or is an input."""
    taken = {_identity(path): "an input" for path in inputs}
    for path in outputs:
        with _blaming(path):
            if _is_stream(Path(path)):
                continue
        if (identity := _identity(path)) in taken:
            raise InputError(f"{path}: is also {taken[identity]}; choose another name for the output")
        taken[identity] = "another output"
        with _draft(path):
            pass


def make_folder(path: AnyPath) -> Path:
    """Make a folder and its parents, unless they are there."""
    with _blaming(path):
        if Path(path).is_file():
            raise InputError(f"{path}: is a file, not a folder")
        Path(path).mkdir(parents=True, exist_ok=True)
    return Path(path)


@contextmanager
def _draft(path: AnyPath) -> Iterator[Path]:
    """A new hidden file beside `path`, gone afterwards."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{_draft_prefix(target)}{os.urandom(4).hex()}.part")
    try:
        with _blaming(path):
            with suppress(FileNotFoundError):
                target.stat()  # fails on an impossible name, which from Python 3.14 `is_dir` lets pass
            if target.is_dir():
                raise InputError(f"{path}: is a folder, not a file")
            if target.exists() and not os.access(target, os.W_OK):
                raise InputError(f"{path}: cannot write: the file is read-only")
            draft.touch(exist_ok=False)
            with suppress(OSError):  # no earlier file, or a file system without permissions
                shutil.copymode(target, draft)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _blaming(path: AnyPath, draft: Path | None = None) -> Iterator[None]:
    """Report the system's errors as failures to write `path`; given a draft, not those about other files."""
    try:
        yield
    except OSError as error:
        if draft and error.filename and str(error.filename) != str(draft):
            raise
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from None


def _draft_prefix(target: Path) -> str:
    return f".diafuse-{zlib.crc32(os.fsencode(target.name)):08x}-"


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _identity(path: AnyPath) -> tuple[int, int] | str:
    """What all the names of one file share."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
