"""`diafuse voices`: managing a library of voices."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import diafuse
from diafuse.cli import arguments as arg
from diafuse.cli.terminal import say, table, write
from diafuse.errors import InputError

app = Typer(rich_markup_mode=None, help="Manage the library of voices that --voices reads.")

Folder = Annotated[Path, Argument(metavar="FOLDER", help="The library, as given to --voices.")]
Name = Annotated[str, Argument(metavar="NAME", help="A name, or a label such as VOICE_001.")]


@app.command("list")
def list_people(folder: Folder) -> None:
    """Show who is known."""
    if not folder.exists():
        raise InputError(f"{folder}: No such file or directory")
    people = diafuse.VoiceLibrary(folder).list()
    rows = [(each.name, str(each.samples), ", ".join(file.name for file in each.files)) for each in people]
    write(table([("name", "stored", "your files"), *rows], "<><"))


@app.command()
def add(
    folder: Folder,
    files: Annotated[
        list[Path], Argument(metavar="FILES", help="Samples of one person each, or results with names.")
    ],
    name: Annotated[
        str | None, Option(metavar="TEXT", help="Whose voice.  [default: the file's name]")
    ] = None,
    speaker: Annotated[
        str | None, Option(metavar="LABEL", help="Take only this speaker of a result.")
    ] = None,
    voice_model: arg.VoiceModel = None,
) -> None:
    """Store voices, as embeddings and never as audio."""
    library = diafuse.VoiceLibrary(folder, voice_model=voice_model)
    for file in files:
        say(f"added {', '.join(library.add(file, name, speaker=speaker))}")


@app.command()
def rename(
    folder: Folder, name: Name, new: Annotated[str, Argument(metavar="NEW", help="Their name.")]
) -> None:
    """Name a remembered voice, or change a name."""
    diafuse.VoiceLibrary(folder).rename(name, new)


@app.command()
def merge(
    folder: Folder, name: Name, into: Annotated[str, Argument(metavar="INTO", help="The name that stays.")]
) -> None:
    """Make two entries one person."""
    diafuse.VoiceLibrary(folder).merge(name, into)


@app.command()
def forget(
    folder: Folder,
    name: Name,
    files: Annotated[
        bool,
        Option("--files", help="Also delete their samples in the folder, and clear them from its results."),
    ] = False,
) -> None:
    """Remove all that is held of a person's voice."""
    diafuse.VoiceLibrary(folder).forget(name, files=files)
