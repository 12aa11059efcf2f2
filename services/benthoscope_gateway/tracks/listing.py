"""Lists a track's sightings, and the tracks of a volume or a video."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.fields import Page
from benthoscope.api.review import Region, Status
from benthoscope.api.tracks import Track
from benthoscope_gateway.annotations import regions
from benthoscope_gateway.annotations.sightings import is_best
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.video.video_sources import frames_of


def sightings_page(
    session: Session, caller: Caller, region: t.Region, paging: Paging
) -> Page[Region]:
    """Return a page of the region's track, in the order of the path."""
    same = t.Region.track == region.track if region.track else t.Region.id == region.id
    rows = session.execute(select(t.Region.id, t.Region.image_id).where(same)).all()
    path = path_of(session, region.image.volume_id, [row.image_id for row in rows])
    places = {entry.image.id: float(place) for place, entry in enumerate(path)}
    ordered = sorted((places[image_id], key) for key, image_id in rows if image_id in places)
    later = [each for each in ordered if not paging.after or each > paging.after[::-1]]
    page, cursor = paging.cut(later[: paging.limit + 1], lambda each: each[::-1])
    items = regions.regions_by_id(session, caller, [key for _, key in page])
    return Page(items=items, next_cursor=cursor)


def tracks_page(
    session: Session, volume: t.Volume, video: t.Video | None, status: Status | None, paging: Paging
) -> Page[Track]:
    """Return a page of tracks. With a video, only the sightings in it count."""
    is_within = frames_of(video) if video else t.Image.volume_id == volume.id
    images = select(t.Image.id).where(is_within).correlate(None)

    def rival(other: type[t.Region]) -> Iterable[ColumnElement[bool]]:
        score = aliased(t.Score)
        is_found = select(score.id).where(score.region_id == other.id).correlate(other).exists()
        yield (other.status != Status.UNREVIEWED) | (is_found & ~other.on_annotation)
        if video:
            yield other.image_id.in_(images)

    query = select(t.Region).join(t.Image).where(is_within, regions.LISTED, regions.DISTINCT)
    query = query.where(is_best(rival), *([t.Region.status == status] if status else []))
    best, cursor = rows_by_id(session, query, paging)
    seconds = t.Image.video_time_s
    spans = select(t.Region.track, func.count(), func.min(seconds), func.max(seconds)).join(t.Image)
    spans = spans.where(is_within, t.Region.track.in_({each.track for each in best} - {None}))
    by_name = {name: rest for name, *rest in session.execute(spans.group_by(t.Region.track))}
    scores = {score.region_id: score for score in regions.latest_detections(session, best)}
    taxonomy = taxonomy_of(session, volume.project_id)

    def show(region: t.Region) -> Track:
        best_s, score = region.image.video_time_s, scores.get(region.id)
        count, first_s, last_s = by_name.get(region.track, (1, best_s, best_s))
        return Track(
            track=region.track,
            region_id=region.id,
            image_id=region.image_id,
            sightings=count,
            status=region.status,
            label_ids=region.label_ids,
            score=score.value if score else None,
            predicted_label_id=regions.predicted_label(score, taxonomy),
            first_s=first_s,
            last_s=last_s,
            best_s=best_s,
        )

    return Page(items=[*map(show, best)], next_cursor=cursor)
