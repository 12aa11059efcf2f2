"""What a frame's review depends on in the rest of its volume.

They are stored as `db.derived` describes, so that a page of counts reads only its own frames.
"""

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Searched
from benthoscope.api.review import Origin, Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.derived import DerivedValues
from benthoscope_gateway.db.id_lists import among


class FinishedSearch(BaseModel):
    """A job's round whose review is finished on some images."""

    job_id: int
    round: int
    predicted_label_ids: list[int]
    given_label_ids: list[int]  # by reviewers, to the candidates that had no label


class ReviewFacts(BaseModel):
    finished_searches: list[FinishedSearch]
    used_label_ids: list[int]  # of the annotations; needed only beside a finished search
    # The rest of that file may belong on any frame that another file vouches for.
    has_partial_import: bool = False


def review_facts(session: Session, volume: t.Volume) -> ReviewFacts:
    state = DerivedValues(session, volume.id, t.Topic.REVIEWS)
    if state.are_current:
        return ReviewFacts.model_validate(state.value)
    facts = gather_review_facts(session, volume)
    state.store_later(value=facts.model_dump(mode="json"))
    return facts


def gather_review_facts(session: Session, volume: t.Volume) -> ReviewFacts:
    """Compute the facts from the volume's records."""
    rounds = _finished_images(volume).with_only_columns(t.Task.job_id, t.Task.round).distinct()
    searches = [
        _finished_search(session, volume, row.job_id, row.round)
        for row in session.execute(rounds.order_by(t.Task.job_id, t.Task.round)).all()
    ]
    partial = select(t.Import.id).filter_by(volume_id=volume.id, is_finished=False)
    return ReviewFacts(
        finished_searches=searches,
        used_label_ids=sorted(labels_of_annotations(session, volume)) if searches else [],
        has_partial_import=session.scalar(partial.limit(1)) is not None,
    )


def is_annotation_in(volume_id: int) -> tuple[ColumnElement[bool], ...]:
    """Return conditions for a query of regions.

    With a join to the images instead, SQLite goes through the annotations of all volumes.
    """
    images = select(t.Image.id).filter_by(volume_id=volume_id).correlate(None)
    return t.Region.status == Status.ACCEPTED, t.Region.image_id.in_(images)


def labels_of_annotations(session: Session, volume: t.Volume) -> set[int]:
    used = select(t.RegionLabel.label_id).join(t.Region).where(*is_annotation_in(volume.id))
    return {*session.scalars(used.distinct())}


def searched_by_imports(condition: ColumnElement[bool]) -> Select[int]:
    """Select the ids of the images that the authors of some import searched completely."""
    is_covered = (t.Import.searched == Searched.ALL) | (
        (t.Import.searched == Searched.LISTED) & t.ImportImage.is_listed
    )
    return select(t.ImportImage.image_id).join(t.Import).where(condition, is_covered)


def _finished_images(volume: t.Volume) -> Select[int]:
    images = select(t.TaskImage.image_id).select_from(t.TaskImage).join(t.Task)
    return images.where(t.Task.volume_id == volume.id, t.TaskImage.reviewed_by_id.is_not(None))


def _finished_search(
    session: Session, volume: t.Volume, job_id: int, round_number: int
) -> FinishedSearch:
    of_the_search = t.Score.job_id == job_id, t.Score.round == round_number
    predicted = select(t.Score.label_id).where(*of_the_search).distinct()
    reviewed = _finished_images(volume).where(t.Task.job_id == job_id, t.Task.round == round_number)
    given = (
        select(t.RegionLabel.label_id)
        .join(t.Region)
        .join(t.Score, t.Score.region_id == t.Region.id)
        .where(*of_the_search, t.Score.label_id.is_(None), t.Region.status == Status.ACCEPTED)
        .where(t.Region.image_id.in_(reviewed))
    )
    return FinishedSearch(
        job_id=job_id,
        round=round_number,
        predicted_label_ids=sorted(key for key in session.scalars(predicted) if key),
        given_label_ids=sorted(session.scalars(given.distinct())),
    )


def annotated_by_hand(session: Session, condition: ColumnElement[bool]) -> dict[int, int]:
    """Return the number of annotations on each frame that a person began by drawing on it.

    Someone who adds a missed animal to a frame whose proposals she has judged has not thereby
    searched it. The `condition` chooses among regions and their verdicts.
    """
    # A drawn region has no patch, unless she deleted it and a later search then took it over.
    was_proposed = (
        select(t.Score.id)
        .join(t.Task, (t.Task.job_id == t.Score.job_id) & (t.Task.round == t.Score.round))
        .where(t.Score.region_id == t.Region.id, t.Task.created_at <= t.Verdict.created_at)
        .exists()
    )
    # The region of a deleted job has a patch that no task accounts for.
    has_patch_of_a_task = (
        select(t.Score.id)
        .join(t.Task, t.Task.job_id == t.Score.job_id)
        .where(t.Score.region_id == t.Region.id, t.Region.patch_key.contains(t.Task.name))
        .exists()
    )
    is_a_persons_drawing = (
        t.Agent.kind == AgentKind.PERSON,
        t.Region.patch_key.is_(None) | (has_patch_of_a_task & ~was_proposed),
        t.Verdict.circle.is_not(None),
        t.Verdict.origin != Origin.IMPORT,
    )
    drawings = (
        select(t.Region.image_id, func.min(t.Verdict.id).label("verdict_id"))
        .join(t.Verdict, t.Verdict.region_id == t.Region.id)
        .join(t.Agent)
        .where(condition, *is_a_persons_drawing)
        .group_by(t.Region.image_id)
    )
    first_drawing = {row.image_id: row.verdict_id for row in session.execute(drawings)}
    annotations = func.count(t.Region.id.distinct()).filter(t.Region.status == Status.ACCEPTED)
    beginnings = (
        select(t.Region.image_id, func.min(t.Verdict.id), annotations)
        .join(t.Verdict, t.Verdict.region_id == t.Region.id)
        .where(among(t.Region.image_id, first_drawing))
        .group_by(t.Region.image_id)
    )
    return {
        image_id: count
        for image_id, first, count in session.execute(beginnings)
        if count and first == first_drawing[image_id]
    }
