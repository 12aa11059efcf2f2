"""Progress on stderr: a bar on a terminal, occasional lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from benthoscope.api.client import Client
from benthoscope.api.jobs import ACTIVE_STATES, Phase, Task
from benthoscope.errors import BenthoscopeError, ConflictError
from benthoscope.images.folders import printable

_TITLES: dict[str, str] = {
    Phase.INGEST: "Reading images",
    Phase.RELINK: "Looking for the images",
    Phase.PULL: "Downloading images",
    Phase.PUSH: "Sending annotations",
    Phase.MEASURE: "Finding lasers and overlap",
    Phase.FIT: "Learning the background",
    Phase.PROPOSE: "Proposing regions",
    Phase.TRAIN: "Training the detector",
    Phase.SEARCH: "Searching images",
    Phase.PLAN: "Planning the next step",
    Phase.LOCATE: "Locating animals",
    Phase.LINK: "Linking tracks",
    Phase.DESCRIBE: "Computing embeddings",
    Phase.LEARN: "Training the classifier",
    Phase.NAME: "Classifying",
    "outline": "Outlining",
}
_LINES_PER_PHASE = 5
# Most imports and exports end sooner than this, and need no lines about their progress.
_QUIET_REQUEST_S = 2
_AFTER_CANCELLING = {
    "import": "The import is unfinished. Run the command again to complete it",
    "restore": "The archive was not imported",
}


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def follow(client: Client, task_id: int) -> None:
    """Show a task's progress until it ends, and then its notes. Raise if it does not succeed."""
    _show_progress(client, task_id)
    for note in client.task(task_id).notes:
        say(note)


def follow_request(client: Client, task: Task) -> None:
    """Show the progress of an import, an export or the like. It serves as `Client.on_task`."""
    # The client fetches the task's result next, which raises the error with its proper type.
    with cancelling_if_interrupted(client, task), suppress(BenthoscopeError):
        _show_progress(client, task.id, _QUIET_REQUEST_S)


@contextmanager
def cancelling_if_interrupted(client: Client, task: Task) -> Iterator[None]:
    """Cancel the task on Ctrl-C, so that no server goes on working for a command that has ended."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        with suppress(BenthoscopeError):
            _cancel(client, task)
        raise


def _cancel(client: Client, task: Task) -> None:
    try:
        client.cancel(task.id)
    except ConflictError:
        if client.task(task.id).state in ACTIVE_STATES:
            say(
                f"{task.title}: it is too late to cancel. "
                "The work goes on whenever Benthoscope is running, until it is complete"
            )
    else:
        if task.kind in _AFTER_CANCELLING:
            say(_AFTER_CANCELLING[task.kind])


def _show_progress(client: Client, task_id: int, quiet_s: float = 0) -> None:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    quiet_until = time.monotonic() + quiet_s
    printed = set()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task("Starting", total=None, left="")

        def show(task: Task) -> None:
            title = printable(_TITLES.get(task.phase, task.title))
            left = (
                f"{timedelta(seconds=round(task.seconds_left))} left" if task.seconds_left else ""
            )
            progress.update(
                bar, description=title, completed=task.done, total=task.total or None, left=left
            )
            if task.total and not console.is_terminal and time.monotonic() >= quiet_until:
                milestone = task.phase, _LINES_PER_PHASE * task.done // task.total
                if milestone not in printed:
                    printed.add(milestone)
                    say(f"{title} {task.done}/{task.total} {left}".strip())

        client.wait(task_id, show)
