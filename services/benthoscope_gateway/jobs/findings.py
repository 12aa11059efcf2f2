"""Stores what a service found in one image.

Each finding is kept unchanged as a detection, and belongs to a region, which people review. A
region that is found again keeps its identity, and so its verdicts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.circles import as_array, match_greedily, match_in_turns
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.same_animal import CLOSE, HIT, POINT_IN_FINDING, RESIZED_PROPOSAL
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.models.embedders import name_at
from benthoscope.v1.common_pb2 import Finding, ImageResult
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.labels.tree import ensure_label


def store_findings(session: Session, task: t.Task, result: ImageResult, embedder_key: str) -> None:
    image = session.get_one(t.Image, result.image_id)
    known = session.scalars(
        select(t.Region).filter_by(image_id=image.id).order_by(t.Region.id)
    ).all()
    # What is on someone's screen is as good as judged: the answer will be about that circle.
    shown = select(t.View.region_id).join(t.Region).filter_by(image_id=image.id)
    unseen_ids = {r.id for r in known if r.status == Status.UNREVIEWED} - set(
        session.scalars(shown)
    )
    found = as_array(finding.circle for finding in result.findings)
    matches = match_regions(
        found,
        _sized(known, found),
        accepted=np.array([region.status == Status.ACCEPTED for region in known], bool),
        unseen=np.array([region.id in unseen_ids for region in known], bool),
    )
    new_rows = []
    for finding, match in zip(result.findings, matches, strict=True):
        columns: dict[str, Any] = {}
        # A detector's circle is better than a proposal's, but what was seen stays as it was.
        if match < 0 or (task.round and known[match].id in unseen_ids):
            columns |= _shape_columns(finding, result.patches_key)
        if match < 0:
            new_rows.append({"image_id": image.id, **columns})
            continue
        for name, value in columns.items():
            setattr(known[match], name, value)
    new_ids = iter(insert_rows(session, t.Region, new_rows))
    region_ids = [known[match].id if match >= 0 else next(new_ids) for match in matches]
    _store_detections(session, task, result.findings, region_ids)
    vectors = {
        region_id: finding.embedding
        for finding, region_id in zip(result.findings, region_ids, strict=True)
        if finding.embedding
    }
    embeddings.save_patches(session, name_at(embedder_key), image.id, vectors)
    record_changes(session, (known[match].id for match in matches if match >= 0))
    if any(region.status == Status.ACCEPTED for region in known):
        mark_on_annotation(session, [image.id])


def _store_detections(
    session: Session, task: t.Task, findings: Sequence[Finding], region_ids: Sequence[int]
) -> None:
    """Record what the model said, and put the regions into the round's queue with their scores."""
    names = {finding.label for finding in findings} - {""}
    label_ids = {
        name: ensure_label(session, task.volume.project_id, name).id for name in sorted(names)
    }
    detections, scores = [], []
    for finding, region_id in zip(findings, region_ids, strict=True):
        shared = {
            "region_id": region_id,
            "job_id": task.job_id,
            "round": task.round,
            "label_id": label_ids.get(finding.label),
        }
        detections.append(
            {
                **shared,
                "model_id": task.model_id or task.classifier_id,
                "geometry": from_message(finding.geometry),
                "score": finding.score,
            }
        )
        scores.append({**shared, "model_id": task.model_id, "value": finding.score})
    insert_rows(session, t.Detection, detections)
    insert_rows(session, t.Score, scores)


def match_regions(found: Floats, known: Floats, accepted: Bools, unseen: Bools) -> Ints:
    """Return, for each found circle, the index of the known region that it is, or -1.

    The found circles must be ordered best first.
    """
    matches = match_in_turns(found, known, [HIT], on_offer=accepted)
    # A reject beside an animal must not swallow the animal, so only a close match is the same.
    matches = match_in_turns(found, known, [CLOSE, RESIZED_PROPOSAL], matches, ~accepted)
    return match_in_turns(found, known, [HIT], matches, unseen)


def _sized(known: Sequence[t.Region], found: Floats) -> Floats:
    """Return the regions' circles. A point has no size, so it takes that of a finding around it."""
    circles = as_array(known)
    points = np.flatnonzero([region.is_point for region in known])
    around = match_greedily(circles[points], found, rule=POINT_IN_FINDING)
    circles[points[around >= 0]] = found[around[around >= 0]]
    return circles


def _shape_columns(finding: Finding, patches_key: str) -> dict[str, Any]:
    """Return a region's columns. A mask is reviewed as a circle, with the outline drawn in it."""
    circle, patch = finding.circle, finding.patch
    found = from_message(finding.geometry)
    outline = [round(value, 1) for value in found.points] if found.has_outline else []
    if found.shape == Shape.RECTANGLE:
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
