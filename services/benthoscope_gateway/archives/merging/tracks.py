"""Tracks that were linked, split and joined on two copies of a volume.

The later split or join of a sighting holds. Inherited verdicts are mostly not taken from the
archive, since they follow from the others, and an old one could undo a split.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Row, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Origin
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.changes import record_track_changes
from benthoscope_gateway.annotations.settling.inheritance import Following, disinherit
from benthoscope_gateway.annotations.sightings import in_tracks_of, tracks_of
from benthoscope_gateway.annotations.verdicts import settle, verdicts_by_region
from benthoscope_gateway.archives import layout
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import update_rows
from benthoscope_gateway.db.id_lists import among

Sighting = Row[*tuple[Any, ...]]
_COLUMNS = "track", "is_linked", "arranged_at", "is_doubtful", "clarity", "persistence"


def sightings_in(session: Session, volume_id: int) -> dict[int, Sighting]:
    """Return the regions that are in tracks, by id."""
    columns = (getattr(t.Region, name) for name in _COLUMNS)
    tracked = select(t.Region.id, *columns).where(t.Region.track.is_not(None))
    rows = session.execute(tracked.where(layout.belongs_to(t.Region, [volume_id])))
    return {row.id: row for row in rows}


def columns_of(sighting: Sighting, track: str) -> dict[str, Any]:
    return {name: getattr(sighting, name) for name in _COLUMNS} | {"track": track}


def arranged_later(ours: Mapping[int, Sighting], theirs: Mapping[int, Sighting]) -> list[int]:
    """Return the regions that they have split or joined since we last did. Both go by our ids."""

    def is_later(key: int) -> bool:
        here = ours[key].arranged_at if key in ours else None
        return bool(theirs[key].arranged_at and (not here or theirs[key].arranged_at > here))

    return [*filter(is_later, theirs)]


def rearrange(session: Session, theirs: Mapping[int, Sighting], taxonomy: Taxonomy) -> None:
    """Put these regions, whose images are locked, into tracks as the archive has them."""
    before = [[region.id for region in track] for track in tracks_of(session, theirs)]
    names = defaultdict[str, str](unique_name)
    update_rows(session, t.Region, {k: columns_of(s, names[s.track]) for k, s in theirs.items()})
    session.expire_all()
    for track in before:
        parts = defaultdict(list)
        for key in track:
            parts[theirs[key].track if key in theirs else None].append(key)
        disinherit(session, [*parts.values()])
    touched = {*theirs, *(key for track in before for key in track)}
    record_track_changes(session, touched)
    settle(session, touched, taxonomy)


def overridden_in(source: Session, volume_id: int) -> list[tuple[int, int]]:
    """Return each region and agent whose own verdict has given way to an inherited one."""
    verdict, own = t.Verdict, aliased(t.Verdict)
    same = own.region_id == verdict.region_id, own.agent_id == verdict.agent_id
    inherited = select(verdict.region_id, verdict.agent_id).filter_by(
        volume_id=volume_id, origin=Origin.TRACK
    )
    rows = source.execute(inherited.where(exists().where(*same, own.id < verdict.id)))
    return [(region_id, agent_id) for region_id, agent_id in rows]


def mend(
    session: Session,
    region_ids: Collection[int],
    overridden: Mapping[int, Collection[int]],
    taxonomy: Taxonomy,
) -> None:
    """Settle these regions' tracks, once all verdicts are in. `overridden` has agents by region."""
    # Each copy may have linked another region of one image into a track.
    firsts = select(func.min(t.Region.id)).where(in_tracks_of(region_ids))
    firsts = firsts.group_by(t.Region.track, t.Region.image_id)
    sightings = select(t.Region.id).where(in_tracks_of(region_ids))
    surplus = {*session.scalars(sightings)} - {*session.scalars(firsts)}
    alone = update(t.Region).values(track=None, is_linked=False)
    session.execute(alone.where(among(t.Region.id, surplus)))
    session.expire_all()
    record_track_changes(session, [*region_ids, *surplus])
    settle(session, region_ids, taxonomy, following=_following(session, region_ids, overridden))


def _following(
    session: Session, region_ids: Collection[int], overridden: Mapping[int, Collection[int]]
) -> Following:
    following = {}
    for track in tracks_of(session, (key for key in region_ids if key in overridden)):
        history = verdicts_by_region(session, [region.id for region in track])
        own = (v for verdicts in history.values() for v in verdicts if v.origin != Origin.TRACK)
        latest = {v.agent_id: v for v in sorted(own, key=lambda verdict: verdict.created_at)}
        for region in track:
            for agent_id in latest.keys() & overridden.get(region.id, ()):
                if latest[agent_id].region_id != region.id:
                    following[region.id, agent_id] = latest[agent_id]
    return following
