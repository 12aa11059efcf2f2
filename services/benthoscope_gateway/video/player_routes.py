"""Playing videos, taking further frames from them, and excluding stretches."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from benthoscope.api import videos as api
from benthoscope.api.fields import Page
from benthoscope.api.jobs import TaskState
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.video.pieces import Piece
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.losses import limiting_loss
from benthoscope_gateway.frames.routes import AllowUncounted
from benthoscope_gateway.frames.tasks import MEASURE
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, file_reply
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.kinds import Nothing
from benthoscope_gateway.tasks.runner import Runner
from benthoscope_gateway.tasks.starting import latest_in_series, start_task
from benthoscope_gateway.video import videos
from benthoscope_gateway.video.pieces import in_turn, piece_of
from benthoscope_gateway.video.scenes import scene_of
from benthoscope_gateway.video.views import views_of
from benthoscope_gateway.volumes.video import exclusions
from benthoscope_gateway.volumes.video.video_sources import frames_of, require_source
from benthoscope_gateway.volumes.volumes import VOLUME_SERIES

router = APIRouter(tags=["video"])

_Second = Annotated[int, Path(ge=0, le=api.MAX_SECONDS)]
_Format = Annotated[api.PieceFormat, Query(alias="format")]


def _video(backends: Backends, caller: Caller, video_id: int) -> tuple[t.Volume, t.Video]:
    with backends.db.reading() as session:
        video = get(session, caller, t.Video, video_id)
        return session.get_one(t.Volume, video.volume_id), video


@router.get("/volumes/{volume_id}/videos")
def list_videos(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.Video]:
    with backends.db.reading() as session:
        return videos.video_page(session, get(session, caller, t.Volume, volume_id), paging)


@router.get("/videos/{video_id}")
def get_video(video_id: PathId, backends: BackendsDep, caller: Viewer) -> api.VideoDetails:
    return videos.details_of(backends, *_video(backends, caller, video_id))


@router.get(
    "/videos/{video_id}/pieces/{second}",
    response_class=Response,
    responses=file_reply("video/mp4", "video/webm"),
    dependencies=LONG,
)
async def get_video_piece(
    video_id: PathId,
    second: _Second,
    backends: BackendsDep,
    caller: Viewer,
    kind: _Format = api.PieceFormat.MP4,
) -> Response:
    """One second of the video, at most 1,280 px wide and high, as its frames are shown.

    The header `Benthoscope-Frame-Times` lists the true time of each picture. After the video's end
    the answer is 404, and if its file is gone 409.
    """
    volume, video = await run_in_threadpool(_video, backends, caller, video_id)
    piece = await _piece(backends, volume, video, second, kind)
    headers = {api.FRAME_TIMES_HEADER: ",".join(map(str, piece.times))}
    return Response(piece.data, headers=headers, media_type=f"video/{kind}")


@router.get("/videos/{video_id}/pieces/{second}/views", dependencies=LONG)
async def get_video_views(
    video_id: PathId,
    second: _Second,
    backends: BackendsDep,
    caller: Viewer,
    kind: _Format = api.PieceFormat.MP4,
) -> api.Views:
    """How to carry a scene's shapes onto that piece. It is fastest after the piece itself."""
    volume, video = await run_in_threadpool(_video, backends, caller, video_id)
    piece = await _piece(backends, volume, video, second, kind)
    return await in_turn(lambda: views_of(backends, volume, video, piece))


async def _piece(
    backends: Backends, volume: t.Volume, video: t.Video, second: int, kind: api.PieceFormat
) -> Piece:
    file = await run_in_threadpool(require_source, backends, volume, video)
    if (piece := await piece_of(video, file, second, kind)) is None:
        raise NotFoundError(f"The video ends before {second:,} s")
    return piece


@router.get("/videos/{video_id}/frames")
def list_video_frames(
    video_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.VideoFrame]:
    """The volume's images that were taken from this video, in the order of their ids."""
    with backends.db.reading() as session:
        return videos.frame_page(session, get(session, caller, t.Video, video_id), paging)


@router.post("/videos/{video_id}/frames", dependencies=LONG)
def take_video_frame(
    video_id: PathId,
    moment: api.Moment,
    backends: BackendsDep,
    caller: Annotator,
    runner: RunnerDep,
) -> api.VideoFrame:
    """Gives the frame that is shown at that time, and adds it to the volume if it is new."""
    volume, video = _video(backends, caller, video_id)
    frame = videos.take_frame(backends, volume, video, moment.seconds)
    _measure_like_the_others(runner, caller, video, frame.image_id)
    return frame


def _measure_like_the_others(runner: Runner, caller: Caller, video: t.Video, image_id: int) -> None:
    """One unmeasured frame would hold back the densities of the whole volume."""
    measured = select(t.Image.id).where(frames_of(video), t.Image.measured_after.is_not(None))
    with suppress(ConflictError), runner.queueing() as session:
        is_new = session.get_one(t.Image, image_id).measured_after is None
        latest = latest_in_series(session, video.volume_id, VOLUME_SERIES)
        # A task that has failed could not be retried after another.
        is_free = latest is None or latest.state == TaskState.SUCCEEDED
        if is_new and is_free and session.scalar(measured.limit(1)):
            volume = session.get_one(t.Volume, video.volume_id)
            start_task(session, MEASURE, caller, Nothing(), volume=volume)


@router.get("/videos/{video_id}/scene")
def get_scene(
    video_id: PathId,
    stretch: Annotated[api.SceneChoice, Query()],
    backends: BackendsDep,
    caller: Viewer,
) -> api.Scene:
    """The shapes to draw over up to 30 seconds of the video. Rejected ones are left out."""
    with backends.db.reading() as session:
        video = get(session, caller, t.Video, video_id)
        if stretch.end_s - stretch.start_s > api.MAX_SCENE_S:
            raise InvalidInputError(f"A scene can last {api.MAX_SCENE_S} seconds at most")
        only = get(session, caller, t.Region, stretch.region_id) if stretch.region_id else None
        return scene_of(session, video, stretch, only)


@router.post("/videos/{video_id}/exclusions", status_code=204)
def exclude_stretch(
    video_id: PathId,
    stretch: api.Stretch,
    backends: BackendsDep,
    caller: Annotator,
    allow_loss: AllowUncounted = None,
) -> None:
    """Its frames become unusable, also those that are taken later. Repeating it is harmless."""
    with backends.db.writing() as session:
        video = get(session, caller, t.Video, video_id)
        with limiting_loss(session, session.get_one(t.Volume, video.volume_id), allow_loss):
            exclusions.exclude(session, video, stretch.start_s, stretch.end_s)


@router.delete("/videos/{video_id}/exclusions", status_code=204)
def include_stretch(
    video_id: PathId,
    stretch: Annotated[api.Stretch, Query()],
    backends: BackendsDep,
    caller: Annotator,
) -> None:
    """Takes back the exclusion with these ends. Frames that were unusable before it stay so."""
    with backends.db.writing() as session:
        video = get(session, caller, t.Video, video_id)
        exclusions.take_back(session, video, stretch.start_s, stretch.end_s)
