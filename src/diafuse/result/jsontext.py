"""JSON as diafuse reads and writes it: errors that name the place, and a record on each line."""

import json
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result.turns import LATEST_TIME

# Recognisers do give a first word a slightly negative start.
type Seconds = Annotated[float, msgspec.Meta(gt=-60, lt=LATEST_TIME)]

_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=float).encode
_encode = msgspec.json.Encoder(enc_hook=float).encode


def parse(text: str, path: AnyPath) -> Any:
    """The value in a JSON text. NaN, Infinity and 1e999, which browsers cannot hold in JSON, become None."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text)  # thrice as fast, but strict, and its errors name no line
    try:
        return json.loads(text, parse_constant=lambda _: None, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def _finite(digits: str) -> float | None:
    number = float(digits)
    return number if number - number == 0 else None


def convert(value: Any, kind: Any, path: AnyPath, *, strict: bool = True) -> Any:
    """`value` as the type `kind`, or an error that says what was expected and where."""
    try:
        return msgspec.convert(value, kind, strict=strict)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None


def dumps(value: Any) -> str:
    """JSON with a line for each key and for each record of a list, which suits `grep` and `diff`."""
    return _layout(value, "") + "\n"


def _record(value: Any) -> str:
    try:
        return msgspec.json.format(_encode(value), indent=0).decode()
    except UnicodeError:  # half of a surrogate pair, as in a file's name that is not valid Unicode
        return _compact(value)


def _layout(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value and len(indent) < 4:
        lines, ends = [f"{_compact(str(key))}: {_layout(item, inner)}" for key, item in value.items()], "{}"
    elif isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        lines, ends = list(map(_record, value)), "[]"
    else:
        return _compact(value)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"
