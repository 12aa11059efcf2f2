"""Excluded stretches of a video, such as the descent. Their frames are unusable."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.videos import MAX_EXCLUSIONS
from benthoscope.errors import TooLargeError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import update_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.volumes.video.video_sources import frames_of

_Sessions = Callable[[], AbstractContextManager[Session]]


def exclusions_of(session: Session, video_id: int) -> Sequence[t.VideoExclusion]:
    own = select(t.VideoExclusion).filter_by(video_id=video_id)
    return session.scalars(own.order_by(t.VideoExclusion.start_s, t.VideoExclusion.end_s)).all()


def is_excluded(session: Session, video_id: int, seconds: float) -> bool:
    """Return whether a frame at this time is unusable from the start. Lock the video first."""
    return any(each.covers(seconds) for each in exclusions_of(session, video_id))


def exclude(session: Session, video: t.Video, start_s: float, end_s: float) -> None:
    """Exclude a stretch, with both of its ends. Doing it again changes nothing."""
    lock(session, t.Video, video.id)
    others = exclusions_of(session, video.id)
    if any((each.start_s, each.end_s) == (start_s, end_s) for each in others):
        return
    if len(others) >= MAX_EXCLUSIONS:
        raise TooLargeError(f"A video can have {MAX_EXCLUSIONS:,} excluded stretches at most")
    frames = _frames_between(session, video, start_s, end_s)
    already = [
        seconds
        for _, seconds, unusable in frames
        if unusable and all(seconds in e.unusable_before_s for e in others if e.covers(seconds))
    ]
    session.add(
        t.VideoExclusion(video_id=video.id, start_s=start_s, end_s=end_s, unusable_before_s=already)
    )
    update_rows(session, t.Image, {key: {"unusable": True} for key, _, was in frames if not was})


def take_back(session: Session, video: t.Video, start_s: float, end_s: float) -> None:
    """End an exclusion, if there is one. Frames that are unusable for another reason stay so."""
    lock(session, t.Video, video.id)
    others = list(exclusions_of(session, video.id))
    ended = next((each for each in others if (each.start_s, each.end_s) == (start_s, end_s)), None)
    if ended is None:
        return
    others.remove(ended)
    already = set(ended.unusable_before_s)
    freed = {
        key: {"unusable": False}
        for key, seconds, unusable in _frames_between(session, video, start_s, end_s)
        if unusable and seconds not in already and not any(e.covers(seconds) for e in others)
    }
    update_rows(session, t.Image, freed)
    session.delete(ended)


@contextmanager
def holding_for_arrivals(
    reading: _Sessions, writing: _Sessions, volume_ids: Sequence[int]
) -> Iterator[None]:
    """Apply to each other the frames and the exclusions that the block adds to these volumes."""
    pairs = select(t.Video, t.VideoExclusion).join(t.VideoExclusion)
    pairs = pairs.where(t.Video.volume_id.in_(volume_ids))
    with reading() as session:
        last_id = session.scalar(select(func.max(t.Image.id))) or 0
        known = {(e.video_id, e.start_s, e.end_s) for _, e in session.execute(pairs)}
    yield
    with writing() as session:
        for video, each in session.execute(pairs).all():
            is_new = (video.id, each.start_s, each.end_s) not in known
            frames = _frames_between(session, video, each.start_s, each.end_s)
            due = (key for key, _, unusable in frames if not unusable and (is_new or key > last_id))
            update_rows(session, t.Image, {key: {"unusable": True} for key in due})


def _frames_between(
    session: Session, video: t.Video, start_s: float, end_s: float
) -> list[tuple[int, float, bool]]:
    columns = select(t.Image.id, t.Image.video_time_s, t.Image.unusable)
    rows = session.execute(
        columns.where(frames_of(video), t.Image.video_time_s.between(start_s, end_s))
    )
    return [(key, seconds or 0, unusable) for key, seconds, unusable in rows]
