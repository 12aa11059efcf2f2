"""Checks passwords, and limits failed attempts across all gateways."""

import hashlib
import unicodedata
from contextlib import suppress
from datetime import timedelta
from functools import cache
from ipaddress import ip_network

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.errors import TooManyRequestsError
from benthoscope.labels.lineages import folded
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.locks import lock_name

_WINDOW = timedelta(minutes=10)
# Failures within the window. One address alone cannot lock a user out of the others.
_LIMITS = {("name", "address"): 10, ("name",): 50, ("address",): 100}
_MOST_THROUGH_A_PROXY = 5000
_hasher = PasswordHasher()


def hashed(password: str) -> str:
    return _hasher.hash(_bytes(password))


def check_password(db: Database, name: str, password: str, address: str) -> t.User | None:
    """Return the user, or None if the name or password is wrong. Both take equally long."""
    # A password that was typed as the name must not be stored.
    attempt = {"name": hashlib.sha256(folded(name).encode()).hexdigest(), "address": address}
    with db.writing() as session:
        _count_attempt(session, attempt)
        user = session.scalar(select(t.User).filter_by(login=folded(name), is_disabled=False))
    known = user.password_hash if user else None
    try:
        _hasher.verify(known or _decoy(), _bytes(password))
    except VerificationError:
        return None
    if known is None:
        return None
    with db.writing() as session:
        session.execute(delete(t.SignInAttempt).filter_by(**attempt))
    return user


def forget_old_attempts(session: Session) -> None:
    session.execute(delete(t.SignInAttempt).where(t.SignInAttempt.created_at < now() - _WINDOW))


def _count_attempt(session: Session, attempt: dict[str, str]) -> None:
    """Record an attempt, or refuse it if there have been too many.

    This happens before the password is checked, so that guesses sent at once are all counted.
    """
    lock_name(session, "sign-in")
    recent = select(func.count(), func.min(t.SignInAttempt.created_at)).where(
        t.SignInAttempt.created_at >= now() - _WINDOW
    )
    failures = {
        columns: session.execute(
            recent.filter_by(**{name: attempt[name] for name in columns})
        ).one()
        for columns in _LIMITS
    }
    for columns, limit in _LIMITS.items():
        count, first = failures[columns]
        # Others' wrong passwords must not lock out all who share a proxy. Each keeps one attempt.
        is_first_attempt = failures["name", "address"][0] == 0
        if columns == ("address",) and is_first_attempt and _may_be_a_proxy(attempt["address"]):
            limit = _MOST_THROUGH_A_PROXY
        if count >= limit:
            wait_s = int((first + _WINDOW - now()).total_seconds()) + 1
            message = f"Too many wrong passwords. Try again in {wait_s // 60 + 1} min"
            raise TooManyRequestsError(message, wait_s)
    session.add(t.SignInAttempt(**attempt))


def _may_be_a_proxy(address: str) -> bool:
    """Return whether the address is private, and so may be a proxy shared by many users."""
    with suppress(ValueError):
        return ip_network(address).is_private
    return False


def _bytes(password: str) -> bytes:
    """Encode a password in a normal form, since keyboards compose accents differently."""
    return unicodedata.normalize("NFKC", password).encode()


@cache
def _decoy() -> str:
    """Return a hash to check against for an unknown user, so that the time gives nothing away."""
    return hashed("")
