"""Stores what a service found in one image. A region that is found again keeps its identity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.circles import as_array, match_greedily, match_in_turns
from benthoscope.geometry.same_animal import CLOSE, HIT, POINT_IN_FINDING, RESIZED_PROPOSAL
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.v1.common_pb2 import Finding, ImageResult
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.labels.tree import ensure_label


def store_findings(session: Session, task: t.Task, result: ImageResult, embedder_key: str) -> None:
    image = session.get_one(t.Image, result.image_id)
    known = session.scalars(
        select(t.Region).filter_by(image_id=image.id).order_by(t.Region.id)
    ).all()
    # What is on someone's screen is as good as judged: the answer will be about that circle.
    shown = select(t.View.region_id).join(t.Region).filter_by(image_id=image.id)
    open_ids = {r.id for r in known if r.status == Status.UNREVIEWED} - set(session.scalars(shown))
    found = as_array(finding.circle for finding in result.findings)
    matches = match_regions(
        found,
        _sized(known, found),
        accepted=np.array([region.status == Status.ACCEPTED for region in known], bool),
        unseen=np.array([region.id in open_ids for region in known], bool),
    )
    names = {finding.label for finding in result.findings} - {""}
    label_ids = {
        name: ensure_label(session, task.volume.project_id, name).id for name in sorted(names)
    }
    new_rows = []
    for finding, match in zip(result.findings, matches, strict=True):
        columns: dict[str, Any] = {}
        # A detector's circle is better than a proposal's, but what was seen stays as it was.
        if match < 0 or (task.round and known[match].id in open_ids):
            columns |= _shape_columns(finding, result.patches_key)
        if finding.embedding:
            columns |= {"embedding": finding.embedding, "embedding_model": embedder_key}
        if match < 0:
            new_rows.append({"image_id": image.id, **columns})
            continue
        for name, value in columns.items():
            setattr(known[match], name, value)
    new_ids = iter(insert_rows(session, t.Region, new_rows))
    origin = {"job_id": task.job_id, "round": task.round, "model_id": task.model_id}
    scores = [
        {
            **origin,
            "region_id": known[match].id if match >= 0 else next(new_ids),
            "value": finding.score,
            "label_id": label_ids.get(finding.label),
        }
        for finding, match in zip(result.findings, matches, strict=True)
    ]
    insert_rows(session, t.Score, scores)
    if any(region.status == Status.ACCEPTED for region in known):
        mark_on_annotation(session, [image.id])


def match_regions(found: Floats, known: Floats, accepted: Bools, unseen: Bools) -> Ints:
    """For each found circle, best first, the index of the known region that it is, or -1."""
    matches = match_in_turns(found, known, [HIT], on_offer=accepted)
    # A reject beside an animal must not swallow the animal, so only a close match is the same.
    matches = match_in_turns(found, known, [CLOSE, RESIZED_PROPOSAL], matches, ~accepted)
    return match_in_turns(found, known, [HIT], matches, unseen)


def _sized(known: Sequence[t.Region], found: Floats) -> Floats:
    """An imported point has no size, so it takes the circle of a finding that it lies in."""
    circles = as_array(known)
    points = np.flatnonzero([region.is_point for region in known])
    around = match_greedily(circles[points], found, rule=POINT_IN_FINDING)
    circles[points[around >= 0]] = found[around[around >= 0]]
    return circles


def _shape_columns(finding: Finding, patches_key: str) -> dict[str, Any]:
    circle, patch = finding.circle, finding.patch
    outline = [round(value, 1) for value in finding.outline]
    if finding.is_box:
        shape = t.Region.columns_for(Geometry(Shape.RECTANGLE, tuple(outline)), circle)
    else:
        shape = t.Region.columns_for(Geometry.of_circle(circle), circle, outline)
    return {
        **shape,
        "patch_key": patches_key,
        "patch_side": patch.side,
        "patch_offset": patch.offset,
        "patch_length": patch.length,
    }
