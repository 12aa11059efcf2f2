"""The tilts, heights and fixed scales of cameras."""

from typing import Annotated

from fastapi import APIRouter, Query

from benthoscope.api import perspective as api
from benthoscope.api.fields import Name
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.frames.losses import limiting_loss
from benthoscope_gateway.frames.routes import AllowUncounted
from benthoscope_gateway.frames.scale.camera_checks import camera_checks, set_up_camera
from benthoscope_gateway.http.access import get, require_person
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId

router = APIRouter(tags=["frames"])

CameraName = Annotated[
    Name | None, Query(description="Its images' size, such as 1920x1080. Default: the only one.")
]


@router.get("/volumes/{volume_id}/cameras")
def get_cameras(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.CameraChecks:
    """Each camera's tilt, what its motion shows, and what is missing for a scale."""
    with backends.db.snapshot() as session:
        return camera_checks(session, get(session, caller, t.Volume, volume_id))


@router.put("/volumes/{volume_id}/cameras")
def set_camera(
    volume_id: PathId,
    setup: api.CameraSetup,
    backends: BackendsDep,
    caller: Annotator,
    camera: CameraName = None,
    allow_loss: AllowUncounted = None,
) -> api.CameraChecks:
    """Replaces one camera's setup. Areas and sizes follow at once, without measuring again."""
    with backends.db.writing() as session:
        volume = lock(session, t.Volume, get(session, caller, t.Volume, volume_id).id)
        if setup.tilt_from == api.TiltSource.FLAT or setup.overrules_motion:
            require_person(session, caller, "overrule what the frames' motion shows")
        with limiting_loss(session, volume, allow_loss):
            set_up_camera(session, volume, camera, setup)
    return get_cameras(volume_id, backends, caller)
