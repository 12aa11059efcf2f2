"""Scale, overlap, exclusion and lengths."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from benthoscope.api import frames as api
from benthoscope.api.catalogue import Neighbours, NewZone, Zone
from benthoscope.api.fields import MAX_ID, Page
from benthoscope.api.jobs import Task
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.frames import frames, lengths, path
from benthoscope_gateway.frames.expectations import ExpectedDots, ExpectedLength
from benthoscope_gateway.frames.losses import limiting_loss
from benthoscope_gateway.frames.overlap import overlaps, pairs
from benthoscope_gateway.frames.scale import checks, lasers
from benthoscope_gateway.frames.tasks import MEASURE
from benthoscope_gateway.frames.unlinked import mark_volume_unlinked
from benthoscope_gateway.http.access import get, require_person
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BackendsDep,
    Paged,
    PathId,
    QueryId,
)
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.kinds import Nothing
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.volumes.zones import add_zone

router = APIRouter(tags=["frames"])

# These changes can be taken back and touch no verdict, so a caller is asked only if it wants to be.
AllowUncounted = Annotated[
    int | None,
    Query(
        ge=0,
        le=MAX_ID,
        description="How many annotations may leave the counts and Darwin Core. If more would, "
        "nothing is changed, and the error says how many. Default: any number.",
    ),
]


@router.get("/volumes/{volume_id}/optics")
def get_optics(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.Optics:
    with backends.db.reading() as session:
        return path.optics_of(get(session, caller, t.Volume, volume_id))


@router.put("/volumes/{volume_id}/optics")
def set_optics(
    volume_id: PathId, optics: api.Optics, backends: BackendsDep, caller: Annotator
) -> api.Optics:
    """Scales follow at once. Nothing has to be measured again."""
    with backends.db.writing() as session:
        get(session, caller, t.Volume, volume_id).optics = optics.model_dump()
    return optics


@router.get("/volumes/{volume_id}/frame-rules")
def get_frame_rules(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.FrameRules:
    with backends.db.reading() as session:
        return path.rules_of(get(session, caller, t.Volume, volume_id))


@router.put("/volumes/{volume_id}/frame-rules")
def set_frame_rules(
    volume_id: PathId,
    rules: api.FrameRules,
    backends: BackendsDep,
    caller: Annotator,
    allow_loss: AllowUncounted = None,
) -> api.FrameRules:
    """A rule that is left out stays as it is. Nothing has to be measured again."""
    with backends.db.writing() as session:
        volume = lock(session, t.Volume, get(session, caller, t.Volume, volume_id).id)
        given = rules.model_dump(mode="json", exclude_unset=True)
        checked_overlap = path.rules_of(volume).checks_overlap
        with limiting_loss(session, volume, allow_loss):
            volume.frame_rules = (volume.frame_rules or {}) | given
        if path.rules_of(volume).checks_overlap != checked_overlap:
            mark_volume_unlinked(session, volume.id, cuts=True)
        return path.rules_of(volume)


@router.get("/volumes/{volume_id}/scale")
def get_scale_checks(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.ScaleChecks:
    """The laser dots that were found, and the scales that are held back."""
    with backends.db.snapshot() as session:
        return checks.scale_checks(session, get(session, caller, t.Volume, volume_id))


@router.post("/volumes/{volume_id}/lasers")
def rule_on_lasers(
    volume_id: PathId, ruling: api.LaserRuling, backends: BackendsDep, caller: Annotator
) -> api.ScaleChecks:
    """Found dots give a scale only once they are confirmed. Dots that are found later wait anew."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        require_person(session, caller, "rule on laser dots")
        lasers.rule_on_lasers(session, volume, ruling)
    if ruling.decision == api.LaserDecision.UNDO:
        # The dots may have followed an example, which is gone now.
        with backends.db.reading() as session:
            dots = lasers.choose_dots(session, volume_id)
        with backends.db.writing() as session:
            lasers.store_dots(session, volume_id, dots)
    return get_scale_checks(volume_id, backends, caller)


@router.get("/volumes/{volume_id}/overlaps")
def list_overlaps(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    image_id: QueryId = None,
) -> Page[api.OverlapPair]:
    """Each frame that overlaps, with the counted one that shows most of it, and overruled pairs."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return pairs.overlap_page(session, volume, paging, image_id)


@router.put("/images/{image_id}/overlap")
def rule_on_overlap(
    image_id: PathId,
    ruling: api.OverlapRuling,
    backends: BackendsDep,
    caller: Annotator,
    allow_loss: AllowUncounted = None,
) -> api.Frame:
    """The frame may then turn out to overlap another counted frame."""
    with backends.db.writing() as session:
        image, other = (get(session, caller, t.Image, key) for key in (image_id, ruling.other_id))
        require_person(session, caller, "overrule an overlap")
        with limiting_loss(session, image.volume, allow_loss):
            overlaps.rule_on_overlap(session, image, other, ruling.is_distinct)
    return get_frame(image_id, backends, caller)


@router.post("/volumes/{volume_id}/measure", status_code=202)
def measure_frames(volume_id: PathId, caller: Annotator, runner: RunnerDep) -> Task:
    """Looks for laser dots, overlap and surround in the images that are not measured yet."""
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return Task.model_validate(start_task(session, MEASURE, caller, Nothing(), volume=volume))


@router.post("/volumes/{volume_id}/frames", status_code=204)
def change_frames(
    volume_id: PathId,
    change: api.FrameChange,
    backends: BackendsDep,
    caller: Annotator,
    allow_loss: AllowUncounted = None,
) -> None:
    with backends.db.writing() as session:
        if change.fully_searched:
            require_person(session, caller, "say that a frame is fully searched")
        if change.scale_confirmed:
            require_person(session, caller, "confirm an unusual scale")
        volume = get(session, caller, t.Volume, volume_id)
        with limiting_loss(session, volume, allow_loss):
            frames.change_frames(session, volume, change)


@router.get("/images/{image_id}/frame")
def get_frame(image_id: PathId, backends: BackendsDep, caller: Viewer) -> api.Frame:
    with backends.db.snapshot() as session:
        return frames.frame_of(session, get(session, caller, t.Image, image_id))


@router.get("/images/{image_id}/neighbours")
def get_neighbours(image_id: PathId, backends: BackendsDep, caller: Viewer) -> Neighbours:
    with backends.db.snapshot() as session:
        return frames.neighbours_of(session, get(session, caller, t.Image, image_id))


@router.put("/images/{image_id}/lasers")
def set_lasers(
    image_id: PathId,
    drawn: api.LaserDots,
    backends: BackendsDep,
    caller: Annotator,
    expected: ExpectedDots = None,
) -> api.Frame:
    # Choosing the dots of a large volume takes seconds, for which no writer should wait.
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
        require_person(session, caller, "place laser dots. Import a scale instead")
        if drawn.others_follow and not drawn.dots:
            raise InvalidInputError("Give the two dots that the other frames are to follow")
        dots = frames.checked_dots(image, drawn.dots) if drawn.dots else []
        followers = lasers.dots_like(session, image, dots) if drawn.others_follow else None
    with backends.db.writing() as session:
        lasers.draw_dots(
            session, get(session, caller, t.Image, image_id), dots, followers, expected
        )
    return get_frame(image_id, backends, caller)


@router.delete("/images/{image_id}/lasers")
def reset_lasers(
    image_id: PathId, backends: BackendsDep, caller: Annotator, expected: ExpectedDots = None
) -> api.Frame:
    """Goes back to the dots that were found automatically."""
    with backends.db.writing() as session:
        lasers.draw_dots(session, get(session, caller, t.Image, image_id), None, expected=expected)
    return get_frame(image_id, backends, caller)


@router.put("/regions/{region_id}/length")
def set_length(
    region_id: PathId,
    new: api.NewLength,
    backends: BackendsDep,
    caller: Annotator,
    expected: ExpectedLength = None,
) -> api.Length:
    """A region has one length, so this takes the place of an earlier one."""
    with backends.db.writing() as session:
        region = get(session, caller, t.Region, region_id)
        lengths.set_length(session, caller, region, new.line, expected)
    with backends.db.snapshot() as session:
        return lengths.show_length(session, region, new.line)


@router.delete("/regions/{region_id}/length", status_code=204)
def delete_length(
    region_id: PathId, backends: BackendsDep, caller: Annotator, expected: ExpectedLength = None
) -> None:
    with backends.db.writing() as session:
        lengths.set_length(session, caller, get(session, caller, t.Region, region_id), [], expected)


@router.get("/images/{image_id}/lengths")
def list_lengths(
    image_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.Length]:
    with backends.db.snapshot() as session:
        return lengths.length_page(session, get(session, caller, t.Image, image_id), paging)


@router.get("/volumes/{volume_id}/zones")
def list_zones(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Zone]:
    with backends.db.reading() as session:
        query = select(t.Zone).filter_by(volume_id=get(session, caller, t.Volume, volume_id).id)
        return page_by_id(session, query, paging, Zone.model_validate)


@router.post("/volumes/{volume_id}/zones", status_code=201)
def create_zone(
    volume_id: PathId,
    new: NewZone,
    backends: BackendsDep,
    caller: Annotator,
    allow_loss: AllowUncounted = None,
) -> Zone:
    """Nobody is asked about regions that are centred in a zone. Annotations there are kept."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        with limiting_loss(session, volume, allow_loss):
            return Zone.model_validate(add_zone(session, volume, new))


@router.delete("/zones/{zone_id}", status_code=204)
def delete_zone(zone_id: PathId, backends: BackendsDep, caller: Annotator) -> None:
    with backends.db.writing() as session:
        session.delete(get(session, caller, t.Zone, zone_id))
