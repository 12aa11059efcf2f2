"""Reads the frames around some images, and the sightings on them, for linking."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, exists, false, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import JobSettings
from benthoscope.api.review import RejectKind, Status
from benthoscope.arrays import from_halves
from benthoscope.tracking.records import Frame, Sightings
from benthoscope.tracking.windows import window_around
from benthoscope_gateway.annotations.neighbours import CIRCLE_COLUMNS
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.frames.overlap.motions import pixel_links
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.volumes.zones import in_a_zone

# So many links or video frames away from an image, its animals are no longer looked for.
_REACH = 12
# These stand for a detector's score, where a region has none from the latest search.
_PROPOSED, _PASSED_OVER = 0.5, 0.02

Region = Row[*tuple[Any, ...]]


class Searches(NamedTuple):
    """The latest searches of some images, by the jobs that link their findings."""

    rounds: Mapping[tuple[int, int], int]  # by image and job
    job: t.Job | None  # that searched last
    image_ids: set[int]  # that its latest round has searched


class Surroundings(NamedTuple):
    frames: list[Frame]
    regions: list[Region]  # parallel to the sightings
    sightings: Sightings
    left_out: list[Region]  # duplicates, and findings that no queue offers any more


def frames_around(session: Session, volume: t.Volume, image_ids: Collection[int]) -> list[Frame]:
    """Return the frames that may share an animal with these images, in the order of the path."""
    near = _within_reach(session, volume, image_ids)
    links = pixel_links(session, volume, near)
    ruled = select(t.OverlapRuling.image_id).where(among(t.OverlapRuling.image_id, near))
    # Without its time, a frame's motion is not guessed. That is for one that a person has
    # overruled, and for one that nobody has tried to measure yet.
    timeless = {*session.scalars(ruled)}
    frames = [
        Frame(
            key=image.id,
            size=(image.width, image.height),
            links=[(link.earlier_id, link.matrix) for link in links.get(image.id, ())],
            seconds=None
            if image.id in timeless or image.measured_after is None
            else image.video_time_s,
            video=image.filename.rpartition("/")[0],
        )
        for image in (entry.image for entry in path_of(session, volume.id, near))
    ]
    return window_around(frames, image_ids)


def _within_reach(session: Session, volume: t.Volume, image_ids: Collection[int]) -> set[int]:
    near, new = {*image_ids}, {*image_ids}
    sides = (t.Overlap.image_id, t.Overlap.earlier_id), (t.Overlap.earlier_id, t.Overlap.image_id)
    for _ in range(_REACH):
        queries = (select(other).where(among(own, new)) for own, other in sides)
        if not (new := {key for query in queries for key in session.scalars(query)} - near):
            break
        near |= new
    # A video's frames are named in order, and are linked even where their motion is unknown.
    frames = select(t.Image.id).filter_by(volume_id=volume.id)
    frames = frames.where(t.Image.video_time_s.is_not(None))
    names = frames.with_only_columns(t.Image.filename).where(among(t.Image.id, image_ids))
    for name in sorted(session.scalars(names))[:: _REACH // 2]:
        before = frames.where(t.Image.filename < name).order_by(t.Image.filename.desc())
        after = frames.where(t.Image.filename > name).order_by(t.Image.filename)
        near.update(session.scalars(before.limit(_REACH)), session.scalars(after.limit(2 * _REACH)))
    return near


def load(session: Session, volume: t.Volume, frames: Sequence[Frame]) -> Surroundings:
    image_ids = [frame.key for frame in frames]
    searches = _searches(session, volume, image_ids)
    scores, labels = _findings(session, image_ids, searches)
    given = select(t.RegionLabel.region_id, t.RegionLabel.label_id).join(t.Region)
    given = given.where(among(t.Region.image_id, image_ids)).order_by(t.RegionLabel.id.desc())
    labels |= dict(session.execute(given).all())
    regions, left_out = list[Region](), list[Region]()
    for region in _regions(session, image_ids, searches.job):
        is_waiting = region.id in scores and not region.in_a_zone
        is_live = is_waiting or region.status != Status.UNREVIEWED
        is_repeat = region.on_annotation or region.is_duplicate
        (regions if is_live and not is_repeat else left_out).append(region)
    sightings = Sightings(
        frames=np.array([each.image_id for each in regions], np.int64),
        circles=np.array(
            [(each.x, each.y, np.nan if each.is_point else each.r) for each in regions], float
        ).reshape(-1, 3),
        scores=np.array(
            [
                1 if each.status == Status.ACCEPTED else scores.get(each.id, _PASSED_OVER)
                for each in regions
            ],
            float,
        ),
        labels=np.array([labels.get(each.id, 0) for each in regions], np.int64),
        embeddings=from_halves([each.vector for each in regions]),
    )
    frames = [frame._replace(was_searched=frame.key in searches.image_ids) for frame in frames]
    return Surroundings(frames, regions, sightings, left_out)


def _searches(session: Session, volume: t.Volume, image_ids: Collection[int]) -> Searches:
    every = session.scalars(select(t.Job).filter_by(volume_id=volume.id))
    jobs = {job.id: job for job in every if JobSettings.model_validate(job.settings).link_tracks}
    searched = select(t.TaskImage.image_id, t.Task.job_id, t.Task.round).join(t.Task)
    searched = searched.where(among(t.TaskImage.image_id, image_ids), t.TaskImage.was_searched)
    rows = session.execute(searched.where(t.Task.job_id.in_(jobs)).order_by(t.Task.id)).all()
    if not rows:
        return Searches({}, None, set())
    rounds = defaultdict[tuple[int, int], int](int)
    for row in rows:
        rounds[row.image_id, row.job_id] = max(rounds[row.image_id, row.job_id], row.round)
    latest = {row.image_id for row in rows if row[1:] == rows[-1][1:]}
    return Searches(dict(rounds), jobs[rows[-1].job_id], latest)


def _findings(
    session: Session, image_ids: Collection[int], searches: Searches
) -> tuple[dict[int, float], dict[int, int]]:
    """Return the scores and predicted labels of the regions that a queue may still offer."""
    score = t.Score
    said = score.job_id, score.round, score.value, score.label_id
    found = select(t.Region.image_id, score.region_id, *said).join_from(t.Region, score)
    found = found.where(among(t.Region.image_id, image_ids)).order_by(score.id)
    scores, labels = defaultdict[int, float](float), dict[int, int]()
    for image_id, key, job_id, number, value, label_id in session.connection().execute(found):
        latest = searches.rounds.get((image_id, job_id))
        if latest is None or 0 < number < latest:
            continue
        if number < latest:
            value = _PASSED_OVER
        elif number == 0 and label_id is None:  # Novelty is no probability.
            value = _PROPOSED
        scores[key] = max(scores[key], min(value, 1))
        if label_id:
            labels[key] = label_id
    return dict(scores), labels


def _regions(session: Session, image_ids: Collection[int], job: t.Job | None) -> Sequence[Region]:
    region = t.Region
    as_duplicate = t.Verdict.region_id == region.id, t.Verdict.reject_kind == RejectKind.DUPLICATE
    is_duplicate = (region.status == Status.REJECTED) & exists().where(*as_duplicate)
    vector = select(t.Embedding.vector).where(embeddings.of_patch(job) if job else false())
    regions = select(
        region.id,
        *CIRCLE_COLUMNS,
        region.status,
        region.track,
        region.is_linked,
        region.is_doubtful,
        region.clarity,
        region.persistence,
        region.on_annotation,
        is_duplicate.label("is_duplicate"),
        in_a_zone().label("in_a_zone"),
        vector.limit(1).scalar_subquery().label("vector"),
    )
    query = regions.where(among(region.image_id, image_ids)).order_by(region.id)
    return session.connection().execute(query).all()
