"""What has been found in each frame, and how far its review has come."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import FrameCounts, Review
from benthoscope.api.fields import Page
from benthoscope.api.frames import Frame
from benthoscope.api.review import LabelCount, Status
from benthoscope.taxonomy import OBJECT, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.ecology.frames import frames_of
from benthoscope_gateway.usecases.labels import taxonomy_of
from benthoscope_gateway.usecases.paging import Paging
from benthoscope_gateway.usecases.zones import in_a_zone

# An unreviewed candidate with this score is more often an animal than not.
_LIKELY = 0.8
_READ_AT_ONCE = 10_000
UNLABELLED = "unlabelled"

# x, y, r and its label ids.
Animal = list[float]


@dataclass(frozen=True)
class Census:
    frames: list[FrameCounts]  # all of the volume's, in the order of the track
    taxonomy: Taxonomy
    level: str | None

    def name(self, label_id: int | None) -> str:
        if label_id is None:
            return OBJECT if self.level == OBJECT else UNLABELLED
        return self.taxonomy.name(label_id)


def labelling(taxonomy: Taxonomy, level: str | None) -> Callable[[Animal], set[int | None]]:
    """An animal's labels at that level. None stands for having none."""
    at_level = cache(lambda label: taxonomy.at_level(int(label), level))
    return lambda animal: {*map(at_level, animal[3:])} or {None}


def take_census(session: Session, volume: t.Volume, level: str | None = None) -> Census:
    taxonomy = taxonomy_of(session, volume.project_id)
    level = level and taxonomy.level(level)
    frames = counts_of(session, frames_of(session, volume), taxonomy, level)
    return Census(frames, taxonomy, level)


def count_page(
    session: Session, volume: t.Volume, level: str | None, paging: Paging
) -> Page[FrameCounts]:
    taxonomy, frames = taxonomy_of(session, volume.project_id), frames_of(session, volume)
    if after := paging.after:
        frames = [*dropwhile(lambda frame: frame.id != after[0], frames)][1:]
    page, cursor = paging.cut(frames, lambda frame: (frame.id, 0.0))
    items = counts_of(session, page, taxonomy, level and taxonomy.level(level))
    return Page(items=items, next_cursor=cursor)


def counts_of(
    session: Session, frames: Sequence[Frame], taxonomy: Taxonomy, level: str | None
) -> list[FrameCounts]:
    counted, labels_of = [], labelling(taxonomy, level)
    for start in range(0, len(frames), _READ_AT_ONCE):
        some = frames[start : start + _READ_AT_ONCE]
        image_ids = [frame.id for frame in some]
        found: Counter[int] = Counter()
        labels: dict[int, Counter[int | None]] = defaultdict(Counter)
        for image_id, animal in found_in(session, image_ids):
            found[image_id] += 1
            labels[image_id].update(labels_of(animal))
        likely = Counter(image_id for image_id, _ in likely_in(session, image_ids))
        judged, searched = _judged(session, image_ids), _searched(session, image_ids)
        for frame in some:
            if frame.fully_searched or (frame.id in searched and not likely[frame.id]):
                review = Review.COMPLETE
            else:
                review = Review.PARTIAL if frame.id in judged else Review.UNREVIEWED
            own = [LabelCount(label_id=key, count=n) for key, n in labels[frame.id].most_common()]
            counts = {"found": found[frame.id], "labels": own, "likely": likely[frame.id]}
            counted.append(FrameCounts.model_validate({**vars(frame), "review": review, **counts}))
    return counted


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
        .where(region.status == Status.UNREVIEWED, region.image_id.in_(image_ids))
        .where(t.Score.round > 0, t.Score.value >= _LIKELY, ~in_a_zone())
    )
    for image_id, job_id, number, label_id, *circle in session.execute(rows):
        if latest.get(image_id) == (job_id, number):
            yield image_id, [*circle, *filter(None, [label_id])]


def _searched(session: Session, image_ids: Sequence[int]) -> dict[int, tuple[int | None, int]]:
    """For each image that a detector has searched, the last one's job and round."""
    searches = (
        select(t.TaskImage.image_id, t.Task.job_id, t.Task.round)
        .join(t.Task)
        .where(t.TaskImage.image_id.in_(image_ids), t.TaskImage.done)
        .where(t.Task.round > 0, t.Task.model_id.is_not(None))
        .order_by(t.Task.id)
    )
    return {image_id: (job_id, number) for image_id, job_id, number in session.execute(searches)}


def _judged(session: Session, image_ids: Sequence[int]) -> set[int]:
    judged = t.Region.status.in_([each for each in Status if each != Status.UNREVIEWED])
    images = select(t.Region.image_id).where(judged, t.Region.image_id.in_(image_ids))
    return set(session.scalars(images.distinct()))
