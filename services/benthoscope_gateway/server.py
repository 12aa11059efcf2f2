"""Starts the gateway."""

import asyncio
import gc
import getpass
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI
from prometheus_client import REGISTRY
from sqlalchemy import select
from threadpoolctl import threadpool_limits

from benthoscope.errors import UnavailableError
from benthoscope.loading import load
from benthoscope.operations.probes import serve_probes
from benthoscope.settings import Settings
from benthoscope.tokens import listen, lock_gateway, note_address, server_token
from benthoscope_gateway.accounts import passwords
from benthoscope_gateway.accounts.users import ensure_owner
from benthoscope_gateway.app import create_app
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http import credentials
from benthoscope_gateway.http.features import Features
from benthoscope_gateway.task_kinds import KINDS
from benthoscope_gateway.tasks.backlog import Backlog
from benthoscope_gateway.tasks.runner import Runner
from benthoscope_gateway.volumes import deletion

# For requests that are under way. Kubernetes and Compose are told to wait longer.
_GRACE_S = 20
# This is longer than a proxy keeps connections, or it would use one that we have just closed.
_KEEP_ALIVE_S = 100
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
# The first page has the processor to itself for this long.
_WARM_UP_AFTER_S = 1


@dataclass(frozen=True)
class Supervisor:
    """The command that has started this gateway on the user's own machine."""

    start_workers: Callable[[], None]
    # Whether it is a short command, for which nothing should be loaded ahead of need.
    on_demand: bool


def run_gateway(
    settings: Settings, on_ready: Callable[[str], None], supervisor: Supervisor | None = None
) -> None:
    """Serve until told to stop. `on_ready` gets the URL.

    In a deployment, which has no supervisor, every feature is loaded before the gateway is ready.
    """
    token = server_token(settings)
    # The lock is released when nothing refers to it any more.
    _lock = lock_gateway(settings)
    listener = listen(settings.host, settings.port)

    # Requests run side by side. On a busy machine, the threads of one small matrix product wait
    # for each other, which makes ranking a page about ten times as slow.
    threadpool_limits(1, user_api="blas")
    # Bulk work makes millions of small objects. By default the collector wakes for each 700.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    backends = Backends(settings, supervisor.start_workers if supervisor else None)
    backends.db.migrate()
    with backends.db.writing() as session:
        owner = ensure_owner(session, _user_name())
    runner = Runner(
        backends, KINDS, chores=[_forget_old_sign_ins, deletion.purge_all, _link_tracks]
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        warming_up = asyncio.create_task(_warm_up(app.state.features, runner, supervisor))
        yield
        warming_up.cancel()
        with suppress(UnavailableError):
            runner.stop()

    app = create_app(lifespan)
    app.state.token, app.state.owner = token, owner
    app.state.backends, app.state.runner = backends, runner
    if supervisor is None:
        app.state.features.add_all()
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_graceful_shutdown=_GRACE_S,
            timeout_keep_alive=_KEEP_ALIVE_S,
        )
    )
    runner.start()
    if supervisor is None:
        _load_the_rest(runner)
    REGISTRY.register(Backlog(backends.db))
    # Without the object store it still takes verdicts, so only the database counts.
    serve_probes(settings, lambda: not server.should_exit and backends.db.answers())

    # Commands on this machine connect to it, and "every address" is none to connect to.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    note_address(settings, url)
    on_ready(url)
    server.run([listener])


async def _warm_up(features: Features, runner: Runner, supervisor: Supervisor | None) -> None:
    if supervisor and not supervisor.on_demand:
        await asyncio.sleep(_WARM_UP_AFTER_S)
        supervisor.start_workers()
        await features.add_for()
        await asyncio.to_thread(_load_the_rest, runner)


def _load_the_rest(runner: Runner) -> None:
    runner.kinds.all()
    runner.workflows()
    # The first page of a review would wait for it.
    load("scipy.spatial")


def _link_tracks(backends: Backends) -> None:
    """The code that links is slow to load, and there is seldom anything to do."""
    with backends.db.reading() as session:
        if session.scalar(select(t.UnlinkedImage.id).limit(1)) is None:
            return
    load("benthoscope_gateway.tracks.linking:link_idle_volumes")(backends)


def _forget_old_sign_ins(backends: Backends) -> None:
    with backends.db.writing() as session:
        credentials.forget_expired(session)
        passwords.forget_old_attempts(session)


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "owner"
