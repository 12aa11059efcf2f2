"""Stores what a service found in a few images.

Each finding is kept unchanged as a detection, and belongs to a region, which people review. A
region that is found again keeps its identity, and so its verdicts.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, OutlineSource, Status
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.geometry.circles import as_array, match_greedily, match_in_turns
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.same_animal import CLOSE, HIT, POINT_IN_FINDING, RESIZED_PROPOSAL
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.models.embedders import name_at
from benthoscope.v1.common_pb2 import Finding, ImageResult
from benthoscope_gateway.annotations.changes import record_changes
from benthoscope_gateway.annotations.neighbours import CIRCLE_COLUMNS, mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import insert_rows, update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.frames.unlinked import mark_unlinked
from benthoscope_gateway.jobs.jobs import settings_of
from benthoscope_gateway.labels.tree import ensure_label, taxonomy_of

# She has accepted the circle that she saw, so one of a wholly different size is something else.
_REFIT_RATIO = 2


class _Known(NamedTuple):
    """A region that an image has already."""

    image_id: int
    x: float
    y: float
    r: float
    is_point: bool
    id: int
    is_accepted: bool
    is_unseen: bool
    is_unfitted: bool


@dataclass(slots=True)
class _Found:
    """A finding, on its way to a region."""

    result: ImageResult
    finding: Finding
    geometry: Geometry
    known: _Known | None
    region_id: int = 0


def store_findings(
    session: Session,
    task: t.Task,
    results: Sequence[ImageResult],
    embedder_key: str,
    refits_from: float | None = None,
) -> None:
    """Store the results of different images. The caller holds the images' locks.

    An annotation whose circle nobody has fitted takes the shape of a finding that scores at least
    `refits_from`.
    """
    known = _known_regions(session, [result.image_id for result in results if result.findings])
    found = [each for result in results for each in _matched(result, known[result.image_id])]
    new = [each for each in found if not each.known]
    rows = [{"image_id": each.result.image_id, **_shape_columns(each)} for each in new]
    new_ids = iter(insert_rows(session, t.Region, rows, created_at=now()))
    reshaped, vectors = {}, defaultdict[int, dict[int, bytes]](dict)
    sure = [each for each in found if refits_from and each.finding.score >= refits_from]
    refitted = _refitted(session, task, sure) if sure else set()
    for each in found:
        each.region_id = each.known.id if each.known else next(new_ids)
        # A detector's circle is better than a proposal's, but what was seen stays as it was.
        if (each.known and each.known.is_unseen and task.round) or each.region_id in refitted:
            reshaped[each.region_id] = _shape_columns(each)
        if vector := each.finding.embedding:
            vectors[each.result.image_id][each.region_id] = vector
    update_rows(session, t.Region, reshaped)
    _store_detections(session, task, found)
    embeddings.save_patches(session, name_at(embedder_key), vectors)
    record_changes(session, (each.region_id for each in found if each.known))
    annotated = [key for key, regions in known.items() if any(r.is_accepted for r in regions)]
    mark_on_annotation(session, annotated)
    if settings_of(session.get_one(t.Job, task.job_id)).link_tracks:
        mark_unlinked(session, (result.image_id for result in results))


def _known_regions(session: Session, image_ids: Sequence[int]) -> dict[int, list[_Known]]:
    """Return each image's regions, oldest first."""
    # What is on someone's screen is as good as judged: the answer will be about that circle.
    is_shown = exists().where(t.View.region_id == t.Region.id) | t.BulkMember.holds_region()
    regions = select(
        *CIRCLE_COLUMNS,
        t.Region.id,
        t.Region.status == Status.ACCEPTED,
        (t.Region.status == Status.UNREVIEWED) & ~is_shown,
        # The bound on the precision of those in bulk is about the circles that were sampled.
        t.Region.is_unfitted & ~t.Region.is_bulk,
    ).where(t.Region.image_id.in_(image_ids))
    known = defaultdict(list)
    for region in map(_Known._make, session.execute(regions.order_by(t.Region.id)).all()):
        known[region.image_id].append(region)
    return known


def _matched(result: ImageResult, known: Sequence[_Known]) -> list[_Found]:
    """Return an image's findings, each with the known region that it is."""
    found = [_Found(result, each, from_message(each.geometry), None) for each in result.findings]
    if known:
        circles = as_array(each.finding.circle for each in found)
        matches = match_regions(
            circles,
            _sized(known, circles),
            accepted=np.array([region.is_accepted for region in known], bool),
            unseen=np.array([region.is_unseen for region in known], bool),
        )
        for each, match in zip(found, matches.tolist(), strict=True):
            each.known = known[match] if match >= 0 else None
    return found


def _refitted(session: Session, task: t.Task, found: Sequence[_Found]) -> set[int]:
    """Return the unfitted annotations that were found again, as what they are labelled.

    Under another label, the finding may be a second animal that sits on the annotated one. An
    annotation from a file or another server keeps its place, since that is how it is recognised.
    """
    names = {
        each.known.id: each.finding.label
        for each in found
        if each.known and each.known.is_accepted and each.known.is_unfitted
        if 1 / _REFIT_RATIO < each.finding.circle.r / each.known.r < _REFIT_RATIO
    }
    imported = select(t.Verdict.region_id).filter_by(origin=Origin.IMPORT)
    refitted = names.keys() - {*session.scalars(imported.where(among(t.Verdict.region_id, names)))}
    taxonomy = taxonomy_of(session, task.volume.project_id)
    labels = select(t.RegionLabel.region_id, t.RegionLabel.label_id)
    for region_id, label_id in session.execute(labels.where(among(t.RegionLabel.region_id, names))):
        predicted = taxonomy.find(names[region_id]) if names[region_id] else None
        if predicted and not taxonomy.are_related(predicted, label_id):
            refitted.discard(region_id)
    return refitted


def _store_detections(session: Session, task: t.Task, found: Sequence[_Found]) -> None:
    """Record what the model said, and put the regions into the round's queue with their scores."""
    names = {each.finding.label for each in found} - {""}
    label_ids = {
        name: ensure_label(session, task.volume.project_id, name).id for name in sorted(names)
    }
    detections, scores = [], []
    for each in found:
        score, cue = each.finding.score, each.finding.cue or None
        row = {"region_id": each.region_id, "label_id": label_ids.get(each.finding.label)}
        detections.append({**row, "geometry": each.geometry, "score": score, "cue": cue})
        scores.append({**row, "value": score})
    search = {"job_id": task.job_id, "round": task.round}
    model_id = task.model_id or task.classifier_id
    insert_rows(session, t.Detection, detections, **search, model_id=model_id)
    insert_rows(session, t.Score, scores, **search, model_id=task.model_id)


def match_regions(found: Floats, known: Floats, accepted: Bools, unseen: Bools) -> Ints:
    """Return, for each found circle, the index of the known region that it is, or -1.

    The found circles must be ordered best first.
    """
    # A proposal that comes again keeps its own region, though a better one may hit that too.
    matches = match_in_turns(found, known, [RESIZED_PROPOSAL, HIT], on_offer=accepted)
    # A reject beside an animal must not swallow the animal, so only a close match is the same.
    matches = match_in_turns(found, known, [CLOSE, RESIZED_PROPOSAL], matches, ~accepted)
    return match_in_turns(found, known, [HIT], matches, unseen)


def _sized(known: Sequence[_Known], found: Floats) -> Floats:
    """Return the regions' circles. A point has no size, so it takes that of a finding around it."""
    circles = as_array(known)
    points = np.flatnonzero([region.is_point for region in known])
    if len(points):
        around = match_greedily(circles[points], found, rule=POINT_IN_FINDING)
        circles[points[around >= 0]] = found[around[around >= 0]]
    return circles


def _shape_columns(found: _Found) -> dict[str, Any]:
    """Return a region's columns. A mask that was learnt from discs is reviewed as a circle."""
    circle, patch, geometry = found.finding.circle, found.finding.patch, found.geometry
    outline = np.array(geometry.points).round(1).tolist() if geometry.has_outline else []
    if geometry.shape == Shape.RECTANGLE or found.finding.is_outline:
        shape = t.Region.columns_for(Geometry(geometry.shape, tuple(outline)), circle)
    else:
        shape = t.Region.columns_for(Geometry.of_circle(circle), circle, outline)
    return {
        **shape,
        "outline_source": OutlineSource.AUTOMATIC if found.finding.is_outline else None,
        "patch_key": found.result.patches_key,
        "patch_side": patch.side,
        "patch_offset": patch.offset,
        "patch_length": patch.length,
    }
