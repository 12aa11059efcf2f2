"""Progress on stderr: a bar on a terminal, occasional lines elsewhere."""

import sys
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from benthoscope.api.client import Client
from benthoscope.api.jobs import Phase, Task
from benthoscope.images.folders import printable

_TITLES = {
    Phase.INGEST: "Reading images",
    Phase.RELINK: "Looking for the images",
    Phase.PULL: "Downloading images",
    Phase.PUSH: "Sending annotations",
    Phase.MEASURE: "Finding lasers and overlap",
    Phase.FIT: "Learning the background",
    Phase.PROPOSE: "Proposing regions",
    Phase.TRAIN: "Training the detector",
    Phase.SEARCH: "Searching images",
    Phase.LOCATE: "Locating animals",
    Phase.LINK: "Linking tracks",
    Phase.DESCRIBE: "Describing images",
    Phase.LEARN: "Training the classifier",
    Phase.NAME: "Naming",
}
_LINES_PER_PHASE = 5


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def follow(client: Client, task_id: int) -> None:
    """Wait for a task, and raise if it does not succeed."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    printed = set()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task("Starting", total=None, left="")

        def show(task: Task) -> None:
            title = _TITLES[task.phase]
            left = (
                f"{timedelta(seconds=round(task.seconds_left))} left" if task.seconds_left else ""
            )
            progress.update(
                bar, description=title, completed=task.done, total=task.total or None, left=left
            )
            if task.total and not console.is_terminal:
                milestone = task.phase, _LINES_PER_PHASE * task.done // task.total
                if milestone not in printed:
                    printed.add(milestone)
                    say(f"{title} {task.done}/{task.total} {left}".strip())

        client.wait(task_id, show)
    for note in client.task(task_id).notes:
        say(note)
