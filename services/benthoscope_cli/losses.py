"""Asking before a change takes annotations out of the exports."""

import sys
from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from benthoscope.errors import LossError
from benthoscope.images.folders import printable
from benthoscope_cli.progress import say

T = TypeVar("T")

Yes = Annotated[
    bool, typer.Option("--yes", help="Do not ask before annotations leave the exports.")
]


def confirming_loss(change: Callable[[int], T], yes: bool) -> T:
    """Make a change, and ask first if it would take annotations out of the exports.

    `change` is called with the number of annotations that may leave them.
    """
    allowed = 0
    while True:
        try:
            return change(allowed)
        except LossError as error:
            if yes:
                say(str(error))
            elif sys.stdin.isatty():
                typer.confirm(f"{printable(str(error))}. Go on?", abort=True, err=True)
            else:
                raise LossError(f"{error}. Nothing was changed. Add --yes to go on") from error
            allowed = error.annotations
