"""Making an archive and restoring one, as tasks."""

from fastapi import Response
from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.errors import ConflictError
from benthoscope_gateway.archives import export
from benthoscope_gateway.archives.merging.destination import RestoreCheckpoint
from benthoscope_gateway.archives.opening import open_archive
from benthoscope_gateway.archives.restore import RestoreParameters, Restorer
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.tasks.states import outcome_of


class ArchiveParameters(BaseModel):
    caller: Caller
    with_images: bool
    skip_missing: bool


class _Prepared(BaseModel):
    key: str  # of the folder in which `export.prepare` has stored the records and the contents


def _send_archive(backends: Backends, task: t.Task) -> Response:
    """The zip is made while it is sent, so that a project's images are never stored twice."""
    prepared = _Prepared.model_validate(outcome_of(task).value)
    return download(export.stream(backends, prepared.key), "benthoscope-project.zip")


ARCHIVE = TaskKind(
    name="archive",
    title="Preparing an archive",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=ArchiveParameters,
    checkpoint=Nothing,
    is_temporary=True,
    reply=_send_archive,
)


@ARCHIVE.step("archive")
def prepare_archive(attempt: Attempt) -> None:
    """The records must be those of one moment, so an interrupted task copies them anew."""
    with attempt.transaction() as (_, task):
        asked = ARCHIVE.parameters_of(task)
    key = files.result_key_of(task, unique_name())
    export.prepare(attempt, asked.caller, asked.with_images, asked.skip_missing, key)
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task, _Prepared(key=key))


def _cancel_restore(session: Session, task: t.Task) -> None:
    checkpoint = RESTORE.checkpoint_of(task)
    if checkpoint.is_merging:
        raise ConflictError(
            "The archive is being merged into a volume that was here. That cannot be taken back, "
            "so it goes on to its end"
        )
    # A running restore removes its hidden volumes itself. The sweep does it for a queued one.
    hidden = t.Volume.id.in_(checkpoint.hidden_ids.values()), t.Volume.deleted_at.is_not(None)
    session.execute(update(t.Volume).where(*hidden).values(deleted_at=now()))


RESTORE: TaskKind[RestoreParameters, RestoreCheckpoint] = TaskKind(
    name="restore",
    title="Importing an archive",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=RestoreParameters,
    checkpoint=RestoreCheckpoint,
    is_temporary=True,
    on_cancel=_cancel_restore,
)


@RESTORE.step("restore")
def restore_archive(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        asked, checkpoint = RESTORE.parameters_of(task), RESTORE.checkpoint_of(task)
    with (
        files.local_input(attempt.backends, task) as path,
        open_archive(path, attempt.backends.scratch) as archive,
    ):
        Restorer(attempt, task, archive, asked, checkpoint, RESTORE.save_checkpoint).run()
