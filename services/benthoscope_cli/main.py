import signal
import sys
from typing import NoReturn

import typer
from pydantic import ValidationError

from benthoscope.errors import BenthoscopeError, describe_invalid
from benthoscope.images.folders import printable
from benthoscope_cli.commands import (
    archives,
    classifying,
    connecting,
    converting,
    frames,
    labelling,
    people,
    reporting,
    running,
    scoring,
    stages,
    triaging,
    tuning,
    volumes,
    weights,
)

app = typer.Typer(
    help="Machine-assisted annotation of seabed survey images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    running.annotate,
    running.serve,
    stages.propose,
    stages.train,
    stages.detect,
    scoring.evaluate,
    scoring.simulate,
    tuning.search_parameters,
    reporting.report,
    converting.convert,
    converting.frames,
    connecting.pull,
    connecting.push,
    scoring.generate,
    running.service,
    running.migrate,
):
    app.command()(command)
for volume_command in (frames.lasers, frames.scales, frames.overlap):
    volumes.app.command()(volume_command)
for name, group in (
    ("classifier", classifying.app),
    ("labels", labelling.app),
    ("triage", triaging.app),
    ("volume", volumes.app),
    ("user", people.users),
    ("project", people.projects),
    ("archive", archives.app),
    ("weights", weights.app),
):
    app.add_typer(group, name=name)


def main() -> None:
    # Being told to stop should clean up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="benthoscope")
    except ValidationError as error:
        _fail(describe_invalid(error.errors()))
    except (BenthoscopeError, OSError) as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(1)
