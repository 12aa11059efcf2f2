"""Behind a proxy that is not trusted, all users have one address."""

import pytest
from sqlalchemy import URL

from benthoscope.errors import TooManyRequestsError
from benthoscope_gateway.accounts import passwords, users
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, insert_rows

PROXY, PUBLIC = "10.244.7.3", "100.200.1.1"
PASSWORD = "a long enough password"


def test_wrong_passwords_through_a_proxy_do_not_lock_everybody_out(tmp_path):
    db = Database(URL.create("sqlite", database=str(tmp_path / "records.sqlite")))
    db.migrate()
    with db.writing() as session:
        users.create_user(session, "ada", passwords.hashed(PASSWORD), is_operator=False)
        guesses = [{"name": str(n), "address": a} for n in range(100) for a in (PROXY, PUBLIC)]
        insert_rows(session, t.SignInAttempt, guesses)
    with pytest.raises(TooManyRequestsError):
        passwords.check_password(db, "ada", PASSWORD, PUBLIC)
    assert passwords.check_password(db, "ada", PASSWORD, PROXY).login == "ada"
    # Whoever goes on guessing gets one attempt for each name.
    assert passwords.check_password(db, "ada", "a guess", PROXY) is None
    with pytest.raises(TooManyRequestsError):
        passwords.check_password(db, "ada", PASSWORD, PROXY)
    db.engine.dispose()
