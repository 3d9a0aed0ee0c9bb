"""The errors that diafuse raises on purpose. Each message is one line that names the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral


class DiafuseError(Exception):
    """Something that the user can put right."""


class InputError(DiafuseError, ValueError):
    """A file, array or option that cannot be used."""


class ModelError(DiafuseError):
    """A model that cannot be found, downloaded or loaded."""


class Cancelled(DiafuseError):
    """The caller set the `cancel` event."""


def check_count(name: str, count: int | None) -> None:
    """Refuse anything but None or a whole number from 1 up."""
    if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
        raise InputError(f"{name} must be a whole number from 1 up, not {count!r}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import: if it fails, say which extra brings the package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise DiafuseError(
            f"{error.name} is not installed; in the diafuse folder, run: "
            f'uv tool install --python 3.14 ".[{extra}]" (or pip install ".[{extra}]")'
        ) from None
