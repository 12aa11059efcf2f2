"""Scale, overlap, exclusion and lengths."""

from fastapi import APIRouter

from benthoscope.api import frames as api
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Phase, Task
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.callers import Annotator, Viewer
from benthoscope_gateway.routes.dependencies import Paged, PathId, Running, Using
from benthoscope_gateway.usecases.access import get, require_person
from benthoscope_gateway.usecases.ecology import frames, lengths
from benthoscope_gateway.usecases.volumes import start_task

router = APIRouter(tags=["frames"])


@router.get("/volumes/{volume_id}/optics")
def get_optics(volume_id: PathId, using: Using, caller: Viewer) -> api.Optics:
    with using.db.reading() as session:
        return frames.optics_of(get(session, caller, t.Volume, volume_id))


@router.put("/volumes/{volume_id}/optics")
def set_optics(
    volume_id: PathId, optics: api.Optics, using: Using, caller: Annotator
) -> api.Optics:
    """Scales follow at once. Nothing has to be measured again."""
    with using.db.writing() as session:
        get(session, caller, t.Volume, volume_id).optics = optics.model_dump()
    return optics


@router.post("/volumes/{volume_id}/measure", status_code=202)
def measure_frames(volume_id: PathId, caller: Annotator, runner: Running) -> Task:
    """Looks for laser dots and overlap in the images that are not measured yet."""
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return Task.model_validate(start_task(session, caller.lane, volume, Phase.MEASURE, {}))


@router.post("/volumes/{volume_id}/frames", status_code=204)
def change_frames(
    volume_id: PathId, change: api.FrameChange, using: Using, caller: Annotator
) -> None:
    with using.db.writing() as session:
        if change.fully_searched:
            require_person(session, caller, "say that a frame is fully searched")
        frames.change_frames(session, get(session, caller, t.Volume, volume_id), change)


@router.get("/images/{image_id}/frame")
def get_frame(image_id: PathId, using: Using, caller: Viewer) -> api.Frame:
    with using.db.snapshot() as session:
        return frames.frame_of(session, get(session, caller, t.Image, image_id))


@router.put("/images/{image_id}/lasers")
def set_lasers(
    image_id: PathId, lasers: api.LaserDots, using: Using, caller: Annotator
) -> api.Frame:
    with using.db.writing() as session:
        image = get(session, caller, t.Image, image_id)
        require_person(session, caller, "place laser dots. Import a scale instead")
        image.drawn_dots = frames.checked_line(image, lasers.dots) if lasers.dots else []
    return get_frame(image_id, using, caller)


@router.delete("/images/{image_id}/lasers")
def reset_lasers(image_id: PathId, using: Using, caller: Annotator) -> api.Frame:
    """Back to the dots that were found automatically."""
    with using.db.writing() as session:
        get(session, caller, t.Image, image_id).drawn_dots = None
    return get_frame(image_id, using, caller)


@router.put("/regions/{region_id}/length")
def set_length(
    region_id: PathId, new: api.NewLength, using: Using, caller: Annotator
) -> api.Length:
    """A region has one length, so this takes the place of an earlier one."""
    with using.db.writing() as session:
        region = get(session, caller, t.Region, region_id)
        return lengths.set_length(session, caller, region, new.line)


@router.delete("/regions/{region_id}/length", status_code=204)
def delete_length(region_id: PathId, using: Using, caller: Annotator) -> None:
    with using.db.writing() as session:
        lengths.delete_length(session, get(session, caller, t.Region, region_id))


@router.get("/images/{image_id}/lengths")
def list_lengths(image_id: PathId, using: Using, caller: Viewer, paging: Paged) -> Page[api.Length]:
    with using.db.reading() as session:
        return lengths.length_page(session, get(session, caller, t.Image, image_id), paging)
