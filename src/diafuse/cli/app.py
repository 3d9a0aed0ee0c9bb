"""The sub-commands, each of which has a module."""

from typing import Annotated

from typer import Exit, Option, Typer

import diafuse
from diafuse.cli import voices
from diafuse.cli.batch import batch
from diafuse.cli.beamform import beamform
from diafuse.cli.convert import convert
from diafuse.cli.live import live
from diafuse.cli.models import models
from diafuse.cli.run import run
from diafuse.cli.score import score
from diafuse.cli.simulate import simulate
from diafuse.cli.terminal import write

app = Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (run, live, batch, convert, score, beamform, simulate, models):
    app.command()(command)
app.add_typer(voices.app, name="voices")


def _print_version(wanted: bool) -> None:
    if wanted:
        write(f"diafuse {diafuse.__version__}\n")
        raise Exit


@app.callback()
def root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Who spoke when in a meeting, from whatever microphones recorded it."""
