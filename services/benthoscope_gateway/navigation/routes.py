"""Navigation logs, the starts of videos, and counts along the path."""

import json
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api import navigation as api
from benthoscope.api.catalogue import Metadata
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.fields import Name, Page
from benthoscope.errors import naming
from benthoscope.formats.documents import validating
from benthoscope.formats.tables import table_lines
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.ecology.counts import VolumeCounts, count_volume
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    Paged,
    PathId,
    QueryLevel,
    RawBody,
    file_reply,
)
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.navigation.clocks import applied_logs, on_true_time
from benthoscope_gateway.navigation.path_counts import PathCounter
from benthoscope_gateway.navigation.tables import segment_rows
from benthoscope_gateway.navigation.tasks import JOIN, JoiningParameters
from benthoscope_gateway.tasks.replies import ACCEPTED, Work, WorkDep
from benthoscope_gateway.volumes.metadata.navigation_logs import folder_of, keep_log, log_of
from benthoscope_gateway.volumes.metadata.positions import place_all
from benthoscope_gateway.volumes.video.videos import move_frames

router = APIRouter(tags=["navigation"])

_LOGS = "/volumes/{volume_id}/navigation-logs"


@router.get(_LOGS)
def list_navigation_logs(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.NavigationLog]:
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        logs = select(t.NavigationLog).filter_by(volume_id=volume.id)
        return page_by_id(session, logs, paging, api.NavigationLog.model_validate)


@router.post(_LOGS, status_code=201, openapi_extra=BINARY_BODY, dependencies=LONG)
def add_navigation_log(
    volume_id: PathId, data: RawBody, backends: BackendsDep, caller: Admin, name: Name = "a log"
) -> api.NavigationLog:
    """The body is a table or a GPX file. It is only kept: preview it, and then apply it."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    with naming(name):
        return api.NavigationLog.model_validate(keep_log(backends, volume, name, data))


@router.post(f"{_LOGS}/{{log_id}}/preview", response_model=api.LogPreview, responses=ACCEPTED)
def preview_navigation_log(
    volume_id: PathId,
    log_id: PathId,
    options: api.LogOptions,
    backends: BackendsDep,
    work: WorkDep,
    caller: Admin,
) -> Response:
    """What the log would give the images with these options. Nothing is changed."""
    asked = JoiningParameters(log_id=log_id, options=options, applies=False)
    return _join(backends, work, caller, volume_id, asked)


@router.put(f"{_LOGS}/{{log_id}}", response_model=api.LogPreview, responses=ACCEPTED)
def apply_navigation_log(
    volume_id: PathId,
    log_id: PathId,
    options: api.LogOptions,
    backends: BackendsDep,
    work: WorkDep,
    caller: Admin,
) -> Response:
    """Gives the images, and later ones too, its values. The options replace any earlier ones."""
    asked = JoiningParameters(log_id=log_id, options=options, applies=True)
    return _join(backends, work, caller, volume_id, asked)


def _join(
    backends: Backends, work: Work, caller: Caller, volume_id: int, asked: JoiningParameters
) -> Response:
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        log = log_of(session, volume, asked.log_id)
    return work.run(JOIN, caller, asked, volume=volume, title=f"Reading {log.name}")


@router.delete(f"{_LOGS}/{{log_id}}", status_code=204, dependencies=LONG)
def remove_navigation_log(
    volume_id: PathId, log_id: PathId, backends: BackendsDep, caller: Admin
) -> None:
    """The images get back what they had from elsewhere, or from other logs."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        log = log_of(session, volume, log_id)
        log.is_applied = False
    # The record goes last, so that a removal which is interrupted can be repeated.
    place_all(backends, volume_id)
    backends.store.delete_under(folder_of(volume, log))
    with backends.db.writing() as session:
        session.execute(delete(t.NavigationLog).filter_by(id=log_id))


@router.put("/videos/{video_id}/start", status_code=204, dependencies=LONG)
def set_video_start(
    video_id: PathId, stated: api.VideoStart, backends: BackendsDep, caller: Admin
) -> None:
    """State when a video began. Its frames get their times, apart from those that were imported."""
    with validating("The start"):
        start = Metadata(taken_at=stated.start)
    with backends.db.writing() as session:
        video = lock(session, t.Video, get(session, caller, t.Video, video_id).id)
        video.stated_start, video.has_time_zone = start.taken_at, bool(start.has_time_zone)
        # It no longer follows from the other chapters of its recording.
        video.recording = None
        move_frames(session, video, start.taken_at)
        video.start = start.taken_at
    place_all(backends, video.volume_id)


async def _size(
    length_m: Annotated[float | None, Query(description="Of a segment.")] = None,
    duration_s: Annotated[float | None, Query(description="In place of a length.")] = None,
) -> api.SegmentSize | None:
    if length_m is None and duration_s is None:
        return None
    with validating("The segments' size"):
        return api.SegmentSize(length_m=length_m, duration_s=duration_s)


_Size = Annotated[api.SegmentSize | None, Depends(_size)]


def _counts(
    backends: Backends, session: Session, volume: t.Volume, level: str | None
) -> VolumeCounts:
    logs = applied_logs(session, backends.store, volume)
    return on_true_time(session, volume, logs, count_volume(session, volume, level))


@router.get("/volumes/{volume_id}/segments", dependencies=LONG)
def get_segments(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, size: _Size, level: QueryLevel = None
) -> api.PathCounts:
    """Lengths, counts and densities along the path. The size defaults to the volume's."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return PathCounter(session, volume, _counts(backends, session, volume, level), size).shown()


@router.get(
    "/volumes/{volume_id}/segments/table",
    response_class=Response,
    responses=file_reply("text/csv"),
    dependencies=LONG,
)
def download_segments(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, size: _Size, level: QueryLevel = None
) -> Response:
    """The same as a CSV table, with a row for each stretch and label."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        counter = PathCounter(session, volume, _counts(backends, session, volume, level), size)
    lines = (line.encode() for line in table_lines(segment_rows(counter)))
    reply = download(lines, f"segments-{volume_id}.csv")
    held = [f"There are no densities. {counter.hold}"] if counter.hold else []
    reply.headers[NOTES_HEADER] = json.dumps([*held, *counter.notes()])
    return reply


@router.put("/volumes/{volume_id}/segment-size")
def set_segment_size(
    volume_id: PathId, size: api.SegmentSize, backends: BackendsDep, caller: Annotator
) -> api.SegmentSize:
    """The size of the segments in the report, and wherever no other is asked for."""
    with backends.db.writing() as session:
        get(session, caller, t.Volume, volume_id).segment_size = size.model_dump()
    return size
