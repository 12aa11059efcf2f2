"""Which frames are reviewed, and for which labels their counts are full ones.

Only something that a reviewer has done makes a frame reviewed. Scores play no part in it, and
neither does a search that nobody has reviewed. docs/audit.md gives the rules in plain words.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import ReviewBasis
from benthoscope.api.exchange import Searched
from benthoscope.api.frames import Frame
from benthoscope.api.review import Status
from benthoscope.labels.taxonomy import OBJECT, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks

# Where a frame holds fewer annotations than this, its neighbours may well hold none.
_SPARSE = 5


@dataclass(frozen=True)
class Sought:
    """What the detectors looked for whose candidates were reviewed on a frame."""

    taught: frozenset[int] = frozenset()
    # A detector that learnt samples without labels does not say what it looks for. The labels
    # that were given to its candidates show it.
    has_nameless_class: bool = False
    found_by_nameless_class: frozenset[int] = frozenset()

    def __or__(self, other: "Sought") -> "Sought":
        return Sought(
            self.taught | other.taught,
            self.has_nameless_class or other.has_nameless_class,
            self.found_by_nameless_class | other.found_by_nameless_class,
        )


@dataclass
class Reviews:
    """A volume's reviewed frames. All collections are by image id."""

    bases: dict[int, ReviewBasis] = field(default_factory=dict)
    # Only for frames that were reviewed through candidates. On others, she looked for everything.
    sought: dict[int, Sought] = field(default_factory=dict)
    has_finished_search: bool = False
    # Annotated by hand, but left out: she may have passed over empty frames between them.
    drawn_among_gaps: set[int] = field(default_factory=set)


def reviews_of(
    session: Session, volume: t.Volume, frames: Sequence[Frame], taxonomy: Taxonomy
) -> Reviews:
    """`frames` are all of the volume's, in the order of the track."""
    sought = _finished_searches(session, volume.id, taxonomy)
    whole = dict.fromkeys(session.scalars(searched_by_imports(volume.id)), ReviewBasis.IMPORT)
    whole |= {frame.id: ReviewBasis.MARKED for frame in frames if frame.fully_searched}
    reviews = Reviews(
        bases=dict.fromkeys(sought, ReviewBasis.SEARCH) | whole,
        sought={image_id: each for image_id, each in sought.items() if image_id not in whole},
        has_finished_search=bool(sought),
    )
    # Beside an import or a search, a circle on some other frame is more likely a slip or a passing
    # find than a search of that frame.
    if not {ReviewBasis.IMPORT, ReviewBasis.SEARCH} & set(reviews.bases.values()):
        drawn = _annotated_by_hand(session, volume.id, reviews)
        if _may_hide_empty_frames(drawn, frames, reviews):
            reviews.drawn_among_gaps = set(drawn)
        else:
            reviews.bases |= dict.fromkeys(drawn, ReviewBasis.DRAWING)
    for frame in frames:
        if frame.review_withdrawn:
            reviews.bases.pop(frame.id, None)
            reviews.sought.pop(frame.id, None)
    return reviews


def searched_by_imports(volume_id: int) -> Select[int]:
    """The ids of the images that the authors of some import searched completely."""
    is_covered = (t.Import.searched == Searched.ALL) | (
        (t.Import.searched == Searched.LISTED) & t.ImportImage.is_listed
    )
    images = select(t.ImportImage.image_id).join(t.Import)
    return images.where(t.Import.volume_id == volume_id, is_covered)


def _finished_searches(session: Session, volume_id: int, taxonomy: Taxonomy) -> dict[int, Sought]:
    """A further round adds to what a frame was searched for, and never takes from it."""
    finished = (
        select(t.TaskImage.image_id, t.Task.job_id, t.Task.round, t.Task.model_id)
        .join(t.Task)
        .where(t.Task.volume_id == volume_id, t.TaskImage.reviewed_by_id.is_not(None))
        .order_by(t.Task.id)
    )
    searches: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for row in session.connection().execute(finished):
        searches[row.image_id].append((row.job_id, row.round, row.model_id))

    @cache
    def by_one(search: tuple[int, int, int]) -> Sought:
        return _sought_by(session, *search, taxonomy)

    @cache
    def by_all(own: tuple[tuple[int, int, int], ...]) -> Sought:
        return reduce(or_, map(by_one, own))

    return {image_id: by_all(tuple(own)) for image_id, own in searches.items()}


def _sought_by(
    session: Session, job_id: int, round_number: int, model_id: int, taxonomy: Taxonomy
) -> Sought:
    def valid(label_ids: Iterable[int | None]) -> frozenset[int]:
        return frozenset(taxonomy.valid(label_id) for label_id in label_ids if label_id)

    names = session.get_one(t.Model, model_id).manifest["labels"]
    of_the_search = t.Score.job_id == job_id, t.Score.round == round_number
    # A model knows its labels by name. Its scores have their ids, which outlast a renaming.
    predicted = session.scalars(select(t.Score.label_id).where(*of_the_search).distinct())
    taught = valid([*(taxonomy.find(name) for name in names if name), *predicted])
    if not {"", OBJECT} & set(names):
        return Sought(taught)
    reviewed = (
        select(t.TaskImage.image_id)
        .join(t.Task)
        .where(t.Task.job_id == job_id, t.Task.round == round_number)
        .where(t.TaskImage.reviewed_by_id.is_not(None))
    )
    given = (
        select(t.RegionLabel.label_id)
        .join(t.Region)
        .join(t.Score, t.Score.region_id == t.Region.id)
        .where(*of_the_search, t.Score.label_id.is_(None), t.Region.status == Status.ACCEPTED)
        .where(t.Region.image_id.in_(reviewed))
    )
    return Sought(taught, True, valid(session.scalars(given.distinct())))


def _annotated_by_hand(session: Session, volume_id: int, reviews: Reviews) -> dict[int, int]:
    """Return the number of annotations on each frame that a person began by drawing on it.

    Someone who adds a missed animal to a frame whose proposals she has judged has not thereby
    searched it. Frames that are reviewed in another way are left out.
    """
    # A drawn region has no patch, unless she deleted it and a later search then took it over.
    was_proposed = (
        select(t.Score.id)
        .join(t.Task, (t.Task.job_id == t.Score.job_id) & (t.Task.round == t.Score.round))
        .where(t.Score.region_id == t.Region.id, t.Task.created_at <= t.Verdict.created_at)
        .exists()
    )
    is_a_persons_drawing = (
        t.Agent.kind == AgentKind.PERSON,
        t.Region.patch_key.is_(None) | ~was_proposed,
        t.Verdict.circle.is_not(None),
        ~t.Verdict.key.startswith("import-"),
    )
    drawings = (
        select(t.Region.image_id, func.min(t.Verdict.id))
        .join(t.Verdict, t.Verdict.region_id == t.Region.id)
        .join(t.Agent)
        .where(t.Verdict.volume_id == volume_id, *is_a_persons_drawing)
        .group_by(t.Region.image_id)
    )
    first_drawing = {row[0]: row[1] for row in session.execute(drawings)}
    annotations = func.count(t.Region.id.distinct()).filter(t.Region.status == Status.ACCEPTED)
    beginnings = (
        select(t.Region.image_id, func.min(t.Verdict.id), annotations)
        .join(t.Verdict, t.Verdict.region_id == t.Region.id)
        .group_by(t.Region.image_id)
    )
    return {
        image_id: count
        for ids in in_chunks(first_drawing.keys() - reviews.bases.keys())
        for image_id, first, count in session.execute(beginnings.where(t.Region.image_id.in_(ids)))
        if count and first == first_drawing[image_id]
    }


def _may_hide_empty_frames(
    drawn: dict[int, int], frames: Sequence[Frame], reviews: Reviews
) -> bool:
    """Looking at an empty frame leaves no trace, so drawn frames alone may be too rich a sample.

    That is to be feared if she has passed over a frame on her way, and animals are sparse.
    """
    counted = [frame.id for frame in frames if frame.is_counted]
    places = [place for place, image_id in enumerate(counted) if image_id in drawn]
    if not places or min(drawn[counted[place]] for place in places) >= _SPARSE:
        return False
    return any(key not in drawn and key not in reviews.bases for key in counted[: places[-1]])
