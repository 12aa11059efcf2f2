"""`benthoscope volume`: work on the volumes that are kept in the data folder, or on a server."""

import io
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.formats.files import bytes_of
from benthoscope.images.folders import image_names, printable
from benthoscope_cli import outputs
from benthoscope_cli.commands import options as o
from benthoscope_cli.gateways import find_volume, kept_work
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import Workspace, file_label

app = typer.Typer(help="Add to, relink, import into and export a volume.", no_args_is_help=True)


@app.command("list")
def list_volumes(data: o.Data = None, server: o.Gateway = None) -> None:
    """Print each volume's id, image count, name and folder."""
    with kept_work(server, data) as client:
        for volume in client.volumes():
            cells = volume.id, volume.image_count, volume.name, volume.folder or ""
            print("\t".join(printable(str(cell)) for cell in cells))


@app.command()
def add(
    volume: o.Volume,
    folder: o.Folder,
    frame_interval: o.FrameInterval = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Add the images of a folder that the volume does not have yet. They are read in place."""
    image_names(folder)
    with kept_work(server, data, [folder]) as client:
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.add_folder(space.volume_id, folder.resolve(), frame_interval))


@app.command()
def relink(
    volume: o.Volume, folder: o.Folder, data: o.Data = None, server: o.Gateway = None
) -> None:
    """Find the volume's images in a folder by their content, after a drive has moved."""
    image_names(folder)
    with kept_work(server, data, [folder]) as client:
        space = Workspace(client, find_volume(client, volume).id)
        space.wait(client.relink(space.volume_id, folder.resolve()))


@app.command("import")
def import_file(
    volume: o.Volume,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="In any format that we read.")],
    within: Annotated[str | None, typer.Option(help="The subfolder that it is about.")] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Import annotations, metadata or a label tree."""
    content = bytes_of(file)
    with kept_work(server, data) as client:
        result = client.import_file(
            find_volume(client, volume).id, file_label(file), content, within
        )
    for name in result.unmatched:
        say(f"Not in the volume: {name}")
    for note in result.notes:
        say(note)
    say(
        f"Matched {result.images} images, {result.with_metadata} with metadata, "
        f"and {result.labels} labels. Added {result.added} annotations; {result.known} were known"
    )


@app.command()
def export(
    volume: o.Volume,
    to: o.To,
    out: o.FormatOut,
    base_url: o.BaseUrl = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Write the accepted annotations."""
    outputs.prepare_format(out, to)
    written = io.BytesIO()
    with kept_work(server, data) as client:
        notes = client.export_to(written, find_volume(client, volume).id, to, base_url)
    outputs.write_format(out, to, written.getvalue())
    for note in [*notes, f"Wrote {out}"]:
        say(note)
