"""The command `benthoscope generate`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope import synthetic
from benthoscope.errors import InvalidInputError
from benthoscope_cli.progress import say


def generate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Gets images/ and truth.json.")],
    images: Annotated[int, typer.Option(min=1, max=100_000, help="How many images.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="For everything that is random.")] = 0,
) -> None:
    """Generate a small survey with planted animals, to try things on."""
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInputError(f"{folder} is not empty")
    synthetic.write_transects(folder, images, seed=seed)
    say(f"Wrote {images} images and their truth to {folder}")
    say(f"Their laser dots are {synthetic.LASER_SPACING_M} m apart")
