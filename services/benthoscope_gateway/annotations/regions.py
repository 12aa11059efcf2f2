"""Lists regions, and turns them into the API's records."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api import review as api
from benthoscope.api.fields import Page
from benthoscope.api.geometry import Geometry
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.v1.common_pb2 import Extent
from benthoscope_gateway.annotations.automatic_outlines import most_doubtful_first
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.describing.tags import tags_of
from benthoscope_gateway.annotations.neighbours import annotations_in_patches
from benthoscope_gateway.annotations.opinions import opinions_of
from benthoscope_gateway.annotations.patches import square_of
from benthoscope_gateway.annotations.settling.consensus import consensus
from benthoscope_gateway.annotations.settling.corrections import Shaping, attempts_on, shaping_of
from benthoscope_gateway.annotations.settling.merges import merges_of
from benthoscope_gateway.annotations.sightings import is_best
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import is_snapshot
from benthoscope_gateway.frames.sizes import sizes_of
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.zones import in_a_zone

# What nobody has judged is hidden if it lies in a zone, or was added and then taken back.
LISTED = (t.Region.status != api.Status.UNREVIEWED) | (
    select(t.Score.id).where(t.Score.region_id == t.Region.id).correlate(t.Region).exists()
    & ~in_a_zone()
)
# Another region stands for the animal of a merged one, or of an unjudged one on an annotation.
DISTINCT = ~t.Region.on_annotation | t.Region.status.not_in(
    [api.Status.UNREVIEWED, api.Status.MERGED]
)
# An outline gives an annotation its size, so its circle needs no fitting.
FITTED = t.Region.refined | t.Region.outline_source.is_not(None)


def extent_of(region: t.Region) -> Extent | None:
    """Return the width and height of a shape that has its own, unlike a circle or a line."""
    geometry = region.geometry
    if not (geometry.has_outline and geometry.has_area):
        return None
    box = geometry.box
    return Extent(width=box.width, height=box.height)


def _polygon_to_draw(region: t.Region) -> list[float] | None:
    geometry = region.geometry
    if not geometry.has_outline:
        return region.detected_outline
    vertices = geometry.vertices
    if geometry.shape == Shape.ELLIPSE:
        vertices = vertices.round(1)
    elif not geometry.has_area:
        # There and back again, so that it stays a line when it is drawn as a polygon.
        vertices = np.vstack([vertices, vertices[-2:0:-1]])
    polygon: list[float] = vertices.ravel().tolist()
    return polygon


def show_regions(
    session: Session, caller: Caller, regions: Sequence[t.Region], scores: Sequence[t.Score] = ()
) -> list[api.Region]:
    """Return the API's records of these regions, as this caller sees them.

    Only a snapshot gives sizes, since any other session would compute the whole volume's scales.
    """
    ids = [region.id for region in regions]
    verdicts = verdicts_by_region(session, ids)
    by_region = {score.region_id: score for score in scores}
    taxonomy = taxonomy_of(session, caller.project_id)
    lengths = _track_lengths(session, regions)
    shown = [
        _show(r, caller, taxonomy, verdicts[r.id], by_region.get(r.id), lengths.get(r.track, 1))
        for r in regions
    ]
    annotations = annotations_in_patches(session, regions)
    merged = Counter(merge.into_id for merge in merges_of(session, annotations))
    tags, notes = tags_of(session, ids), notes_of(session, ids)
    outlines = {r.id: (r.image_id, r.geometry) for r in regions if r.outline_source}
    sizes = sizes_of(session, outlines) if is_snapshot(session) else {}
    attempts = attempts_on(session, [region.id for region in regions if region.outline_tried])
    for region, each in zip(regions, shown, strict=True):
        each.annotations, each.merged_count = annotations[each.id], merged[each.id]
        each.tag_ids, each.note, each.size = (
            [*tags[each.id]],
            notes.get(each.id),
            sizes.get(each.id),
        )
        if region.outline_source:
            _show_earlier_shape(each, shaping_of(region, verdicts[each.id], attempts[each.id]))
    return shown


def _show_earlier_shape(shown: api.Region, shaping: Shaping) -> None:
    if shaping.attempt and shaping.outline:
        shown.outline_doubt = shaping.attempt.doubt
        shown.earlier_geometry = Geometry.of(shaping.given.geometry)
    elif shaping.source == api.OutlineSource.AUTOMATIC:
        shown.earlier_geometry = Geometry(shape=Shape.CIRCLE, points=[*shaping.given.circle])


def _track_lengths(session: Session, regions: Sequence[t.Region]) -> dict[str | None, int]:
    """Return how many regions there are in each track that one of these belongs to."""
    tracks = {region.track for region in regions} - {None}
    if not tracks:
        return {}
    counts = select(t.Region.track, func.count()).where(t.Region.track.in_(tracks))
    return dict(session.execute(counts.group_by(t.Region.track)).all())


def _show(
    region: t.Region,
    caller: Caller,
    taxonomy: Taxonomy,
    verdicts: list[t.Verdict],
    score: t.Score | None,
    track_length: int,
) -> api.Region:
    added = region.patch_key is None and any(v.agent_id == caller.agent_id for v in verdicts[:1])
    return api.Region(
        id=region.id,
        volume_id=region.image.volume_id,
        image_id=region.image_id,
        filename=region.image.filename,
        image_width=region.image.width,
        image_height=region.image.height,
        x=region.x,
        y=region.y,
        r=region.r,
        geometry=Geometry.of(region.geometry),
        outline=_polygon_to_draw(region),
        outline_source=region.outline_source,
        patch=square_of(region),
        status=region.status,
        label_ids=region.label_ids,
        own=_own_answer(verdicts, caller, taxonomy),
        added_by_key=verdicts[0].key if added else None,
        score=score.value if score else None,
        predicted_label_id=predicted_label(score, taxonomy),
        track=region.track,
        track_length=track_length,
        via_track=region.is_inherited,
        opinions=opinions_of(verdicts, taxonomy),
        on_annotation=region.on_annotation,
        in_bulk=region.is_bulk,
    )


def predicted_label(score: t.Score | None, taxonomy: Taxonomy) -> int | None:
    """A detector may have learnt a label before that was declared to be a tag."""
    label_id = score.label_id if score else None
    return taxonomy.valid(label_id) if label_id and label_id not in taxonomy.tags else None


def _own_answer(verdicts: list[t.Verdict], caller: Caller, taxonomy: Taxonomy) -> api.Answer | None:
    given = [verdict for verdict in verdicts if verdict.agent_id == caller.agent_id]
    if not given or not (own := consensus(given, taxonomy)).standing:
        return None
    (latest,) = own.standing
    circle = own.correction.circle if own.correction else None
    return api.Answer(
        decision=latest.decision,
        label_ids=own.label_ids,
        reject_kind=latest.reject_kind,
        level=latest.level,
        circle=api.Circle(**circle) if circle else None,
        geometry=Geometry.of(own.geometry) if own.geometry else None,
    )


def labels_meant(
    session: Session, caller: Caller, label_id: int | None, finer: bool
) -> list[int] | None:
    """Return the labels that a filter means: its synonyms too, and with `finer` all below it."""
    if label_id is None:
        return None
    taxonomy = taxonomy_of(session, caller.project_id)
    valid = taxonomy.valid(label_id)
    covered = (key for key in taxonomy.nodes if taxonomy.covers(valid, key))
    return [key for key in covered if finer or taxonomy.valid(key) == valid]


def has_label(label_ids: Sequence[int]) -> ColumnElement[bool]:
    return t.Region.labels.any(t.RegionLabel.label_id.in_(label_ids))


def has_status(status: api.Status) -> ColumnElement[bool]:
    """Filter by status. Of the unreviewed regions, only those that need an answer pass."""
    has_it = t.Region.status == status
    return has_it & DISTINCT if status == api.Status.UNREVIEWED else has_it


def has_note(containing: str = "") -> ColumnElement[bool]:
    notes = select(t.Note.id).where(t.Note.region_id == t.Region.id).correlate(t.Region)
    if containing:
        notes = notes.where(t.Note.text.icontains(containing, autoescape=True))
    return notes.exists()


@dataclass(frozen=True)
class RegionFilter:
    """What a listed region must have. None asks for nothing."""

    status: api.Status | None = None
    label_ids: Sequence[int] | None = None  # any of them
    unlabelled: bool = False
    refined: bool | None = None
    tag_ids: Sequence[int] | None = None  # any of them
    has_note: bool | None = None
    note: str | None = None  # a part of its text
    outline_source: api.OutlineSource | None = None
    once: bool = False  # Of a track's sightings that have the same answer, only the best passes.

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        yield DISTINCT if self.status is None else has_status(self.status)
        if self.label_ids is not None:
            yield has_label(self.label_ids)
        if self.unlabelled:
            yield ~t.Region.labels.any()
        if self.refined is not None:
            yield FITTED if self.refined else ~FITTED
        if self.tag_ids is not None:
            tagged = select(t.RegionTag.region_id).where(t.RegionTag.label_id.in_(self.tag_ids))
            yield t.Region.id.in_(tagged)
        if self.has_note is not None:
            yield has_note() if self.has_note else ~has_note()
        if self.note:
            yield has_note(self.note)
        if self.outline_source:
            yield t.Region.outline_source == self.outline_source
        # The other filters ask for what single sightings have.
        of_sightings = self.refined, self.tag_ids, self.has_note, self.note, self.outline_source
        if self.once and all(each is None for each in of_sightings):
            yield is_best(self._has_the_same_answer)

    def _has_the_same_answer(self, other: type[t.Region]) -> Iterator[ColumnElement[bool]]:
        yield other.status == t.Region.status
        yield (other.status != api.Status.UNREVIEWED) | ~other.on_annotation
        if self.label_ids is not None:
            yield other.labels.any(t.RegionLabel.label_id.in_(self.label_ids))
        if self.unlabelled:
            yield ~other.labels.any()


def filtered_page(
    session: Session,
    caller: Caller,
    volume_ids: Sequence[int],
    wanted: RegionFilter,
    paging: Paging,
) -> Page[api.Region]:
    """Return a page of these volumes' regions. Automatic outlines come most doubtful first."""
    query = select(t.Region).join(t.Image).where(t.Image.volume_id.in_(volume_ids), LISTED)
    query = query.where(*wanted.conditions())
    if wanted.outline_source != api.OutlineSource.AUTOMATIC:
        return region_page(session, caller, query, paging)
    rows, cursor = most_doubtful_first(session, query, paging)
    items = show_regions(session, caller, rows, latest_detections(session, rows))
    return Page(items=items, next_cursor=cursor)


def latest_detections(session: Session, regions: Sequence[t.Region]) -> list[t.Score]:
    """Return the latest score of each of these regions that a detector has found."""
    scores = select(t.Score).where(t.Score.region_id.in_(r.id for r in regions), t.Score.round > 0)
    return list({s.region_id: s for s in session.scalars(scores.order_by(t.Score.id))}.values())


def regions_by_id(session: Session, caller: Caller, region_ids: Sequence[int]) -> list[api.Region]:
    """Return the API's records of these regions, in the order of the ids."""
    rows = session.scalars(select(t.Region).where(t.Region.id.in_(region_ids)))
    places = {region_id: place for place, region_id in enumerate(region_ids)}
    regions = sorted(rows, key=lambda region: places[region.id])
    return show_regions(session, caller, regions, latest_detections(session, regions))


def region_page(
    session: Session, caller: Caller, regions: Select[t.Region], paging: Paging
) -> Page[api.Region]:
    rows, cursor = rows_by_id(session, regions, paging)
    items = show_regions(session, caller, rows, latest_detections(session, rows))
    return Page(items=items, next_cursor=cursor)
