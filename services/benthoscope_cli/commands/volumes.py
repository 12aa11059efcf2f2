"""`benthoscope volume`: work on the volumes that are kept in the data folder, or on a server."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.exchange import Import, Imported, Searched
from benthoscope.api.fields import MAX_BATCH
from benthoscope.api.frames import FrameChange
from benthoscope.errors import InvalidInputError
from benthoscope.formats.files import bytes_of
from benthoscope.images.folders import image_names, printable
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import find_volume, kept_work
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace, file_label, volume_name

app = typer.Typer(
    help="Make, change, import into, export and delete a volume.", no_args_is_help=True
)

Place = Annotated[
    str, typer.Argument(metavar="FOLDER", help="A folder of the gateway, or s3://bucket/prefix.")
]
_SEARCHED_HELP = (
    "Which images were searched completely: all, so that those without annotations are empty; "
    "only those that the file lists; or none, if its annotations are only examples."
)


@contextmanager
def _reading(place: str, data: Path | None, server: str | None) -> Iterator[tuple[Client, str]]:
    is_bucket = place.startswith("s3://")
    if not is_bucket and not server:
        image_names(Path(place))
    with kept_work(server, data, [] if is_bucket else [Path(place)]) as client:
        yield client, place if is_bucket else str(Path(place).resolve())


@app.command("list")
def list_volumes(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each volume's id, image count, name and folder."""
    with kept_work(server, data) as client:
        for volume in client.volumes():
            outputs.print_row(volume.id, volume.image_count, volume.name, volume.folder or "")


@app.command()
def create(
    folder: Place,
    name: Annotated[str | None, typer.Option(help="Default: the end of FOLDER.")] = None,
    frame_interval: o.FrameInterval = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Make a volume whose images are read in place, and print its id."""
    with _reading(folder, data, server) as (client, location):
        volume = client.create_volume(name or volume_name(Path(location)), location, frame_interval)
        if volume.task:
            Workspace(client, volume.id).wait(volume.task)
    print(volume.id)


@app.command()
def delete(
    volume: o.Volume,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Delete a volume with its jobs and verdicts. Images that are read in place stay."""
    with kept_work(server, data) as client:
        found = find_volume(client, volume)
        if not yes:
            question = f"Delete {printable(found.name)} with all of its annotations, for good?"
            typer.confirm(question, abort=True, err=True)
        client.delete_volume(found.id)
    say(f"Deleted {found.name}")


@app.command()
def add(
    volume: o.Volume,
    folder: Place,
    frame_interval: o.FrameInterval = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add the images of a folder that the volume does not have yet. They are read in place."""
    with _reading(folder, data, server) as (client, location):
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.add_folder(space.volume_id, location, frame_interval))


@app.command()
def relink(volume: o.Volume, folder: Place, data: o.Data = None, server: o.Gateway = None) -> None:
    """Find the volume's images in a folder by their content, after a drive has moved."""
    with _reading(folder, data, server) as (client, location):
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.relink(space.volume_id, location))


@app.command()
def exclude(
    volume: o.Volume,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="As the volume names them.")
    ] = None,
    above: Annotated[
        float | None, typer.Option(min=0, metavar="METRES", help="All that were taken from higher.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Use them again.")] = False,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Leave unusable images out of training and of the surveyed area."""
    if not files and above is None:
        raise InvalidInputError("Name the images, or give --above")
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        images = {image.filename: image for image in client.images(volume_id)}
        names = [name.replace("\\", "/") for name in files or ()]
        if unknown := [name for name in names if name not in images]:
            raise InvalidInputError(f"{unknown[0]} is not in the volume")
        if above is not None:
            heights = {n: i.altitude_m for n, i in images.items() if i.altitude_m is not None}
            if len(heights) < len(images):
                say(f"{len(images) - len(heights):,} images have no height above the seabed")
            names += [name for name, height in heights.items() if height > above]
        ids = sorted({images[name].id for name in names})
        for start in range(0, len(ids), MAX_BATCH):
            change = FrameChange(image_ids=ids[start : start + MAX_BATCH], unusable=not undo)
            client.change_frames(volume_id, change)
    say(f"{'Included' if undo else 'Excluded'} {len(ids):,} images")


@app.command("import")
def import_file(
    volume: o.Volume,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="In any format that we read.")],
    within: Annotated[str | None, typer.Option(help="The subfolder that it is about.")] = None,
    searched: Annotated[
        Searched | None, typer.Option(help=_SEARCHED_HELP, case_sensitive=False)
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Import annotations, metadata or a label tree."""
    content = bytes_of(file)
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        result = client.import_file(volume_id, file_label(file), content, within, searched)
        _say_imported(result)
        if result.import_id and result.searched is None:
            (record,) = (i for i in client.imports(volume_id) if i.id == result.import_id)
            _ask_which_were_searched(client, volume_id, record)


def _say_imported(result: Imported) -> None:
    for name in result.unmatched:
        say(f"Not in the volume: {name}")
    for note in result.notes:
        say(note)
    say(
        f"Matched {result.images} images, {result.with_metadata} with metadata, "
        f"and {result.labels} labels. Added {result.added} annotations; {result.known} were known"
    )
    if result.image_labels:
        say(f"It has {result.image_labels} labels of whole images")


def _ask_which_were_searched(client: Client, volume_id: int, record: Import) -> None:
    """Without a terminal, or without an answer, the question stays open."""
    say(
        f"{record.name} lists {record.listed:,} of {record.images:,} images, and does not say "
        "which were searched. There is no density until you say so"
    )
    if sys.stdin.isatty():
        say(_SEARCHED_HELP)
        while (reply := _prompt()) != "later":
            if reply in list(Searched):
                client.answer_import(volume_id, record.id, Searched(reply))
                return
    say(f"To answer: benthoscope volume searched {volume_id} all|listed|none --import {record.id}")


def _prompt() -> str:
    reply: str = typer.prompt("Answer all, listed, none or later", default="later", err=True)
    return reply.strip().casefold()


@app.command("searched")
def answer_import(
    volume: o.Volume,
    answer: Annotated[
        Searched | None,
        typer.Argument(metavar="[all|listed|none]", help=_SEARCHED_HELP, case_sensitive=False),
    ] = None,
    import_id: Annotated[
        int | None, typer.Option("--import", help="Default: the one that has no answer yet.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Say which images an import's authors searched. Without an answer, list the imports."""
    with kept_work(server, data) as client:
        volume_id = find_volume(client, volume).id
        imports = list(client.imports(volume_id))
        if answer is None:
            for each in imports:
                said = each.searched or "not answered"
                outputs.print_row(each.id, each.listed, each.images, said, each.name)
            return
        if not imports:
            raise InvalidInputError("No annotations have been imported into this volume")
        meant = [each for each in imports if each.searched is None] or imports
        if import_id is None and len(meant) > 1:
            choices = ", ".join(f"{each.id} ({each.name})" for each in meant)
            raise InvalidInputError(f"Say which import you mean with --import: {choices}")
        record = client.answer_import(volume_id, import_id or meant[0].id, answer)
    count = {Searched.ALL: record.images, Searched.LISTED: record.listed}.get(answer, 0)
    say(f"Images that count as reviewed by {record.name}: {count:,}")


@app.command()
def export(
    volume: o.Volume,
    to: o.To,
    out: o.FormatOut,
    base_url: o.BaseUrl = None,
    level: o.Level = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the accepted annotations."""
    outputs.prepare_format(out, to)
    with tempfile.TemporaryFile() as written, kept_work(server, data) as client:
        notes = client.export_to(written, find_volume(client, volume).id, to, base_url, level)
        outputs.write_format(out, to, written)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
