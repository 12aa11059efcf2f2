"""What has been found in each frame's part of the seabed, and how far its review has come."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts, Review, ReviewBasis
from benthoscope.api.fields import Page
from benthoscope.api.review import LabelCount, Status
from benthoscope.geometry.shapes import Disc
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.animals import Animal
from benthoscope_gateway.ecology.label_rows import ALL, Key, LabelRows
from benthoscope_gateway.ecology.review_facts import review_facts
from benthoscope_gateway.ecology.reviews import Reviews, reviews_of
from benthoscope_gateway.frames.census import Census, Sighting, sighting_columns, sightings_in
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.frames.records import FrameRecord, derived_fields, images_of
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.finishing import is_waiting
from benthoscope_gateway.labels.tree import taxonomy_of

# An unreviewed candidate with this score is more often an animal than not. That narrows an audit's
# interval, and has no bearing on what is reviewed.
_LIKELY = 0.8
UNLABELLED = "unlabelled"


@dataclass(slots=True, kw_only=True)
class CountedFrame(FrameRecord):
    """It has the fields of the API's `FrameCounts`. Frames that hold the same share their lists."""

    review: Review
    reviewed_by: ReviewBasis | None
    unsearched_label_ids: list[int | None]
    found: int
    annotations: int
    animals: int
    labels: list[LabelCount]
    likely: int

    @property
    def is_reviewed(self) -> bool:
        return self.reviewed_by is not None

    def has_count_of(self, label_id: int | None) -> bool:
        """Whether its count of a label that the volume has is a full one, even if that is zero."""
        return self.is_reviewed and label_id not in self.unsearched_label_ids


@dataclass(frozen=True)
class VolumeCounts:
    frames: list[CountedFrame]  # in the order of the path
    taxonomy: Taxonomy
    level: str | None
    reviews: Reviews
    rows: LabelRows
    census: Census

    def name(self, label_id: int | None) -> str:
        if label_id is None:
            return OBJECT if self.level == OBJECT else UNLABELLED
        return self.taxonomy.name(label_id)

    def is_true_zero(self, frame: CountedFrame, label_id: int) -> bool:
        """Return whether the frame's review can show that this label is absent from it.

        A person who searched the whole frame looked for everything. One who reviewed a detector's
        candidates saw only what the detector was trained on.
        """
        scope = self.reviews.scopes.get(frame.id)
        is_complete = frame.review == Review.COMPLETE
        return is_complete and (scope is None or self.rows.was_trained_on(scope, label_id))


def count_volume(session: Session, volume: t.Volume, level: str | None = None) -> VolumeCounts:
    census = Census(session, volume)
    return _count_frames(session, volume, level, [*census.frames], census)


def fully_counted_images(session: Session, volume: t.Volume) -> set[int]:
    """Return the ids of the images that are reviewed for all of the volume's labels."""
    taxonomy, facts = taxonomy_of(session, volume.project_id), review_facts(session, volume)
    images = select(t.Image.id, t.Image.fully_searched, t.Image.review_withdrawn)
    frames = session.execute(images.filter_by(volume_id=volume.id)).all()
    reviews = reviews_of(session, facts, frames, taxonomy)
    rows = LabelRows(taxonomy, None, facts.used_label_ids)
    return {key for key in reviews.bases if not any(rows.unsearched(reviews.scopes.get(key)))}


def count_page(
    session: Session, volume: t.Volume, level: str | None, paging: Paging
) -> Page[FrameCounts]:
    index, start = frame_index(session, volume), 0
    if paging.after:
        last_id, _ = paging.after
        last = index.of([last_id]).get(last_id)
        if last is None:
            return Page(items=[], next_cursor=None)
        start = last.position + 1
    derived = index.along_path(start, paging.limit + 1)
    page, cursor = paging.cut(derived, lambda frame: (frame.image_id, 0.0))
    image_ids = [frame.image_id for frame in page]
    counts = _count_frames(session, volume, level, image_ids, Census(session, volume, image_ids))
    return Page(items=[*map(FrameCounts.model_validate, counts.frames)], next_cursor=cursor)


def _count_frames(
    session: Session,
    volume: t.Volume,
    level: str | None,
    image_ids: Sequence[int],
    census: Census,
) -> VolumeCounts:
    taxonomy, facts = taxonomy_of(session, volume.project_id), review_facts(session, volume)
    level = taxonomy.level(level) if level else None
    images = images_of(session, image_ids)
    reviews = reviews_of(session, facts, images.values(), taxonomy)
    rows = LabelRows(taxonomy, level, facts.used_label_ids)
    counts = [*_counted_frames(session, images, census, reviews, rows)]
    return VolumeCounts(counts, taxonomy, level, reviews, rows, census)


def _counted_frames(
    session: Session,
    images: Mapping[int, Row[*tuple[Any, ...]]],
    census: Census,
    reviews: Reviews,
    rows: LabelRows,
) -> Iterator[CountedFrame]:
    found: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    for animal in census.animals:
        found[animal.image_id].append(animal.label_ids)
    for each in census.annotations:
        if not census.frames[each.image_id].is_usable:
            found[each.image_id].append(each.label_ids)
    keys_of, label_count = cache(rows.keys_of), cache(LabelCount)

    # In a sparse survey, many frames hold the same.
    @cache
    def tally(animals: tuple[tuple[int, ...], ...]) -> tuple[int, list[LabelCount]]:
        own = Counter([key for label_ids in animals for key in keys_of(label_ids)])
        return own.pop(ALL, 0), [label_count(label_id=k, count=n) for k, n in own.most_common()]

    annotations = Counter(each.image_id for each in census.annotations)
    candidates = likely_in(session, census.frames)
    likely = Counter(each.image_id for each in census.further_animals(candidates))
    judged = _images_with_verdicts(session, images.keys() - reviews.bases.keys()).union(found)
    for key, image in images.items():
        if basis := reviews.bases.get(key):
            review = Review.COMPLETE
        else:
            review = Review.PARTIAL if key in judged else Review.UNREVIEWED
        own = tuple(found.get(key, ()))
        animals, labels = tally(own)
        yield CountedFrame(
            *image,
            *derived_fields(census.frames[key]),
            review=review,
            reviewed_by=basis,
            unsearched_label_ids=rows.unsearched(reviews.scopes.get(key)),
            found=len(own),
            annotations=annotations.get(key, 0),
            animals=animals,
            labels=labels,
            likely=likely.get(key, 0),
        )


def found_on(frames: Iterable[CountedFrame]) -> Counter[Key]:
    found: dict[Key, int] = defaultdict(int)
    for frame in frames:
        found[ALL] += frame.animals
        for each in frame.labels:
            found[each.label_id] += each.count
    return Counter(found)


def found_in(session: Session, image_ids: Sequence[int]) -> Iterator[tuple[int, Animal]]:
    """Yield the annotations outside the zones, each with the id of the image that it is on."""
    for each in sightings_in(session, image_ids, t.Region.status == Status.ACCEPTED):
        yield each.image_id, Animal(Disc(each.x, each.y, each.r), each.label_ids)


def likely_in(session: Session, image_ids: Collection[int]) -> list[Sighting]:
    """Return the candidates that wait for review and have a high score from the last search."""
    region = t.Region
    scored = (
        select(*sighting_columns(), t.Score.label_id, t.Score.job_id, t.Score.round)
        .join(t.Score.region)
        .where(among(region.image_id, image_ids), *is_waiting())
        .where(t.Score.round > 0, t.Score.value >= _LIKELY)
    )
    rows = session.execute(scored).all()
    latest = _last_searches(session, {row.image_id for row in rows})
    return [
        Sighting._make((*row[:-3], (row.label_id,) if row.label_id else ()))
        for row in rows
        if latest.get(row.image_id) == (row.job_id, row.round)
    ]


def _last_searches(
    session: Session, image_ids: Collection[int]
) -> dict[int, tuple[int | None, int]]:
    """Return the job and round of the last detector that has searched each image."""
    searches = (
        select(t.TaskImage.image_id, t.Task.job_id, t.Task.round)
        .join(t.Task)
        .where(among(t.TaskImage.image_id, image_ids), t.TaskImage.was_searched)
        .where(t.Task.round > 0, t.Task.model_id.is_not(None))
        .order_by(t.Task.id)
    )
    return {image_id: (job_id, number) for image_id, job_id, number in session.execute(searches)}


def _images_with_verdicts(session: Session, image_ids: Collection[int]) -> set[int]:
    judged = t.Region.status.in_([each for each in Status if each != Status.UNREVIEWED])
    images = select(t.Region.image_id).where(judged, among(t.Region.image_id, image_ids))
    return set(session.scalars(images.distinct()))
