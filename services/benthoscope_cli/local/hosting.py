"""Runs services in this process. Each is imported only when needed, since imports are slow."""

import os
import signal
import sys
import threading
from collections.abc import Collection
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NoReturn

from benthoscope.errors import InvalidInputError
from benthoscope.images.quarantine import quarantine
from benthoscope.loading import loading
from benthoscope.settings import Settings

# The line with which a supervised gateway asks for the other services.
WORKERS_WANTED = "workers wanted"
# On a laptop, training must leave the processor to a page that is being turned.
_BEHIND_THE_APP = 5


class Service(StrEnum):
    GATEWAY = "gateway"
    NOVELTY = "novelty"
    TRAINING = "training"
    DETECTION = "detection"
    MODELSERVER = "modelserver"


def host(
    services: Collection[Service], settings: Settings, supervised: bool, on_demand: bool
) -> NoReturn:
    """Print one line when ready, then serve until stopped."""
    if Service.GATEWAY in services and len(set(services)) > 1:
        raise InvalidInputError("The gateway runs in a process of its own")
    with loading():
        from benthoscope.operations.logs import log_as_json
        from benthoscope.serving import environment

    log_as_json(settings.log_level)
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    quarantine.keep_in(settings.data_dir / "in-hand")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _exit)
    if supervised:
        threading.Thread(target=_exit_with_parent, args=[_take_stdin()], daemon=True).start()
    if Service.GATEWAY in services:
        with loading():
            from benthoscope_gateway.server import Supervisor, run_gateway

        supervisor = Supervisor(partial(_tell, WORKERS_WANTED), on_demand) if supervised else None
        run_gateway(settings, _tell, supervisor)
    else:
        if supervised and sys.platform != "win32":
            os.nice(_BEHIND_THE_APP)
        environment.prepare()
        with loading():
            from benthoscope_cli.local.workers import Workers

            workers, stopping = Workers(set(services), settings), threading.Event()
        # In a deployment, calls may end in order. On a laptop it stops at once, and resumes later.
        if not supervised:
            signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        print(*workers.addresses, flush=True)
        workers.serve_until(stopping)
    _exit()


def _tell(line: str) -> None:
    # It is one write, so that the lines of two threads do not mix.
    print(f"{line}\n", end="", flush=True)


def _exit(*_: object) -> NoReturn:
    quarantine.unmark_all()
    os._exit(0)


def _take_stdin() -> int:
    """Move standard input to a descriptor of its own, and leave the null device in its place.

    On Windows, whatever touches a pipe waits for a read that is under way on it. Some libraries,
    such as SciPy's, touch standard input as they load, and would wait for ever.
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _exit_with_parent(pipe: int) -> None:
    # The parent holds the other end of the pipe, which closes even on `kill -9`.
    os.read(pipe, 1)
    _exit()
