"""Runs and steers tasks in the test's own process."""

from benthoscope.api.accounts import Role
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.runner import advance

ADMIN = Caller(project_id=1, agent_id=1, role=Role.ADMIN, is_operator=True)


def stored(backends, task_id):
    with backends.db.reading() as session:
        return session.get(t.Task, task_id)


def current_attempt(backends, task_id):
    return Attempt(backends, task_id, stored(backends, task_id).attempt)


def run_to_the_end(backends, kinds, task_id):
    attempt = current_attempt(backends, task_id)
    while advance(attempt, kinds):
        pass
    return stored(backends, task_id)


def steer(action, backends, kinds, task_id, caller=ADMIN):
    """Cancel or retry a task."""
    with backends.db.writing() as session:
        task = session.get_one(t.Task, task_id)
        action(session, caller, kinds.kind_of(task), task)
