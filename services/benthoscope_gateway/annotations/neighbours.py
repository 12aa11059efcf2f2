"""Finds the annotations that lie on or near a region."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import PatchAnnotation, Status
from benthoscope.geometry.duplicates import Pair, Places, pairs_among, pairs_between, pairs_in_view
from benthoscope.geometry.same_animal import ON_ANNOTATION, Pairing
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.patches import square_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.db.id_lists import among

# The columns that `circles_of` reads.
CIRCLE_COLUMNS = (
    t.Region.image_id,
    t.Region.x,
    t.Region.y,
    t.Region.r,
    t.Region.is_point.label("is_point"),
)


def circles_of(regions: Iterable[t.Region | Row[*tuple[Any, ...]]]) -> Places:
    return Places.of((r.image_id, r.x, r.y, r.r, r.is_point) for r in regions)


def regions_on(
    session: Session, image_ids: Iterable[int], *conditions: ColumnElement[bool]
) -> list[Row[*tuple[Any, ...]]]:
    """Return the ids, states and circles of the images' regions. An image's come oldest first."""
    rows = select(t.Region.id, t.Region.status, t.Region.on_annotation, *CIRCLE_COLUMNS).where(
        *conditions
    )
    return [*session.execute(rows.where(among(t.Region.image_id, image_ids)).order_by(t.Region.id))]


def paired_annotations(session: Session, image_ids: Iterable[int], rule: Pairing) -> list[Pair]:
    """Return the ids of the annotations that fit the rule, the lower id first."""
    return paired_regions(regions_on(session, image_ids, t.Region.status == Status.ACCEPTED), rule)


def paired_regions(rows: Sequence[Row[*tuple[Any, ...]]], rule: Pairing) -> list[Pair]:
    """Return the ids of those rows of `regions_on` that fit the rule, the lower id first."""
    places = Places.of(row[-len(CIRCLE_COLUMNS) :] for row in rows)
    return [(rows[a].id, rows[b].id) for a, b in pairs_among(rule, places)]


def mark_on_annotation(session: Session, image_ids: Collection[int]) -> None:
    """Bring `Region.on_annotation` up to date. The caller holds the images' locks."""
    for chunk in in_chunks(image_ids):
        rows = regions_on(session, chunk)
        places = circles_of(rows)
        is_accepted = np.array([row.status == Status.ACCEPTED for row in rows], bool)
        is_on = np.array([row.status == Status.MERGED for row in rows], bool)
        is_on[pairs_between(ON_ANNOTATION, places, places[is_accepted])[:, 0]] = True
        is_on &= ~is_accepted
        for value in (False, True):
            if ids := [r.id for r in compress(rows, is_on == value) if r.on_annotation != value]:
                regions = update(t.Region).where(among(t.Region.id, ids))
                session.execute(regions.values(on_annotation=value))
                record_changes(session, ids)


def annotations_in_patches(
    session: Session, regions: Sequence[t.Region]
) -> dict[int, list[PatchAnnotation]]:
    """Return, by each region's id, the other annotations that its patch shows."""
    image_ids = {region.image_id for region in regions}
    accepted = regions_on(session, image_ids, t.Region.status == Status.ACCEPTED)
    squares = [square_of(region) for region in regions]
    patches = Places.of(
        (region.image_id, square.x, square.y, region.r, False)
        for region, square in zip(regions, squares, strict=True)
    )
    sides = np.array([square.side for square in squares])
    pairs = [
        (regions[patch].id, accepted[other])
        for patch, other in pairs_in_view(patches, sides, circles_of(accepted)).tolist()
        if regions[patch].id != accepted[other].id
    ]
    label_ids = defaultdict(list)
    labels = select(t.RegionLabel.region_id, t.RegionLabel.label_id).order_by(t.RegionLabel.id)
    labels = labels.where(among(t.RegionLabel.region_id, {row.id for _, row in pairs}))
    for region_id, label_id in session.execute(labels):
        label_ids[region_id].append(label_id)
    shown: dict[int, list[PatchAnnotation]] = {region.id: [] for region in regions}
    for region_id, row in pairs:
        circle = {"x": row.x, "y": row.y, "r": row.r}
        shown[region_id].append(
            PatchAnnotation(region_id=row.id, label_ids=label_ids[row.id], **circle)
        )
    return shown


def first_on_each_animal(places: Places) -> list[int]:
    """Return the indices of the places that do not lie on the animal of an earlier one."""
    kept = dict.fromkeys(range(len(places)))
    for earlier, later in pairs_among(ON_ANNOTATION, places):
        if earlier in kept:
            kept.pop(later, None)
    return [*kept]


def one_for_each_animal(
    session: Session, scores: Select[t.Score], limit: int
) -> list[tuple[int, int]]:
    """Return the image's and the region's id of the first scored regions that need an answer."""
    waiting = scores.where(t.Region.status == Status.UNREVIEWED, ~t.Region.on_annotation)
    wanted = limit
    while True:
        rows = session.execute(
            waiting.with_only_columns(t.Region.id, *CIRCLE_COLUMNS).limit(wanted)
        ).all()
        kept = first_on_each_animal(circles_of(rows))
        if len(kept) >= limit or len(rows) < wanted:
            return [(rows[index].image_id, rows[index].id) for index in kept[:limit]]
        wanted *= 2
