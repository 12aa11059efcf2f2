"""Better radii for a round's regions, from the circles that people have fitted in that round."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, Status
from benthoscope.arrays import from_halves
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.review import sizing
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.scores import scores_of
from benthoscope_gateway.review.summary import Summary

_MAX_EXAMPLES = 1000
# As many as a detector learns from.
_MOST_RESIZED = 4000


class EmbeddedPatch(NamedTuple):
    region_id: int
    embedding: bytes
    side: float
    radius: float


def resizable(session: Session, round_: Round, region_ids: Collection[int]) -> list[EmbeddedPatch]:
    """Return those of the regions that have their circle from this round, and not from a person."""
    return _patches(
        session,
        round_,
        t.Region.id.in_(region_ids),
        ~t.Region.refined,
        t.Region.outline_source.is_(None),
    )


def suggest(
    session: Session, round_: Round, summary: Summary, wanted: Sequence[EmbeddedPatch]
) -> dict[int, float]:
    """Return a radius by region id for each patch, or none while too few circles are fitted."""
    # The latest ones count, since a review moves on to ever fainter animals.
    return _learnt_radii(session, round_, summary.latest_fitted(_MAX_EXAMPLES), wanted)


def _learnt_radii(
    session: Session, round_: Round, example_ids: Sequence[int], wanted: Sequence[EmbeddedPatch]
) -> dict[int, float]:
    if not wanted or len(example_ids) < sizing.MIN_EXAMPLES:
        return {}
    examples = _patches(session, round_, t.Region.id.in_(example_ids))
    if len(examples) < sizing.MIN_EXAMPLES:
        return {}
    radii = sizing.fitted_radii(
        from_halves([patch.embedding for patch in (*examples, *wanted)]),
        np.array([patch.side for patch in (*examples, *wanted)]),
        np.array([patch.radius for patch in examples]),
    )
    return {patch.region_id: round(r, 1) for patch, r in zip(wanted, radii.tolist(), strict=True)}


def _patches(
    session: Session, round_: Round, *conditions: ColumnElement[bool]
) -> list[EmbeddedPatch]:
    patches = (
        select(t.Region.id, t.Embedding.vector, t.Region.patch_side, t.Region.r)
        .join_from(t.Region, t.Embedding, embeddings.of_patch(round_.job))
        .where(round_.has_cut_the_patch(), *conditions)
    )
    return [EmbeddedPatch._make(row) for row in session.execute(patches)]


def resize_unseen(session: Session, round_: Round, radii: Mapping[int, float]) -> None:
    """Give new radii to the regions that nobody has seen.

    What has been shown stays as it is, because an answer is about the circle that its author saw.
    """
    shown = select(t.View.id).where(t.View.region_id == t.Region.id).exists()
    # A true outline lies on the animal's edge, and scaling would move it off.
    is_open = (t.Region.status == Status.UNREVIEWED) & t.Region.outline_source.is_(None)
    _resize(session, round_, radii, ~shown, ~t.BulkMember.holds_region(), is_open)


def resize_unfitted(session: Session, round_: Round) -> None:
    """Give the learnt radii to the round's annotations whose circles nobody has fitted."""
    accepted = scores_of(round_.job.id, round_.number).where(t.Region.status == Status.ACCEPTED)
    ids = accepted.with_only_columns(t.Score.region_id).where(round_.has_cut_the_patch())
    examples = session.scalars(ids.where(t.Region.refined).limit(_MAX_EXAMPLES)).all()
    if len(examples) < sizing.MIN_EXAMPLES:
        return
    imported = select(t.Verdict.id).filter_by(region_id=t.Region.id, origin=Origin.IMPORT)
    ids = ids.where(t.Region.is_unfitted, ~t.Region.is_bulk, ~imported.exists())
    unfitted = session.scalars(ids.limit(_MOST_RESIZED)).all()
    radii = _learnt_radii(session, round_, examples, resizable(session, round_, unfitted))
    _resize(session, round_, radii, t.Region.is_unfitted.expression)
    record_changes(session, radii)


def _resize(
    session: Session, round_: Round, radii: Mapping[int, float], *conditions: ColumnElement[bool]
) -> None:
    if not radii:
        return
    # Verdicts and searches take the same lock before they touch an image's regions.
    image_ids = select(t.Region.image_id).where(t.Region.id.in_(radii))
    images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
    locked = session.scalars(locking(images, t.Image)).all()
    regions = select(t.Region).where(t.Region.id.in_(radii), round_.has_cut_the_patch())
    for region in session.scalars(regions.where(*conditions)):
        if region.outline:
            centre, factor = np.array([region.x, region.y]), radii[region.id] / region.r
            outline = centre + factor * (np.reshape(region.outline, (-1, 2)) - centre)
            region.outline = outline.round(1).ravel().tolist()
        region.r = radii[region.id]
        region.points = [region.x, region.y, region.r]
    mark_on_annotation(session, locked)
