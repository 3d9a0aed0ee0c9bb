"""`diafuse score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import diafuse
from diafuse.cli.terminal import say_notes, table, write


def score(
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="An RTTM file, or a folder of them.")],
    system: Annotated[Path, Argument(metavar="SYSTEM", help="The same, to be judged.")],
    uem: Annotated[Path | None, Option(metavar="FILE", help="Score only these regions.")] = None,
    collar: Annotated[float, Option(metavar="SECONDS", help="Ignore this on each side of a boundary.")] = 0.0,
    skip_overlap: Annotated[bool, Option("--skip-overlap", help="Ignore overlapped speech.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with the total under `der`.")] = False,
) -> None:
    """Give DER with its three parts, and JER, in percent."""
    import json

    total = diafuse.score(reference, system, uem=uem, collar=collar, skip_overlap=skip_overlap)
    say_notes(total.notes)
    if as_json:
        return write(json.dumps(total.as_dict(), indent=2) + "\n")
    rows = [["recording", "DER", "miss", "false alarm", "confusion", "JER", "speech (s)"]]
    for name, own in [*total.files.items(), ("total", total)]:
        parts = map(own.percent, (own.miss, own.false_alarm, own.confusion))
        rows.append([name, *(f"{figure:.2f}" for figure in (own.der, *parts, own.jer, own.speech))])
    write(table(rows, "<>>>>>>"))
