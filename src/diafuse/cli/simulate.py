"""`diafuse simulate`."""

from itertools import product
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars
from diafuse.errors import InputError


def simulate(
    speech: Annotated[Path, Argument(metavar="SPEECH", help="LibriSpeech's layout, or a file a speaker.")],
    output: arg.OutputFolder,
    setup: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="Such as array, lapel, phones, call or usc_2_4.  [default: array]"),
    ] = None,
    count: Annotated[int, Option(metavar="N", min=1, help="Meetings for each set-up.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Of the first meeting; the others count on.")] = 0,
    minutes: Annotated[float, Option(metavar="N", help="The length of each.")] = 5.0,
    speakers: Annotated[int | None, Option(metavar="N", help="How many people speak.")] = None,
    hardship: Annotated[
        list[str] | None, Option(metavar="LIST", help="Such as reverb, noise or fan.")
    ] = None,
    responses: Annotated[
        Path | None, Option(metavar="FOLDER", help="Measured room responses, for the measured set-up.")
    ] = None,
    music: Annotated[
        Path | None, Option(metavar="FOLDER", help="Music, for the hardships music and hold_music.")
    ] = None,
) -> None:
    """Render meetings with a reference, from a folder of speech."""
    from diafuse.files import make_folder
    from diafuse.simulate import SETUPS, simulate

    setups, hardships = arg.items(*setup or ["array"]), arg.items(*hardship or [])
    if unknown := [name for name in setups if name not in SETUPS]:
        raise InputError(f"unknown set-up {unknown[0]!r}; choose from {', '.join(SETUPS)}")
    make_folder(output)
    with progress_bars() as progress:
        for done, (name, number) in enumerate(product(setups, range(seed, seed + count))):
            progress("meetings", done / (len(setups) * count))
            simulate(
                speech,
                name,
                seed=number,
                minutes=minutes,
                speakers=speakers,
                hardships=hardships,
                responses=responses,
                music=music,
            ).save(output / f"{name}-{number}")
