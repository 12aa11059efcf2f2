"""Deleting a project, with all that it holds."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.removal import ProjectDeletion
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.accounts.projects import members_of
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import count_of
from benthoscope_gateway.db.locks import lock, lock_name
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.volumes import deletion
from benthoscope_gateway.volumes.leftovers import Leftovers


def consequences(session: Session, project: t.Project) -> ProjectDeletion:
    return ProjectDeletion(
        obstacle=_obstacle(session, project.id),
        volumes=count_of(session, visible(project.id, t.Volume)),
        images=count_of(session, visible(project.id, t.Image)),
        annotations=count_of(
            session, visible(project.id, t.Region).where(t.Region.status == Status.ACCEPTED)
        ),
        labels=count_of(
            session, visible(project.id, t.Label).where(t.Label.synonym_of_id.is_(None))
        ),
        models=count_of(session, visible(project.id, t.Model)),
        members=count_of(session, members_of(project)),
    )


def delete_project(backends: Backends, project_id: int) -> None:
    """Hide its volumes at once, and remove the rest step by step. It is safe to repeat."""
    with backends.db.writing() as session:
        lock(session, t.Project, project_id)
        if obstacle := _obstacle(session, project_id):
            raise ConflictError(obstacle)
        volumes = session.scalars(select(t.Volume).filter_by(project_id=project_id)).all()
        for volume in volumes:
            deletion.mark_deleted(session, volume)
    for volume in volumes:
        deletion.purge(backends, volume)

    with backends.db.writing() as session:
        lock_name(session, "projects")
        lock(session, t.Project, project_id)
        if obstacle := _obstacle(session, project_id):
            raise ConflictError(obstacle)
        leftovers = _objects_of(session, project_id)
        # In this order, since each refers to the later ones without belonging to them.
        for table in (t.Volume, t.Task, t.Model, t.LabelTree):
            session.execute(delete(table).filter_by(project_id=project_id))
        session.execute(delete(t.Project).filter_by(id=project_id))
    deletion.free_later(backends, leftovers, may_be_written=True)


def _obstacle(session: Session, project_id: int) -> str | None:
    if session.scalar(select(t.Project.id).where(t.Project.id != project_id).limit(1)) is None:
        return "This is the server's only project. Make another one first"
    return None


def _objects_of(session: Session, project_id: int) -> Leftovers:
    tasks = session.scalars(select(t.Task).filter_by(project_id=project_id)).all()
    models = session.scalars(select(t.Model.key).filter_by(project_id=project_id))
    collections = session.scalars(select(t.Volume.collection).filter_by(project_id=project_id))
    return Leftovers(
        collections=list(collections),
        model_keys=[*models, *(task.model_key for task in tasks)],
        task_names=[task.name for task in tasks if not task.job_id],
    )
