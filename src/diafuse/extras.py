"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from diafuse.errors import DiafuseError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import: if it fails, say which extra brings the package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise DiafuseError(
            f'{error.name} is not installed; in the diafuse folder, run: pip install ".[{extra}]"'
        ) from None
