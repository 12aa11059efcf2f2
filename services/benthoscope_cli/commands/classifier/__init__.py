"""The commands `benthoscope classifier ...`, which label regions or whole images."""

import typer

from benthoscope_cli.commands.classifier import locate, predict, train

app = typer.Typer(help="Train a classifier, name with it, or locate with it.", no_args_is_help=True)
app.command("train")(train.train)
app.command("predict")(predict.predict)
app.command("locate")(locate.locate)
