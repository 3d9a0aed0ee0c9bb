"""`diafuse models`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from diafuse.cli.terminal import progress_bars, write
from diafuse.errors import ModelError


def models(
    folder: Annotated[
        Path | None,
        Argument(metavar="FOLDER", help="Instead of the cache; use it by setting DIAFUSE_MODELS."),
    ] = None,
) -> None:
    """Download the models now, for use with no network."""
    from diafuse.models.catalogue import SEGMENTER, VOICE, model_folder
    from diafuse.models.download import download

    failures = []
    for model in (SEGMENTER, VOICE):
        try:
            with progress_bars() as progress:
                path = download(model, folder or model_folder(), progress)
            write(f"{path}\n")
        except ModelError as error:
            failures.append(str(error))
    if failures:
        raise ModelError("; ".join(failures))
