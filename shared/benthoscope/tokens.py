"""How a gateway is found and trusted through its data folder."""

import secrets
from pathlib import Path

import filelock

from benthoscope.settings import Settings


def server_token(settings: Settings) -> str:
    """The token from the settings, or else one that is made once and kept in the data folder."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.token:
        return settings.token.get_secret_value()
    return _kept_secret(settings.data_dir / "token")


def executor_name(settings: Settings) -> str:
    """Stays the same through a restart on this data folder, and is no other gateway's."""
    return _kept_secret(settings.data_dir / f"{settings.executor_id}.id")


def _kept_secret(path: Path) -> str:
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_hex(24))
    return path.read_text().strip()


def gateway_lock(settings: Settings) -> filelock.BaseFileLock:
    return filelock.FileLock(settings.data_dir / f"{settings.executor_id}.lock")


def note_address(settings: Settings, url: str) -> None:
    (settings.data_dir / f"{settings.executor_id}.url").write_text(url)


def running_gateway(settings: Settings) -> str | None:
    """Its URL. The note of one that has stopped is not trusted: another may have its port."""
    note = settings.data_dir / f"{settings.executor_id}.url"
    if not note.is_file():
        return None
    try:
        with gateway_lock(settings).acquire(timeout=0):
            return None
    except filelock.Timeout:
        return note.read_text()
