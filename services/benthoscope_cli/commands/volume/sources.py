"""The folder or bucket from which a volume reads its images."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.images.folders import image_names
from benthoscope_cli.gateways import connect

Source = Annotated[
    str, typer.Argument(metavar="FOLDER", help="A folder of the gateway, or s3://bucket/prefix.")
]


@contextmanager
def reading_source(
    source: str, data: Path | None, server: str | None
) -> Iterator[tuple[Client, str]]:
    """Connect to a gateway that may read the source, and give the source as the API takes it."""
    is_bucket = source.startswith("s3://")
    if not is_bucket and not server:
        image_names(Path(source))
    with connect(server, data, [] if is_bucket else [Path(source)]) as client:
        yield client, source if is_bucket else str(Path(source).resolve())
