"""The command `benthoscope volume import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benthoscope.api.client import Client
from benthoscope.api.exchange import Import, Imported, Searched
from benthoscope.formats.files import bytes_of
from benthoscope.formats.questions import Reading
from benthoscope_cli import options as o
from benthoscope_cli.commands.volume.navigation.logs import log_named
from benthoscope_cli.commands.volume.navigation.previews import say_preview
from benthoscope_cli.commands.volume.searched import SEARCHED_HELP
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say
from benthoscope_cli.workspace import file_label


def import_file(
    volume: o.Volume,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="In any format that we read.")],
    within: Annotated[
        str | None, typer.Option(help="The subfolder that it is about, or . for the top level.")
    ] = None,
    searched: Annotated[
        Searched | None, typer.Option(help=SEARCHED_HELP, case_sensitive=False)
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
    from_: o.From = None,
    answer: o.Answer = None,
    dataset: o.Dataset = None,
) -> None:
    """Import annotations, sample points, metadata or a label tree."""
    content, reading = bytes_of(file, dataset), Reading.of(from_, answer)
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        result = client.import_file(
            volume_id,
            file_label(file),
            content,
            within,
            searched,
            reading.file_format,
            reading.answers,
        )
        if result.navigation_log_id:
            log = log_named(client, volume_id, str(result.navigation_log_id))
            say(f"{log.name} is a navigation log. This is what was understood of it:")
            say_preview(client.preview_navigation_log(log))
            return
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
    if points := result.sample_points:
        say(
            f"Added {points.added} sample points to the cover survey {points.survey_id}, "
            f"{points.survey_name}; {points.known} were known. See `benthoscope cover table`"
        )
    if result.image_labels:
        say(f"It has {result.image_labels} labels of whole images")


def _ask_which_were_searched(client: Client, volume_id: int, record: Import) -> None:
    """Ask which images were searched. Without a terminal or an answer, say how to answer later."""
    say(
        f"{record.name} lists {record.listed:,} of {record.images:,} images, and does not say "
        "which were searched. There is no density until you say so"
    )
    if sys.stdin.isatty():
        say(SEARCHED_HELP)
        while (reply := _prompt()) != "later":
            if reply in list(Searched):
                client.answer_import(volume_id, record.id, Searched(reply))
                return
    say(f"To answer: benthoscope volume searched {volume_id} all|listed|none --import {record.id}")


def _prompt() -> str:
    reply: str = typer.prompt("Answer all, listed, none or later", default="later", err=True)
    return reply.strip().casefold()
