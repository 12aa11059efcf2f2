"""The command `benthoscope test-set export`."""

from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.test_sets import TruthFile
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_test_set
from benthoscope_cli.progress import say


def export(
    test_set: Annotated[str, typer.Argument(metavar="TEST_SET", help="Its id or name.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    to: Annotated[
        TruthFile, typer.Option(help="The truth's format, or images for their list.")
    ] = TruthFile.COCO,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write a test set's frozen truth, or the list of its images."""
    outputs.prepare_file(out)
    with connect(server, data) as client:
        content = client.export_test_set(find_test_set(client, test_set).id, to)
    with outputs.replacing(out) as file:
        file.write(content)
    say(f"Wrote {out}")
