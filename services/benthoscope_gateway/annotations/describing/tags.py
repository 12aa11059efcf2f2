"""Works out which tags regions have.

A tag comes from a choice, or from the labels of a verdict, as BIIGLE's extra labels do. Neither
changes when a label becomes a tag or stops being one, so that can always be taken back.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Text, cast, delete, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Decision
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.settling.consensus import given_tags
from benthoscope_gateway.annotations.settling.merges import keepers_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among

Tags = dict[int, int]  # for each tag, the agent who gave it

_TEXTS_AT_ONCE = 1000


def tags_of(session: Session, region_ids: Iterable[int]) -> dict[int, Tags]:
    """Return each region's tags. A region that has none is not listed, but may be looked up."""
    rows = select(t.RegionTag.region_id, t.RegionTag.label_id, t.RegionTag.agent_id)
    rows = rows.where(among(t.RegionTag.region_id, region_ids)).order_by(t.RegionTag.id)
    tags = defaultdict[int, Tags](dict)
    for region_id, label_id, agent_id in session.execute(rows):
        tags[region_id][label_id] = agent_id
    return tags


def settle_tags(
    session: Session,
    region_ids: Collection[int],
    history: Mapping[int, Sequence[t.Verdict]],
    taxonomy: Taxonomy,
) -> None:
    """Store the tags of regions, which must include all that are merged with any of them."""
    stored = tags_of(session, region_ids)
    wanted = _wanted_tags(session, region_ids, history, taxonomy) if taxonomy.tags else {}
    changed = [key for key in region_ids if wanted.get(key, {}) != stored.get(key, {})]
    if not changed:
        return
    session.execute(delete(t.RegionTag).where(among(t.RegionTag.region_id, changed)))
    rows = [
        {"region_id": key, "label_id": label_id, "agent_id": agent_id}
        for key in changed
        for label_id, agent_id in wanted.get(key, {}).items()
    ]
    insert_rows(session, t.RegionTag, rows)


def _wanted_tags(
    session: Session,
    region_ids: Collection[int],
    history: Mapping[int, Sequence[t.Verdict]],
    taxonomy: Taxonomy,
) -> dict[int, Tags]:
    tags = {key: given_tags(history.get(key, ()), taxonomy) for key in region_ids}
    choices = select(t.TagChoice).where(among(t.TagChoice.region_id, region_ids))
    removed = set()
    # Of the choices on two tags that have since been merged, one that is on prevails.
    for choice in session.scalars(choices.order_by(t.TagChoice.is_on, t.TagChoice.id)):
        tag = taxonomy.valid(choice.label_id)
        if not choice.is_on:
            tags[choice.region_id].pop(tag, None)
            removed.add((choice.region_id, tag))
        elif tag in taxonomy.tags:
            tags[choice.region_id].setdefault(tag, choice.agent_id)
    for region_id, keeper_id in keepers_of(session, region_ids).items():
        for tag, agent_id in tags[region_id].items():
            if (keeper_id, tag) not in removed:
                tags[keeper_id].setdefault(tag, agent_id)
    return tags


def kept_tags(earlier: Sequence[t.Verdict], new: t.Verdict, taxonomy: Taxonomy) -> list[int]:
    """Return the tags that a new accept takes over from its author's last, so that none is lost."""
    own = (v for v in reversed(earlier) if v.agent_id == new.agent_id)
    last = next((verdict.label_ids for verdict in own if verdict.decision == Decision.ACCEPT), [])
    return [key for key in last if key in taxonomy.tags and key not in new.label_ids]


def forget_removals(
    session: Session, region_id: int, label_ids: Iterable[int], taxonomy: Taxonomy
) -> None:
    """Let the tags among a new verdict's labels count, even if they were once taken off."""
    if tags := taxonomy.tags.intersection(label_ids):
        removals = delete(t.TagChoice).filter_by(region_id=region_id, is_on=False)
        session.execute(removals.where(t.TagChoice.label_id.in_(same_tags(tags, taxonomy))))


def same_tags(tag_ids: Iterable[int], taxonomy: Taxonomy) -> list[int]:
    """Return the tags with all their synonyms."""
    valid = {*map(taxonomy.valid, tag_ids)}
    return [key for key in taxonomy.tags if taxonomy.valid(key) in valid]


def regions_to_retag(
    session: Session, project_id: int, before: Taxonomy, after: Taxonomy
) -> set[int]:
    """Return the regions to settle after an edit of the tree has made, unmade or merged tags."""
    merged = {key for key in before.tags if before.valid(key) != after.valid(key)}
    return regions_naming(session, project_id, (before.tags ^ after.tags) | merged)


def regions_naming(session: Session, project_id: int, label_ids: Collection[int]) -> set[int]:
    """Return the regions on which any verdict or choice of a tag names one of these labels."""
    if not label_ids:
        return set()
    chosen = select(t.TagChoice.region_id).where(among(t.TagChoice.label_id, label_ids))
    region_ids, wanted = set(session.scalars(chosen)), set(label_ids)
    # A volume that an archive is filling is hidden, and must be among them.
    volume_ids = select(t.Volume.id).filter_by(project_id=project_id)
    verdicts = select(t.Verdict).where(t.Verdict.volume_id.in_(volume_ids))
    as_text = cast(t.Verdict.label_ids, Text)
    every = session.scalars(verdicts.with_only_columns(as_text).distinct()).all()
    naming = [text for text in every if not wanted.isdisjoint(json.loads(text))]
    for texts in batched(naming, _TEXTS_AT_ONCE):
        found = verdicts.with_only_columns(t.Verdict.region_id).where(as_text.in_(texts))
        region_ids.update(session.scalars(found))
    return region_ids
