"""Pulling from other servers, and pushing to them."""

from fastapi import APIRouter

from benthoscope.api import exchange as api
from benthoscope.api.catalogue import Volume
from benthoscope.api.jobs import Task
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.sync import clients, connections
from benthoscope_gateway.sync.biigle_videos import videos_of
from benthoscope_gateway.sync.pushing import plan_push, require_mapped
from benthoscope_gateway.sync.pushing_tracks import plan_track_push
from benthoscope_gateway.sync.tasks import PULL, PUSH
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.volumes.volumes import show_volume

router = APIRouter(tags=["sync"])


@router.post("/pulls", status_code=202, dependencies=LONG)
def pull(
    connection: api.Connection, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> Volume:
    """Start a pull, and follow the volume's `task`. A second pull updates the same volume."""
    with clients.connect(connection, backends.settings) as survey:
        title = survey.title()
    with runner.queueing() as session:
        volume = connections.volume_for(session, caller, connection, title)
        parameters = connections.encrypt(backends.settings, caller, connection)
        start_task(session, PULL, caller, parameters, volume=volume)
        return show_volume(session, volume)


@router.post("/volumes/{volume_id}/push/plan", dependencies=LONG)
def plan(volume_id: PathId, push: api.Push, backends: BackendsDep, caller: Admin) -> api.Plan:
    """Say what a push would do. Nothing is changed on either side."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    with clients.connect(push.connection, backends.settings) as survey:
        if videos := videos_of(survey):
            return plan_track_push(backends, volume, videos, push)[0]
        return plan_push(backends, volume, survey, push)[0]


@router.post("/volumes/{volume_id}/push", status_code=202, dependencies=LONG)
def push(
    volume_id: PathId, push: api.Push, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> Task:
    """Send what the other server lacks, so it is safe to repeat."""
    require_mapped(plan(volume_id, push, backends, caller))
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        parameters = connections.encrypt(backends.settings, caller, push)
        task = start_task(session, PUSH, caller, parameters, volume=volume)
        # Pushes take turns, or two could each find an annotation missing and both send it.
        task.lane = f"{push.connection.system} {push.connection.id}"
        volume.remote = volume.remote or push.connection.without_secrets().model_dump(mode="json")
        return Task.model_validate(task)
