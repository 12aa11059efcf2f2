"""What has been found in each frame, and how far its review has come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts, Review, ReviewBasis
from benthoscope.api.fields import Page
from benthoscope.api.frames import Frame
from benthoscope.api.review import LabelCount, Status
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.label_rows import ALL, Key, LabelRows
from benthoscope_gateway.ecology.label_rows import Animal as Animal
from benthoscope_gateway.ecology.label_rows import labelling as labelling
from benthoscope_gateway.ecology.reviews import Reviews, reviews_of
from benthoscope_gateway.frames.frames import frames_of
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.finishing import is_waiting
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.zones import in_a_zone

# An unreviewed candidate with this score is more often an animal than not. That narrows an audit's
# interval, and has no bearing on what is reviewed.
_LIKELY = 0.8
_READ_AT_ONCE = 10_000
UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class Census:
    frames: list[FrameCounts]  # in the order of the track
    taxonomy: Taxonomy
    level: str | None
    reviews: Reviews
    rows: LabelRows

    def name(self, label_id: int | None) -> str:
        if label_id is None:
            return OBJECT if self.level == OBJECT else UNLABELLED
        return self.taxonomy.name(label_id)

    def is_true_zero(self, frame: FrameCounts, label_id: int) -> bool:
        """Whether the frame's review can show that this label is absent from it.

        A person who searched the whole frame looked for everything. One who reviewed a detector's
        candidates saw only what the detector was taught.
        """
        sought = self.reviews.sought.get(frame.id)
        is_complete = frame.review == Review.COMPLETE
        return is_complete and (sought is None or self.rows.was_taught(sought, label_id))


def take_census(session: Session, volume: t.Volume, level: str | None = None) -> Census:
    frames = frames_of(session, volume)
    return _census(session, volume, level, frames, frames)


def fully_counted_images(session: Session, volume: t.Volume) -> set[int]:
    """Return the ids of the images that are reviewed for all of the volume's labels."""
    census = _census(session, volume, None, frames_of(session, volume), wanted=())
    return {
        image_id
        for image_id in census.reviews.bases
        if not any(census.rows.unsearched(census.reviews.sought.get(image_id)))
    }


def count_page(
    session: Session, volume: t.Volume, level: str | None, paging: Paging
) -> Page[FrameCounts]:
    later = frames = frames_of(session, volume)
    if after := paging.after:
        later = [*dropwhile(lambda frame: frame.id != after[0], frames)][1:]
    page, cursor = paging.cut(later, lambda frame: (frame.id, 0.0))
    return Page(items=_census(session, volume, level, frames, page).frames, next_cursor=cursor)


def _census(
    session: Session,
    volume: t.Volume,
    level: str | None,
    frames: Sequence[Frame],
    wanted: Sequence[Frame],
) -> Census:
    """Count the `wanted` ones among the volume's `frames`."""
    taxonomy = taxonomy_of(session, volume.project_id)
    level = level and taxonomy.level(level)
    reviews = reviews_of(session, volume, frames, taxonomy)
    used = select(t.RegionLabel.label_id).join(t.Region).join(t.Image).distinct()
    used = used.where(t.Image.volume_id == volume.id, t.Region.status == Status.ACCEPTED)
    rows = LabelRows(taxonomy, level, session.scalars(used) if reviews.sought else ())
    counts = [
        frame
        for start in range(0, len(wanted), _READ_AT_ONCE)
        for frame in _counts(session, wanted[start : start + _READ_AT_ONCE], reviews, rows)
    ]
    return Census(counts, taxonomy, level, reviews, rows)


def _counts(
    session: Session, frames: Sequence[Frame], reviews: Reviews, rows: LabelRows
) -> Iterator[FrameCounts]:
    image_ids = [frame.id for frame in frames]
    found: Counter[int] = Counter()
    by_row: dict[int, Counter[Key]] = defaultdict(Counter)
    for image_id, animal in found_in(session, image_ids):
        found[image_id] += 1
        by_row[image_id].update(rows.keys_of(animal))
    likely = Counter(image_id for image_id, _ in likely_in(session, image_ids))
    judged = _judged(session, image_ids)
    for frame in frames:
        basis, own = reviews.bases.get(frame.id), by_row[frame.id]
        if basis and basis != ReviewBasis.DRAWING:
            review = Review.COMPLETE
        else:
            review = Review.PARTIAL if frame.id in judged else Review.UNREVIEWED
        yield FrameCounts(
            **vars(frame),
            review=review,
            reviewed_by=basis,
            unsearched_label_ids=rows.unsearched(reviews.sought.get(frame.id)),
            found=found[frame.id],
            animals=own.pop(ALL, 0),
            labels=[LabelCount(label_id=key, count=count) for key, count in own.most_common()],
            likely=likely[frame.id],
        )


def found_on(frames: Iterable[FrameCounts]) -> Counter[Key]:
    found: Counter[Key] = Counter()
    for frame in frames:
        found[ALL] += frame.animals
        found.update({each.label_id: each.count for each in frame.labels})
    return found


def found_in(session: Session, image_ids: Sequence[int]) -> Iterator[tuple[int, Animal]]:
    """The annotations outside the zones, each with its image's id."""
    region = t.Region
    rows = (
        select(region.id, region.image_id, region.x, region.y, region.r, t.RegionLabel.label_id)
        .outerjoin(t.RegionLabel)
        .where(region.status == Status.ACCEPTED, region.image_id.in_(image_ids), ~in_a_zone())
        .order_by(region.id)
        .execution_options(yield_per=_READ_AT_ONCE)
    )
    for (_, image_id, *circle), own in groupby(session.execute(rows), lambda row: row[:5]):
        yield image_id, [*circle, *(row.label_id for row in own if row.label_id)]


def likely_in(session: Session, image_ids: Sequence[int]) -> Iterator[tuple[int, Animal]]:
    """The candidates that wait for review, and that the last detector on their image trusts."""
    region, latest = t.Region, _searched(session, image_ids)
    rows = (
        select(region.image_id, t.Score.job_id, t.Score.round, t.Score.label_id)
        .add_columns(region.x, region.y, region.r)
        .join(t.Score.region)
        .where(region.image_id.in_(image_ids), *is_waiting())
        .where(t.Score.round > 0, t.Score.value >= _LIKELY)
    )
    for image_id, job_id, number, label_id, *circle in session.execute(rows):
        if latest.get(image_id) == (job_id, number):
            yield image_id, [*circle, *filter(None, [label_id])]


def _searched(session: Session, image_ids: Sequence[int]) -> dict[int, tuple[int | None, int]]:
    """For each image that a detector has searched, the last one's job and round."""
    searches = (
        select(t.TaskImage.image_id, t.Task.job_id, t.Task.round)
        .join(t.Task)
        .where(t.TaskImage.image_id.in_(image_ids), t.TaskImage.was_searched)
        .where(t.Task.round > 0, t.Task.model_id.is_not(None))
        .order_by(t.Task.id)
    )
    return {image_id: (job_id, number) for image_id, job_id, number in session.execute(searches)}


def _judged(session: Session, image_ids: Sequence[int]) -> set[int]:
    judged = t.Region.status.in_([each for each in Status if each != Status.UNREVIEWED])
    images = select(t.Region.image_id).where(judged, t.Region.image_id.in_(image_ids))
    return set(session.scalars(images.distinct()))
