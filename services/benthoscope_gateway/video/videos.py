"""The API's records of videos and their frames, and taking a further frame."""

from collections.abc import Sequence
from contextlib import suppress

import av
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api import videos as api
from benthoscope.api.fields import Page
from benthoscope.errors import ConflictError, UnreadableImageError
from benthoscope.video.container import opened
from benthoscope.video.files import VideoFile
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.paging import Paging, page_by_id
from benthoscope_gateway.volumes.adding.intake import Intake
from benthoscope_gateway.volumes.video.exclusions import exclusions_of
from benthoscope_gateway.volumes.video.video_sources import frames_of, require_source, source_of
from benthoscope_gateway.volumes.video.videos import VideoIntake

# So that a video's last stored frame lies inside it.
_AFTER_LAST_FRAME_S = 0.1


def video_page(session: Session, volume: t.Volume, paging: Paging) -> Page[api.Video]:
    videos = select(t.Video).filter_by(volume_id=volume.id)
    return page_by_id(session, videos, paging, lambda video: _show(session, video))


def details_of(backends: Backends, volume: t.Volume, video: t.Video) -> api.VideoDetails:
    with backends.db.reading() as session:
        shown = _show(session, video)
        exclusions = [*map(api.Exclusion.model_validate, exclusions_of(session, video.id))]
    file = source_of(backends, volume, video)
    # After a break in the time stamps, the first and the last say nothing of the length.
    if file and video.length_s is None and video.clock_ends_s is None:
        shown.length_s = max(shown.length_s, _estimated_length_s(file))
    return api.VideoDetails(**dict(shown), has_file=file is not None, exclusions=exclusions)


def _show(session: Session, video: t.Video) -> api.Video:
    frames = select(func.count(), func.max(t.Image.video_time_s)).where(frames_of(video))
    count, last_s = session.execute(frames).one()
    return api.Video(
        id=video.id,
        volume_id=video.volume_id,
        filename=video.filename,
        start=video.start,
        length_s=max(video.length_s or 0, (last_s or 0) + _AFTER_LAST_FRAME_S),
        frame_count=count,
    )


def _estimated_length_s(file: VideoFile) -> float:
    with suppress(UnreadableImageError), opened(file) as container:
        return min((container.file.duration or 0) / av.time_base, api.MAX_SECONDS)
    return 0


def frame_rows(video: t.Video) -> Select[int, str, int, int, float | None, bool]:
    """Return a query whose rows have the fields of `api.VideoFrame`."""
    return select(
        t.Image.id.label("image_id"),
        t.Image.filename,
        t.Image.width.label("image_width"),
        t.Image.height.label("image_height"),
        t.Image.video_time_s.label("seconds"),
        t.Image.unusable,
    ).where(frames_of(video))


def frames_around(
    session: Session, video: t.Video, start_s: float, end_s: float
) -> list[api.VideoFrame]:
    """Return the frames of a stretch and the nearest on either side, in the order of time."""
    rows, time = frame_rows(video), t.Image.video_time_s
    queries = (
        rows.where(time < start_s).order_by(time.desc()).limit(api.FRAMES_BESIDE),
        rows.where(time.between(start_s, end_s)),
        rows.where(time > end_s).order_by(time).limit(api.FRAMES_BESIDE),
    )
    frames = (api.VideoFrame.model_validate(row) for q in queries for row in session.execute(q))
    return sorted(frames, key=lambda frame: frame.seconds)


def frame_page(session: Session, video: t.Video, paging: Paging) -> Page[api.VideoFrame]:
    after_id = paging.after[0] if paging.after else 0
    later = frame_rows(video).where(t.Image.id > after_id).order_by(t.Image.id)
    rows = session.execute(later.limit(paging.limit + 1))
    frames: Sequence[api.VideoFrame] = [*map(api.VideoFrame.model_validate, rows)]
    frames, cursor = paging.cut(frames, lambda frame: (frame.image_id, 0.0))
    return Page(items=list(frames), next_cursor=cursor)


def take_frame(
    backends: Backends, volume: t.Volume, video: t.Video, seconds: float
) -> api.VideoFrame:
    file = require_source(backends, volume, video)
    intake = VideoIntake(Intake(backends, volume), backends.db.writing)
    try:
        image_id = intake.take_frames(file, video.id, [seconds]).get(seconds)
    except UnreadableImageError as error:
        raise ConflictError(f"No frame can be taken from {video.filename}: {error}") from error
    if image_id is None:
        raise ConflictError(
            f"The video has no frame at {seconds:,.3f} s, or that frame was deleted from the volume"
        )
    with backends.db.reading() as session:
        row = session.execute(frame_rows(video).where(t.Image.id == image_id)).one()
    return api.VideoFrame.model_validate(row)
