"""Writing files whole or not at all, and never over a recording or a transcript of the user's."""

import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from diafuse.errors import InputError
from diafuse.files.reading import AnyPath
from diafuse.files.record import adopt, checksum, is_own

TURNS_ONLY = (".rttm", ".del")  # such a file is neither a recording nor a transcript
# A result and a page say that they are diafuse's, so they are known even when corrected or moved.
_OWN_MARK = re.compile(rb'(?s)\{\s*"format":\s*"diafuse"|<!doctype .*(content="diafuse"|who spoke when</t)')
HEAD_BYTES = 2048  # hold either mark


@contextmanager
def atomic_write(path: AnyPath, *, record: bool = True) -> Iterator[Path]:
    """Yield an empty draft beside `path`, which takes its place if all goes well.

    Links are followed and an earlier file's permissions are kept. Drafts of `path` that a killed process
    left behind are removed. A device or a pipe is written to directly. Unless `record` is False, the file is
    afterwards known as diafuse's own.
    """
    if is_stream(path):
        with _blaming(path):
            yield Path(path)
        return
    target = Path(os.path.realpath(path))
    with _draft(path) as draft, _blaming(path, draft):
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written)  # a full disk may show only now
        draft.replace(target)
    if record:
        adopt(target, checksum(target))
    for stale in target.parent.glob(f"{_draft_prefix(target)}*"):
        with suppress(OSError):
            stale.unlink()


def check_outputs(outputs: Iterable[AnyPath], inputs: Iterable[AnyPath] = (), *, force: bool = False) -> None:
    """Refuse, before any slow work, an output that cannot be written, is named twice or is an input.

    Unless `force` is given, also refuse one that would replace what may be a recording or a transcript.
    """
    taken = {_identity(path): "an input" for path in inputs}
    for path in outputs:
        with _blaming(path):
            if is_stream(path):
                continue
        if (identity := _identity(path)) in taken:
            raise InputError(f"{path}: is also {taken[identity]}; choose another name for the output")
        taken[identity] = "another output"
        with _draft(path):
            if not (force or _is_replaceable(path)):
                raise InputError(
                    f"{path}: exists, and is not as diafuse wrote it; "
                    "choose another name, or replace it with --force (in Python, force=True)"
                )


def is_stream(path: AnyPath) -> bool:
    """Whether this is a pipe or a device, which can be neither replaced nor read twice."""
    return Path(path).is_char_device() or Path(path).is_fifo()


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


def _is_replaceable(path: AnyPath) -> bool:
    if not Path(path).exists() or Path(path).suffix.lower() in TURNS_ONLY:
        return True
    with _blaming(path), Path(path).open("rb") as file:
        head = file.read(HEAD_BYTES)
    return not head or bool(_OWN_MARK.match(head)) or is_own(path)


def _identity(path: AnyPath) -> tuple[int, int] | str:
    """What all the names of one file share."""
    with suppress(OSError):
        if (status := Path(path).stat()).st_ino:  # some of Windows' file systems number no files
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
