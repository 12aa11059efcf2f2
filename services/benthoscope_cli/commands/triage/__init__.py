"""The commands `benthoscope triage ...`.

They import SciPy only when they run, because it would slow the start of every other command.
"""

import typer

from benthoscope_cli.commands.triage import fuse, simulate

app = typer.Typer(help="Fuse several agents' answers, or simulate a triage.", no_args_is_help=True)
app.command("fuse")(fuse.fuse)
app.command("simulate")(simulate.simulate)
