"""Tasks run in the test's own process, so that they can be cut off at any chosen transaction."""

from collections import Counter
from contextlib import contextmanager
from itertools import count

from sqlalchemy import func, select

from benthoscope.settings import Settings
from benthoscope_gateway.accounts.users import ensure_owner
from benthoscope_gateway.archives.layout import OF_A_VOLUME
from benthoscope_gateway.archives.restore import RestoreParameters
from benthoscope_gateway.archives.tasks import RESTORE
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import caller_in
from benthoscope_gateway.tasks import cancellation, files
from benthoscope_gateway.tasks.attempt import Attempt, SupersededError
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.tasks.states import outcome_of

_TOKEN = "no-service-is-ever-called"


class Killed(BaseException):
    """As with a killed process, no handler of errors gets to tidy up."""


class _WatchedAttempt(Attempt):
    def __init__(self, backends, task, before_transaction):
        super().__init__(backends, task.id, task.attempt)
        self._before_transaction, self._numbers = before_transaction, count()

    @contextmanager
    def transaction(self):
        self._before_transaction(next(self._numbers))
        with super().transaction() as opened:
            yield opened


class Installation:
    """A database and an object store, without a server."""

    def __init__(self, folder):
        self.backends = Backends(Settings(data_dir=folder, database_url=None, service_token=_TOKEN))
        self.db = self.backends.db
        self.db.migrate()
        self.backends.store.prepare()
        with self.db.writing() as session:
            self.caller = caller_in(session, ensure_owner(session, "owner"), None)

    def start(self, kind, parameters, upload=None, in_volume=False):
        with self.db.writing() as session:
            volume = session.scalar(select(t.Volume)) if in_volume else None
            task = start_task(session, kind, self.caller, parameters, volume=volume)
        if upload:
            files.keep_input(self.backends.store, task.name, upload)
        return task.id

    def start_restore(self, archive):
        parameters = RestoreParameters(caller=self.caller, as_me=True, allow_loss=None)
        return self.start(RESTORE, parameters, archive)

    def task(self, task_id):
        with self.db.reading() as session:
            return session.get_one(t.Task, task_id)

    def run(self, kind, task_id, before_transaction=lambda number: None):
        """Return the task's result, or None if it was cancelled or killed."""
        attempt = _WatchedAttempt(self.backends, self.task(task_id), before_transaction)
        try:
            while not attempt.has_ended:
                kind.steps[self.task(task_id).phase](attempt)
        except (Killed, SupersededError):
            return None
        return outcome_of(self.task(task_id)).value

    def run_through_kills(self, kind, task_id, after_kill=lambda: None, stride=1):
        """Kill each try `stride` transactions later than the one before, until one gets through."""
        kills = 0

        def kill(number):
            if number == 3 + stride * kills:
                raise Killed

        while not (result := self.run(kind, task_id, kill)):
            kills += 1
            after_kill()
        assert kills > 1
        return result

    def cancel(self, kind, task_id):
        with self.db.writing() as session:
            cancellation.cancel(session, self.caller, kind, session.get_one(t.Task, task_id))

    def retry(self, kind, task_id):
        with self.db.writing() as session:
            cancellation.retry(session, self.caller, kind, session.get_one(t.Task, task_id))

    def all(self, query):
        with self.db.reading() as session:
            return session.scalars(query).all()

    def contents(self):
        """Return the number of rows in each table, and what has become of each region."""
        with self.db.reading() as session:
            rows = {
                table.__name__: session.scalar(select(func.count(table.id)))
                for table in OF_A_VOLUME
                if table is not t.Task
            }
            regions = session.scalars(select(t.Region))
            return rows, Counter(
                (r.image.filename, r.x, r.y, r.status, *r.label_ids) for r in regions
            )
