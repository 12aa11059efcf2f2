"""The command `benthoscope volume searched`."""

from typing import Annotated

import typer

from benthoscope.api.exchange import Searched
from benthoscope.errors import InvalidInputError
from benthoscope_cli import options as o
from benthoscope_cli import outputs
from benthoscope_cli.gateways import connect, find_volume
from benthoscope_cli.progress import say

SEARCHED_HELP = (
    "Which images were searched completely: all, so that those without annotations are empty; "
    "only those that the file lists; or none, if its annotations are only examples."
)


def answer_import(
    volume: o.Volume,
    answer: Annotated[
        Searched | None,
        typer.Argument(metavar="[all|listed|none]", help=SEARCHED_HELP, case_sensitive=False),
    ] = None,
    import_id: Annotated[
        int | None, typer.Option("--import", help="Default: the one that has no answer yet.")
    ] = None,
    data: o.Data = None,
    server: o.Gateway = None,
) -> None:
    """Say which images an import's authors searched. Without an answer, list the imports."""
    with connect(server, data) as client:
        volume_id = find_volume(client, volume).id
        imports = list(client.imports(volume_id))
        if answer is None:
            for each in imports:
                said = (each.searched or "not answered") if each.is_finished else "unfinished"
                outputs.print_row(each.id, each.listed, each.images, said, each.name)
            return
        if not imports:
            raise InvalidInputError("No annotations have been imported into this volume")
        meant = [each for each in imports if each.is_finished and each.searched is None] or imports
        if import_id is None and len(meant) > 1:
            choices = ", ".join(f"{each.id} ({each.name})" for each in meant)
            raise InvalidInputError(f"Say which import you mean with --import: {choices}")
        record = client.answer_import(volume_id, import_id or meant[0].id, answer)
    count = {Searched.ALL: record.images, Searched.LISTED: record.listed}.get(answer, 0)
    say(f"Images that count as reviewed by {record.name}: {count:,}")
