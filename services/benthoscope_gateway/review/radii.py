"""Better radii for a round's regions, from the circles that people have fitted in that round."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.arrays import from_halves
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import locking
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.review import sizing
from benthoscope_gateway.review.rounds import Round
from benthoscope_gateway.review.summary import Summary

_MAX_EXAMPLES = 1000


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
    example_ids = summary.latest_fitted(_MAX_EXAMPLES)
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
    if not radii:
        return
    # Verdicts and searches take the same lock before they touch an image's regions.
    image_ids = select(t.Region.image_id).where(t.Region.id.in_(radii))
    images = select(t.Image.id).where(t.Image.id.in_(image_ids)).order_by(t.Image.id)
    locked = session.scalars(locking(images, t.Image)).all()
    shown = select(t.View.id).where(t.View.region_id == t.Region.id).exists()
    regions = select(t.Region).where(t.Region.id.in_(radii), ~shown, round_.has_cut_the_patch())
    for region in session.scalars(regions):
        # A true outline lies on the animal's edge, and scaling would move it off.
        if region.status != Status.UNREVIEWED or region.outline_source:
            continue
        if region.outline:
            centre, factor = np.array([region.x, region.y]), radii[region.id] / region.r
            outline = centre + factor * (np.reshape(region.outline, (-1, 2)) - centre)
            region.outline = outline.round(1).ravel().tolist()
        region.r = radii[region.id]
        region.points = [region.x, region.y, region.r]
    mark_on_annotation(session, locked)
