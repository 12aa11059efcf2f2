"""The commands `benthoscope volume ...`, for volumes in the data folder or on a server."""

import typer

from benthoscope_cli.commands.volume import (
    add,
    create,
    delete,
    exclude,
    export,
    import_,
    lasers,
    list_,
    overlap,
    relink,
    scales,
    searched,
)

app = typer.Typer(
    help="Make, change, import into, export and delete a volume.", no_args_is_help=True
)
app.command("list")(list_.list_volumes)
app.command("create")(create.create)
app.command("delete")(delete.delete)
app.command("add")(add.add)
app.command("relink")(relink.relink)
app.command("exclude")(exclude.exclude)
app.command("import")(import_.import_file)
app.command("searched")(searched.answer_import)
app.command("export")(export.export)
app.command("lasers")(lasers.lasers)
app.command("scales")(scales.scales)
app.command("overlap")(overlap.overlap)
