"""Better radii for a round's regions, from the circles that people have fitted in that round."""

from collections.abc import Collection, Mapping

import numpy as np
from sqlalchemy import ColumnElement, false, or_, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.arrays import from_halves
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.review import sizing

_MAX_EXAMPLES = 1000


def suggested_radii(
    session: Session, job: t.Job, round_number: int, region_ids: Collection[int]
) -> dict[int, float]:
    """For those of the regions that have their circle from that round, and not from a person."""
    regions = select(t.Region.id, t.Region.embedding, t.Region.patch_side, t.Region.r).where(
        t.Region.embedding_model == (job.embedder_key or ""), _is_from(session, job, round_number)
    )
    asked = session.execute(regions.where(t.Region.id.in_(region_ids), ~t.Region.refined)).all()
    if not asked:
        return {}
    # The latest ones, since a review moves on to ever fainter animals.
    fitted = (
        regions.join(t.Verdict)
        .where(t.Verdict.volume_id == job.volume_id)
        .where(t.Region.refined, t.Region.status == Status.ACCEPTED)
        .order_by(t.Verdict.id.desc())
    )
    examples = session.execute(fitted.limit(_MAX_EXAMPLES)).unique().all()
    if len(examples) < sizing.MIN_EXAMPLES:
        return {}
    radii = sizing.fitted_radii(
        from_halves([row.embedding for row in (*examples, *asked)]),
        np.array([row.patch_side for row in (*examples, *asked)]),
        np.array([row.r for row in examples]),
    )
    return {row.id: round(r, 1) for row, r in zip(asked, radii.tolist(), strict=True)}


def resize_unseen(
    session: Session, job: t.Job, round_number: int, radii: Mapping[int, float]
) -> None:
    """What has been shown stays as it is: an answer is about the circle that its author saw."""
    if not radii:
        return
    # Verdicts and searches take the same lock before they touch an image's regions.
    image_ids = select(t.Region.image_id).where(t.Region.id.in_(radii))
    images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
    locked = session.scalars(locking(images, t.Image)).all()
    shown = select(t.View.id).where(t.View.region_id == t.Region.id).exists()
    regions = select(t.Region).filter_by(status=Status.UNREVIEWED)
    regions = regions.where(t.Region.id.in_(radii), ~shown, _is_from(session, job, round_number))
    for region in session.scalars(regions):
        if region.outline:
            centre, factor = np.array([region.x, region.y]), radii[region.id] / region.r
            outline = centre + factor * (np.reshape(region.outline, (-1, 2)) - centre)
            region.outline = outline.round(1).ravel().tolist()
        region.r = radii[region.id]
        region.points = [region.x, region.y, region.r]
    mark_on_annotation(session, locked)


def _is_from(session: Session, job: t.Job, round_number: int) -> ColumnElement[bool]:
    """A region's patch is from that round, and no later one has embedded another in its place."""
    tasks = session.scalars(select(t.Task).filter_by(job_id=job.id, round=round_number))
    later = select(t.Score.id).where(t.Score.region_id == t.Region.id, t.Score.round > round_number)
    cut_then = (t.Region.patch_key.startswith(task.key) for task in tasks)
    return or_(false(), *cut_then) & ~later.exists()
