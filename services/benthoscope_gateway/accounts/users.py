"""People with an account on this server."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import accounts as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import ConflictError, NotFoundError
from benthoscope.labels.lineages import folded
from benthoscope_gateway.accounts.projects import create_project
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock_name
from benthoscope_gateway.http import credentials
from benthoscope_gateway.http.access import Identity, agent_named


def ensure_owner(session: Session, name: str) -> Identity:
    """Return the first user, for whom the server's token stands. Create her if there is none."""
    lock_name(session, "users")
    if (owner := _owner(session)) is None:
        first = session.scalar(select(t.Membership).order_by(t.Membership.id).limit(1))
        if first:  # the records are from before there were accounts
            name = session.get_one(t.Agent, first.agent_id).name
        owner = create_user(session, name, None, is_operator=True)
        if first is None:
            create_project(session, owner.agent_id, "Default")
    return Identity(owner.id, owner.agent_id, is_operator=True)


def create_user(
    session: Session, name: str, password_hash: str | None, is_operator: bool
) -> t.User:
    """Create a user. Verdicts that an operator's archive holds under her name become hers."""
    lock_name(session, "users")
    if session.scalar(select(t.User.id).filter_by(login=folded(name))):
        raise ConflictError(f"There is a user called {name} already")
    user = t.User(
        agent=agent_named(session, name, AgentKind.PERSON),
        login=folded(name),
        password_hash=password_hash,
        is_operator=is_operator,
    )
    session.add(user)
    session.flush()
    return user


def change_user(
    session: Session, by: Identity, agent_id: int, change: api.UserChange, password_hash: str | None
) -> api.ChangedUser:
    user = session.scalar(select(t.User).filter_by(agent_id=agent_id))
    if user is None:
        raise NotFoundError(f"There is no user {agent_id}")
    if user is _owner(session) and (change.is_disabled or change.is_operator is False):
        raise ConflictError("The server's token stands for this user, who stays an operator")
    if password_hash:
        set_password(session, user, password_hash, by)
    if change.is_operator is not None:
        user.is_operator = change.is_operator
    if change.is_disabled is not None:
        user.is_disabled = change.is_disabled
    # A password is reset when it may have been stolen, and a thief may have made tokens.
    revoked = []
    if change.is_disabled or (password_hash and user.id != by.user_id):
        revoked = credentials.token_names(session, user.id)
        credentials.revoke(session, user_id=user.id)
    return api.ChangedUser(**show_user(user).model_dump(), revoked_tokens=revoked)


def set_password(session: Session, user: t.User, password_hash: str, by: Identity) -> None:
    """Change the password, and end the user's sessions except the one that asked for it."""
    user.password_hash = password_hash
    credentials.end_sessions(session, user.id, but=by.credential_id)


def show_user(user: t.User) -> api.User:
    return api.User(
        id=user.agent_id,
        name=user.agent.name,
        is_operator=user.is_operator,
        is_disabled=user.is_disabled,
    )


def _owner(session: Session) -> t.User | None:
    return session.scalar(select(t.User).order_by(t.User.id).limit(1))
