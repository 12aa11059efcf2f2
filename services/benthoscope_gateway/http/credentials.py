"""API tokens, browser sessions and tickets. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api import accounts as api
from benthoscope.errors import TooLargeError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.tables import CredentialKind as Kind
from benthoscope_gateway.http.access import Identity

SESSION_LIFE = timedelta(days=14)
_TICKET_LIFE = timedelta(minutes=5)
_MAX_PER_USER_AND_KIND = 200


def identify(session: Session, kind: Kind, secret: str) -> Identity | None:
    found = session.scalar(_valid(kind).filter_by(digest=_digest(secret)))
    return _identity(found) if found else None


def redeem_ticket(session: Session, secret: str, owner: Identity) -> Identity | None:
    """Use a ticket up, and return who asked for it, limited to the project that she asked in."""
    ticket = session.scalar(_valid(Kind.TICKET).filter_by(digest=_digest(secret)))
    if ticket is None:
        return None
    # Of two requests with one ticket, only the one that deletes it gets in.
    deletion = delete(t.Credential).filter_by(id=ticket.id).returning(t.Credential.id)
    if session.scalar(deletion) is None:
        return None
    issuer: Identity | None = owner
    if ticket.issuer_id:
        issuer = _identity(session.get_one(t.Credential, ticket.issuer_id))
    return replace(issuer, project_id=ticket.project_id) if issuer else None


def issue_ticket(session: Session, identity: Identity, project_id: int) -> str:
    columns = {"project_id": project_id, "issuer_id": identity.credential_id}
    return _issue(session, identity.user_id, Kind.TICKET, _TICKET_LIFE, **columns)[1]


def open_session(session: Session, user_id: int) -> str:
    return _issue(session, user_id, Kind.SESSION, SESSION_LIFE)[1]


def issue_token(
    session: Session, identity: Identity, project_id: int, new: api.NewToken
) -> api.IssuedToken:
    count = tokens_of(identity).with_only_columns(func.count(t.Credential.id))
    if session.scalars(count).one() >= _MAX_PER_USER_AND_KIND:
        raise TooLargeError(f"A user may have {_MAX_PER_USER_AND_KIND} tokens at most. Revoke some")
    life = timedelta(days=new.days) if new.days else None
    row, secret = _issue(
        session, identity.user_id, Kind.TOKEN, life, name=new.name, project_id=project_id
    )
    return api.IssuedToken(**api.Token.model_validate(row).model_dump(), token=secret)


def tokens_of(identity: Identity) -> Select[t.Credential]:
    return _valid(Kind.TOKEN).filter_by(user_id=identity.user_id)


def token_names(session: Session, user_id: int) -> list[str]:
    tokens = _valid(Kind.TOKEN).filter_by(user_id=user_id).order_by(t.Credential.id)
    return list(session.scalars(tokens.with_only_columns(t.Credential.name)))


def revoke(session: Session, **columns: object) -> bool:
    """Delete the matching credentials with their tickets, and return whether there were any."""
    revoked = delete(t.Credential).filter_by(**columns).returning(t.Credential.id)
    return bool(session.scalars(revoked).all())


def end_sessions(session: Session, user_id: int, but: int | None) -> None:
    sessions = delete(t.Credential).filter_by(user_id=user_id, kind=Kind.SESSION)
    session.execute(sessions.where(t.Credential.id != (but or 0)))


def forget_expired(session: Session) -> None:
    session.execute(delete(t.Credential).where(t.Credential.expires_at < now()))


def _valid(kind: Kind) -> Select[t.Credential]:
    expires_at = t.Credential.expires_at
    return (
        select(t.Credential).filter_by(kind=kind).where(expires_at.is_(None) | (expires_at > now()))
    )


def _identity(credential: t.Credential) -> Identity | None:
    user = credential.user
    if user.is_disabled:
        return None
    # A token lies in scripts and on other machines, so it opens one project and no more.
    is_operator = user.is_operator and credential.kind == Kind.SESSION
    return Identity(user.id, user.agent_id, is_operator, credential.id, credential.project_id)


def _issue(
    session: Session, user_id: int, kind: Kind, life: timedelta | None, **columns: object
) -> tuple[t.Credential, str]:
    # The newest are kept, so that nobody can fill the table.
    own = _valid(kind).filter_by(user_id=user_id).order_by(t.Credential.id.desc())
    surplus = own.with_only_columns(t.Credential.id).offset(_MAX_PER_USER_AND_KIND - 1)
    session.execute(delete(t.Credential).where(t.Credential.id.in_(surplus)))
    secret = secrets.token_hex(32)
    row = t.Credential(
        user_id=user_id,
        kind=kind,
        digest=_digest(secret),
        expires_at=now() + life if life else None,
        **columns,
    )
    session.add(row)
    session.flush()
    return row, secret


def _digest(secret: str) -> str:
    """The secrets are random and long, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()
