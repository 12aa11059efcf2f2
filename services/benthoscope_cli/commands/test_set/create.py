"""The command `benthoscope test-set create`."""

from typing import Annotated

import typer

from benthoscope.api.test_sets import NewTestSet, TruthSource
from benthoscope.errors import InvalidInputError
from benthoscope.wording import counted
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.measuring import images_named, measure_if_due
from benthoscope_cli.progress import say


def create(
    volume: o.Volume,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    audit: Annotated[
        bool, typer.Option("--audit", help="Take the audit's finished images, with its marks.")
    ] = False,
    image: Annotated[
        list[str] | None,
        typer.Option(metavar="FILENAME", help="Take this fully annotated image. Can be repeated."),
    ] = None,
    limit: Annotated[int | None, typer.Option(help="Take only so many images.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would be.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Freeze a test set, by default of the images that were searched fully. Print its id."""
    if audit and image:
        raise InvalidInputError("Give either --audit or --image")
    source = TruthSource.AUDIT if audit else TruthSource.CHOSEN if image else TruthSource.SEARCHED
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        image_ids = [each.id for each in images_named(client.images(volume_id), image or [])]
        new = NewTestSet(name=name, source=source, image_ids=image_ids, limit=limit)
        measure_if_due(client, volume_id)
        preview = client.preview_test_set(volume_id, new)
        if not dry_run:
            outputs.print_row(client.create_test_set(volume_id, new).id)
    say(
        f"{'It would hold' if dry_run else 'Froze'} {counted(preview.animals, 'animal')} "
        f"in {counted(preview.images, 'image')}. "
        f"Images kept out of training: {preview.kept_out:,}. "
        f"Annotations left to learn from in this volume: {preview.annotations_left:,}"
    )
    for note in preview.notes:
        say(note)
