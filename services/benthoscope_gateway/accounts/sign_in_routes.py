"""Signing in and out, passwords, and one's own tokens."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from typing import TypeVar

import anyio
from fastapi import APIRouter, Request, Response

from benthoscope.api import accounts as api
from benthoscope.api.catalogue import Agent
from benthoscope.api.fields import Page
from benthoscope.errors import ForbiddenError, NotFoundError, UnauthorizedError
from benthoscope_gateway.accounts import passwords, users
from benthoscope_gateway.accounts.projects import show_project
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http import credentials
from benthoscope_gateway.http.access import caller_in, memberships_of
from benthoscope_gateway.http.callers import ChosenProject, InPerson, SignedIn, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId
from benthoscope_gateway.http.guard import COOKIE, SESSIONS, SIGN_IN
from benthoscope_gateway.http.paging import page_by_id

router = APIRouter(tags=["sign-in"])

T = TypeVar("T")

# Hashing takes 64 MB, so only two run at once. Waiting requests hold none of the other threads.
_hashers = anyio.CapacityLimiter(2)


async def hashing(work: Callable[[], T]) -> T:
    """Run work that hashes a password on one of the few threads that are set aside for it."""
    return await anyio.to_thread.run_sync(work, limiter=_hashers)


@router.post(SESSIONS, status_code=201)
async def create_session(
    new: api.NewSession, request: Request, reply: Response, backends: BackendsDep
) -> api.SessionKey:
    """Signs a browser in. Programs use an API token instead."""

    def open_session() -> str:
        user = passwords.check_password(backends.db, new.name, new.password, _address(request))
        if user is None:
            raise UnauthorizedError("The name or the password is wrong")
        with backends.db.writing() as session:
            return credentials.open_session(session, user.id)

    secret = await hashing(open_session)
    half = len(secret) // 2
    reply.set_cookie(
        COOKIE,
        secret[:half],
        max_age=int(credentials.SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="strict",
        # The browser knows whether a proxy in between has ended the TLS.
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return api.SessionKey(key=secret[half:])


@router.delete(f"{SESSIONS}/current", status_code=204)
def sign_out(reply: Response, backends: BackendsDep, identity: InPerson) -> None:
    with backends.db.writing() as session:
        credentials.revoke(session, id=identity.credential_id)
    reply.delete_cookie(COOKIE)


@router.post(SIGN_IN)
def sign_in(
    request: Request, backends: BackendsDep, identity: SignedIn, project_id: ChosenProject = None
) -> api.SignIn:
    """Returns who you are, and your project. It also exchanges a ticket for the server's token."""
    with backends.db.reading() as session:
        project = None
        if project_id or session.scalar(memberships_of(identity).limit(1)):
            project = session.get(t.Project, caller_in(session, identity, project_id).project_id)
        return api.SignIn(
            token=None if identity.credential_id else request.app.state.token,
            agent=Agent.model_validate(session.get_one(t.Agent, identity.agent_id)),
            is_operator=identity.is_operator,
            project=show_project(session, identity, project) if project else None,
            project_key=project.key if project else None,
        )


@router.put("/password", status_code=204)
async def change_password(
    change: api.PasswordChange, request: Request, backends: BackendsDep, identity: InPerson
) -> None:
    """Your other sessions end. Your API tokens stay valid."""

    def work() -> None:
        with backends.db.reading() as session:
            login = session.get_one(t.User, identity.user_id).login
        if not passwords.check_password(backends.db, login, change.current, _address(request)):
            raise ForbiddenError("The current password is wrong")
        password_hash = passwords.hashed(change.new)
        with backends.db.writing() as session:
            user = session.get_one(t.User, identity.user_id)
            users.set_password(session, user, password_hash, identity)

    await hashing(work)


@router.post("/tickets")
def create_ticket(request: Request, backends: BackendsDep, caller: Viewer) -> api.Ticket:
    """Returns a ticket that replaces your token once, within five minutes.

    Use it to download a file or to sign in.
    """
    with backends.db.writing() as session:
        identity = request.state.identity
        return api.Ticket(ticket=credentials.issue_ticket(session, identity, caller.project_id))


@router.post("/tokens", status_code=201)
def create_token(
    new: api.NewToken, backends: BackendsDep, identity: InPerson, project_id: ChosenProject = None
) -> api.IssuedToken:
    """Creates an API token, which acts as you in one project with your current role there."""
    with backends.db.writing() as session:
        caller = caller_in(session, identity, project_id)
        return credentials.issue_token(session, identity, caller.project_id, new)


@router.get("/tokens")
def list_tokens(backends: BackendsDep, identity: InPerson, paging: Paged) -> Page[api.Token]:
    with backends.db.reading() as session:
        query = credentials.tokens_of(identity)
        return page_by_id(session, query, paging, api.Token.model_validate)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: PathId, backends: BackendsDep, identity: InPerson) -> None:
    with backends.db.writing() as session:
        own = {"user_id": identity.user_id, "kind": t.CredentialKind.TOKEN}
        if not credentials.revoke(session, id=token_id, **own):
            raise NotFoundError(f"There is no token {token_id}")


def _address(request: Request) -> str:
    """Return the address by which a client's failed sign-ins are counted."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = IPv6Address(host)
        # One machine may have any address of its network.
        return str(address.ipv4_mapped or IPv6Network((address, 64), strict=False))
    return host[:64]
