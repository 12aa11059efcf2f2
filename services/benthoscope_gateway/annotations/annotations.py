"""Counts and lists annotations, which are the regions that have been accepted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import (
    Annotation,
    Author,
    Decision,
    LabelCount,
    OutlineSource,
    Status,
    Tally,
)
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.automatic_outlines import is_left_to_outline
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.annotations.describing.tags import tags_of
from benthoscope_gateway.annotations.regions import FITTED
from benthoscope_gateway.annotations.settling.consensus import PlainVerdict, standing_verdicts
from benthoscope_gateway.annotations.settling.merges import keepers_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.sizes import sizes_of
from benthoscope_gateway.http.paging import Paging, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of


def tally(
    session: Session, project_id: int, volume_ids: Sequence[int], level: str | None = None
) -> Tally:
    """Count volumes' regions by their status, and their annotations by their labels at a level."""
    regions = (
        select(func.count())
        .select_from(t.Region)
        .join(t.Image)
        .where(t.Image.volume_id.in_(volume_ids))
    )
    accepted = regions.where(t.Region.status == Status.ACCEPTED)

    def count(query: Select[int]) -> int:
        return session.scalars(query).one()

    given = accepted.outerjoin(t.RegionLabel)
    counts: Counter[int | None] = Counter()
    if level is None:
        by_label = given.add_columns(t.RegionLabel.label_id).group_by(t.RegionLabel.label_id)
        counts.update({label_id: n for n, label_id in session.execute(by_label)})
    else:
        taxonomy = taxonomy_of(session, project_id)
        level = taxonomy.level(level)
        at_level = {key: taxonomy.at_level(key, level) for key in taxonomy.nodes}
        rows = given.with_only_columns(t.Region.id, t.RegionLabel.label_id).order_by(t.Region.id)
        # Two labels of one animal may be one at that level.
        for _, own in groupby(session.execute(rows).yield_per(10_000), lambda row: row.id):
            counts.update({at_level.get(row.label_id) for row in own})
    is_automatic = t.Region.outline_source == OutlineSource.AUTOMATIC
    kinds = ~FITTED, is_automatic, is_left_to_outline(), t.Region.is_bulk, t.Region.is_inherited
    parts = accepted.add_columns(*(func.count().filter(each) for each in kinds))
    parts = parts.add_columns(func.count(t.Region.track) - func.count(t.Region.track.distinct()))
    counted = session.execute(parts).one()
    total, unrefined, automatic, to_outline, in_bulk, via_track, repeats = counted
    by_tag = accepted.join(t.RegionTag).add_columns(t.RegionTag.label_id)
    tags = Counter({key: n for n, key in session.execute(by_tag.group_by(t.RegionTag.label_id))})
    return Tally(
        accepted=total,
        unrefined=unrefined,
        unsure=count(regions.where(t.Region.status == Status.UNSURE)),
        disputed=count(regions.where(t.Region.status == Status.DISPUTED)),
        labels=[LabelCount(label_id=label_id, count=n) for label_id, n in counts.most_common()],
        tags=[LabelCount(label_id=label_id, count=n) for label_id, n in tags.most_common()],
        notes=count(accepted.join(t.Note)),
        automatic_outlines=automatic,
        to_outline=to_outline,
        in_bulk=in_bulk,
        tracks=total - repeats,
        via_track=via_track,
    )


class Accepted(NamedTuple):
    """An annotation, with the verdicts that accept it and the latest detector's score."""

    region: t.Region
    accepts: list[PlainVerdict]
    score: float | None


def with_accepts(
    session: Session, regions: Sequence[t.Region], taxonomy: Taxonomy
) -> list[Accepted]:
    region_ids = [region.id for region in regions]
    accepts, scores = accepts_of(session, region_ids, taxonomy), latest_scores(session, region_ids)
    return [Accepted(region, accepts[region.id], scores.get(region.id)) for region in regions]


def latest_scores(session: Session, region_ids: Sequence[int]) -> dict[int, float]:
    """Return the latest detector's score of each region that has one."""
    scores = select(t.Score.region_id, t.Score.value).order_by(t.Score.id)
    detected = among(t.Score.region_id, region_ids), t.Score.round > 0
    return dict(session.execute(scores.where(*detected)).all())


def accepts_of(
    session: Session, region_ids: Sequence[int], taxonomy: Taxonomy
) -> dict[int, list[PlainVerdict]]:
    """Return each region's accepts, with those of the regions that are merged into it."""
    accepts: dict[int, list[PlainVerdict]] = {key: [] for key in region_ids}
    merged = [pair for pair in keepers_of(session, region_ids).items() if pair[1] in accepts]
    history = _plain_verdicts(session, [*accepts, *(key for key, _ in merged)])
    for region_id, keeper_id in [*zip(accepts, accepts, strict=True), *merged]:
        for verdict in standing_verdicts(history[region_id], taxonomy):
            if verdict.decision == Decision.ACCEPT:
                _add_accept(accepts[keeper_id], verdict)
    return accepts


def _plain_verdicts(session: Session, region_ids: list[int]) -> dict[int, list[PlainVerdict]]:
    """Return each region's verdicts, oldest first, without their geometries."""
    v = t.Verdict
    said = v.decision, v.label_ids, v.created_at, v.reject_kind, v.level, v.confidence, v.overrules
    query = select(v.region_id, v.agent_id, v.id, *said, v.origin)
    query = query.where(among(v.region_id, region_ids))
    rows = session.connection().execute(query.order_by(v.region_id, v.id)).all()
    authors = select(t.Agent).where(among(t.Agent.id, {row[1] for row in rows}))
    agents = {agent.id: agent for agent in session.scalars(authors)}
    history = defaultdict(list)
    for row in rows:
        history[row[0]].append(PlainVerdict(agents[row[1]], *row[1:]))
    return history


def _add_accept(accepts: list[PlainVerdict], new: PlainVerdict) -> None:
    """An agent's accepts of one animal are joined into one, which has the labels of them all."""
    for index, first in enumerate(accepts):
        if first.agent_id == new.agent_id:
            label_ids = [*dict.fromkeys([*first.label_ids, *new.label_ids])]
            accepts[index] = replace(first, label_ids=label_ids)
            return
    accepts.append(new)


def annotation_page(
    session: Session, volume: t.Volume, paging: Paging, level: str | None = None
) -> Page[Annotation]:
    accepted = select(t.Region).filter_by(status=Status.ACCEPTED).join(t.Image)
    regions, cursor = rows_by_id(session, accepted.filter_by(volume_id=volume.id), paging)
    taxonomy = taxonomy_of(session, volume.project_id)
    names = taxonomy.names_at(level)
    ids = [region.id for region in regions]
    tags, notes = tags_of(session, ids), notes_of(session, ids)
    sizes = sizes_of(session, {r.id: (r.image_id, r.geometry) for r in regions if r.outline_source})
    items = [
        Annotation(
            region_id=region.id,
            image_id=region.image_id,
            filename=region.image.filename,
            x=region.x,
            y=region.y,
            r=region.r,
            geometry=Geometry.of(region.geometry),
            shape=region.geometry.shape,
            outline=_outline(region),
            labels=list(dict.fromkeys(names[label_id] for label_id in region.label_ids)),
            tags=[*map(taxonomy.name, tags[region.id])],
            note=notes.get(region.id),
            outline_source=region.outline_source,
            size=sizes.get(region.id),
            score=score,
            authors=[Author.model_validate(verdict.agent) for verdict in accepts],
            triage_confidence=next((v.confidence for v in accepts if v.confidence), None),
            track=region.track,
            via_track=region.is_inherited,
        )
        for region, accepts, score in with_accepts(session, regions, taxonomy)
    ]
    return Page(items=items, next_cursor=cursor)


def _outline(region: t.Region) -> list[float] | None:
    geometry = region.geometry
    return list(geometry.points) if geometry.has_outline else region.detected_outline
