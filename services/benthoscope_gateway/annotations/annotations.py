"""Counts and lists annotations, which are the regions that have been accepted."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Annotation, Author, Decision, LabelCount, Status, Tally
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.consensus import consensus
from benthoscope_gateway.annotations.merges import keepers_of
from benthoscope_gateway.annotations.regions import latest_detections
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.paging import Paging, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of


def count_accepted(session: Session, volume_id: int, since: datetime | None = None) -> int:
    """Count a volume's annotations, or with `since` those that nobody had accepted before then."""
    count = select(func.count(t.Region.id)).filter_by(status=Status.ACCEPTED).join(t.Image)
    if since:
        accepts = select(t.Verdict.id).filter_by(region_id=t.Region.id, decision=Decision.ACCEPT)
        count = count.where(~accepts.where(t.Verdict.created_at < since).exists())
    return session.scalars(count.where(t.Image.volume_id == volume_id)).one()


def tally(session: Session, volume: t.Volume, level: str | None = None) -> Tally:
    """Count a volume's regions by their status, and its annotations by their labels at a level."""
    regions = (
        select(func.count())
        .select_from(t.Region)
        .join(t.Image)
        .where(t.Image.volume_id == volume.id)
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
        taxonomy = taxonomy_of(session, volume.project_id)
        level = taxonomy.level(level)
        at_level = {key: taxonomy.at_level(key, level) for key in taxonomy.nodes}
        rows = given.with_only_columns(t.Region.id, t.RegionLabel.label_id).order_by(t.Region.id)
        # Two labels of one animal may be one at that level.
        for _, own in groupby(session.execute(rows).yield_per(10_000), lambda row: row.id):
            counts.update({at_level.get(row.label_id) for row in own})
    return Tally(
        accepted=count_accepted(session, volume.id),
        unrefined=count(accepted.where(~t.Region.refined)),
        unsure=count(regions.where(t.Region.status == Status.UNSURE)),
        disputed=count(regions.where(t.Region.status == Status.DISPUTED)),
        labels=[LabelCount(label_id=label_id, count=n) for label_id, n in counts.most_common()],
    )


class Accepted(NamedTuple):
    """An annotation, with the verdicts that accept it and the latest detector's score."""

    region: t.Region
    accepts: list[t.Verdict]
    score: float | None


def with_accepts(
    session: Session, regions: Sequence[t.Region], taxonomy: Taxonomy
) -> list[Accepted]:
    """Return the regions with their accepts, and those of the regions merged into them."""
    members = {region.id: [region.id] for region in regions}
    for merged_id, keeper_id in keepers_of(session, members).items():
        if keeper_id in members:
            members[keeper_id].append(merged_id)
    verdicts = verdicts_by_region(session, [key for ids in members.values() for key in ids])
    scores = {score.region_id: score.value for score in latest_detections(session, regions)}
    page = []
    for region in regions:
        standing = (
            v for i in members[region.id] for v in consensus(verdicts[i], taxonomy).standing
        )
        accepts = [verdict for verdict in standing if verdict.decision == Decision.ACCEPT]
        page.append(Accepted(region, _one_for_each_agent(accepts), scores.get(region.id)))
    return page


def _one_for_each_agent(accepts: Sequence[t.Verdict]) -> list[t.Verdict]:
    """Join an agent's accepts of one animal into one, which has the labels of them all."""
    by_agent: dict[int, t.Verdict] = {}
    for accept in accepts:
        first = by_agent.setdefault(accept.agent_id, accept)
        if first is not accept:
            # A copy that is never stored, since verdicts do not change.
            columns = {each.key: getattr(first, each.key) for each in t.Verdict.__table__.columns}
            columns["label_ids"] = [*dict.fromkeys([*first.label_ids, *accept.label_ids])]
            by_agent[accept.agent_id] = t.Verdict(**columns, agent=first.agent)
    return [*by_agent.values()]


def annotation_page(
    session: Session, volume: t.Volume, paging: Paging, level: str | None = None
) -> Page[Annotation]:
    accepted = select(t.Region).filter_by(status=Status.ACCEPTED).join(t.Image)
    regions, cursor = rows_by_id(session, accepted.filter_by(volume_id=volume.id), paging)
    taxonomy = taxonomy_of(session, volume.project_id)
    names = taxonomy.names_at(level)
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
            score=score,
            authors=[Author.model_validate(verdict.agent) for verdict in accepts],
            triage_confidence=next((v.confidence for v in accepts if v.confidence), None),
        )
        for region, accepts, score in with_accepts(session, regions, taxonomy)
    ]
    return Page(items=items, next_cursor=cursor)


def _outline(region: t.Region) -> list[float] | None:
    geometry = region.geometry
    return list(geometry.points) if geometry.has_outline else region.detected_outline
