"""The command `benthoscope outline`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.exchange import Content
from benthoscope.errors import InvalidInputError
from benthoscope.formats.questions import Reading
from benthoscope.formats.registry import WRITERS
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.marked_files import read_samples
from benthoscope_cli.progress import say
from benthoscope_cli.resuming import Run
from benthoscope_cli.workspace import workspace


def outline(
    folder: o.Folder,
    annotations: Annotated[
        Path, typer.Option(help="Points, circles or boxes, in any format that we read.")
    ],
    to: o.To,
    out: o.FormatOut,
    base_url: o.BaseUrl = None,
    labels: o.Labels = None,
    frame_interval: o.FrameInterval = None,
    server: o.Server = None,
    from_: o.From = None,
    answer: o.Answer = None,
) -> None:
    """Turn points, circles and boxes into outlines. Other shapes stay as they are."""
    if WRITERS[to].content != Content.ANNOTATIONS:
        raise InvalidInputError(f"The format {to} holds no annotations. Choose one such as coco")
    reading = Reading.of(from_, answer)
    if not read_samples(annotations, labels, reading).marks:
        raise InvalidInputError(f"{annotations} holds no annotations to outline")
    outputs.prepare_format(out, to)
    run = Run("outline", out, [annotations, labels, reading])
    with workspace(folder, server, frame_interval, run) as space:
        if earlier := next(space.client.tasks(space.volume_id, kinds=["outline"]), None):
            space.resume(earlier)
        else:
            space.import_samples(annotations, labels, reading)
            space.wait(space.client.outline_all(space.volume_id))
        with tempfile.TemporaryFile() as written:
            notes = space.client.export_to(written, space.volume_id, to, base_url)
            outputs.write_format(out, to, written)
    for note in [*notes, f"Wrote {out}"]:
        say(note)
