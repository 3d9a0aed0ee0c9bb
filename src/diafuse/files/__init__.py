"""Reading users' text, and writing files so that none is left half written and none of theirs is lost."""

from diafuse.files.names import safe_name
from diafuse.files.reading import AnyPath, read_text
from diafuse.files.record import adopt, checksum, is_own, mark
from diafuse.files.writing import atomic_write, check_outputs, is_stream, make_folder

__all__ = [
    "AnyPath",
    "adopt",
    "atomic_write",
    "check_outputs",
    "checksum",
    "is_own",
    "is_stream",
    "make_folder",
    "mark",
    "read_text",
    "safe_name",
]
