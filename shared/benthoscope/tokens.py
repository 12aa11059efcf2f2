"""How a gateway claims its data folder and its port, and how commands find and trust it."""

import secrets
import socket
from pathlib import Path

import filelock

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings

# A gateway that was just killed may take a moment to release its lock.
_LOCK_WAIT_S = 3


def server_token(settings: Settings) -> str:
    """Return the token from the settings, or else one that is kept in the data folder."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.token:
        return settings.token.get_secret_value()
    return _kept_secret(settings.data_dir / "token")


def executor_name(settings: Settings) -> str:
    """Return a name that is unique to this gateway, and survives a restart on its data folder."""
    return _kept_secret(settings.data_dir / f"{settings.executor_id}.id")


def _kept_secret(path: Path) -> str:
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_hex(24))
    return path.read_text().strip()


def _gateway_lock(settings: Settings) -> filelock.BaseFileLock:
    return filelock.FileLock(settings.data_dir / f"{settings.executor_id}.lock")


def lock_gateway(settings: Settings) -> filelock.BaseFileLock:
    """Claim the data folder. Two gateways on one folder would each resume the other's workflows."""
    return acquire_or_refuse(_gateway_lock(settings), settings, _LOCK_WAIT_S)


def acquire_or_refuse(
    lock: filelock.BaseFileLock, settings: Settings, wait_s: float
) -> filelock.BaseFileLock:
    """Acquire a lock in the data folder, or say that Benthoscope is running there already."""
    try:
        lock.acquire(timeout=wait_s)
    except filelock.Timeout:
        url = running_gateway(settings)
        address = f", at {url}" if url else ""
        raise ConflictError(
            f"Benthoscope is already running on {settings.data_dir}{address}"
        ) from None
    return lock


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ConflictError(f"Cannot listen on port {port}: {error.strerror}") from error
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def note_address(settings: Settings, url: str) -> None:
    (settings.data_dir / f"{settings.executor_id}.url").write_text(url)


def running_gateway(settings: Settings) -> str | None:
    """Return the URL of the gateway that runs on the data folder, if there is one.

    The URL left by a gateway that has stopped is ignored, since another program may have its port.
    """
    note = settings.data_dir / f"{settings.executor_id}.url"
    if not note.is_file():
        return None
    try:
        with _gateway_lock(settings).acquire(timeout=0):
            return None
    except filelock.Timeout:
        return note.read_text()
