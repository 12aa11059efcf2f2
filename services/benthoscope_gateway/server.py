"""Starts the gateway."""

import getpass
import socket
from collections.abc import Callable

import filelock
import uvicorn

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope.tokens import gateway_lock, note_address, server_token
from benthoscope_gateway.app import create_app
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.usecases.access import ensure_owner
from benthoscope_gateway.workflows.runner import Runner

# A gateway that was just killed may take a moment to let go.
_LOCK_WAIT_S = 3


def run_gateway(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serve until told to stop. `on_ready` gets the URL."""
    token = server_token(settings)
    # Two gateways with one executor id would each resume the other's workflows.
    lock = gateway_lock(settings)
    try:
        lock.acquire(timeout=_LOCK_WAIT_S)
    except filelock.Timeout:
        raise ConflictError(f"Benthoscope is already running on {settings.data_dir}") from None
    listener = _listen(settings)

    app = create_app(token)
    app.state.backends = backends = Backends(settings)
    backends.db.migrate()
    with backends.db.writing() as session:
        app.state.owner = ensure_owner(session, _user_name())
    app.state.runner = Runner(backends)
    app.state.runner.start()

    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = f"http://{host}:{listener.getsockname()[1]}"
    note_address(settings, url)
    on_ready(url)
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=5, timeout_keep_alive=30
    )
    uvicorn.Server(config).run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise ConflictError(f"Cannot listen on port {settings.port}: {error.strerror}") from error
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "owner"
