"""Pulls and pushes as tasks. A task needs the token later, so it holds it encrypted."""

import base64
import hashlib
from typing import TypeVar

from cryptography.fernet import Fernet, InvalidToken
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benthoscope.api.exchange import Connection, Push, Remote
from benthoscope.api.fields import MAX_NAME
from benthoscope.errors import ConflictError
from benthoscope.labels.lineages import plain
from benthoscope.settings import Settings
from benthoscope.tokens import server_token
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, visible

M = TypeVar("M", bound=BaseModel)

_LIFE_S = 7 * 24 * 3600


class SyncParameters(BaseModel):
    encrypted_request: str = ""  # It holds the token for the other server.
    agent_id: int = 0


def encrypt(settings: Settings, caller: Caller, request: Connection | Push) -> SyncParameters:
    encrypted = _cipher(settings).encrypt(request.model_dump_json().encode()).decode()
    return SyncParameters(encrypted_request=encrypted, agent_id=caller.agent_id)


def decrypt(settings: Settings, task: t.Task, request: type[M]) -> M:
    encrypted = SyncParameters.model_validate(task.parameters).encrypted_request
    try:
        return request.model_validate_json(_cipher(settings).decrypt(encrypted, _LIFE_S))
    except InvalidToken:
        raise ConflictError(f"The token is no longer kept. Start the {task.kind} again") from None


def volume_for(session: Session, caller: Caller, connection: Connection, title: str) -> t.Volume:
    """Return the volume that was pulled from there before, or else a new one."""
    remote = connection.without_secrets()
    linked = visible(caller.project_id, t.Volume).where(t.Volume.remote.is_not(None))
    for volume in session.scalars(linked.order_by(t.Volume.id)):
        earlier = Remote.model_validate(volume.remote)
        if (earlier.system, earlier.url, earlier.id) == (remote.system, remote.url, remote.id):
            break
    else:
        name = plain(title)[:MAX_NAME] or f"{remote.system} {remote.id}"
        volume = t.Volume(project_id=caller.project_id, name=name)
        session.add(volume)
    volume.remote = remote.model_dump(mode="json")
    session.flush()
    return volume


def _cipher(settings: Settings) -> Fernet:
    key = hashlib.sha256(f"remote tokens {server_token(settings)}".encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))
