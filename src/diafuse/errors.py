"""The errors that diafuse raises on purpose. Each message is one line that names the file and the cause."""


class DiafuseError(Exception):
    """Something that the user can put right."""


class InputError(DiafuseError, ValueError):
    """A file, array or option that cannot be used."""


class ModelError(DiafuseError):
    """A model that cannot be found, downloaded or loaded."""
