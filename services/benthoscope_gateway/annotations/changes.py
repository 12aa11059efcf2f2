"""A log of the regions that have changed, from which review queues bring themselves up to date."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import event, func, select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock_name

_PENDING, _TRACKS = "changed_region_ids", "changes_tracks"


def record_changes(session: Session, region_ids: Iterable[int]) -> None:
    """Note that the regions' verdicts, status, position or scores change in this transaction."""
    session.info.setdefault(_PENDING, set()).update(region_ids)


def record_track_changes(session: Session, region_ids: Iterable[int]) -> None:
    """Note that the regions' tracks change, or how they rank within them."""
    if ids := {*region_ids}:
        record_changes(session, ids)
        session.info[_TRACKS] = True


def last_track_change_id(session: Session, volume_id: int) -> int:
    latest = select(func.max(t.RegionChange.id)).filter_by(volume_id=volume_id, changes_tracks=True)
    return session.scalar(latest) or 0


def last_change_id(session: Session, volume_id: int) -> int:
    """Return the id of the volume's latest change, or 0 if it has none."""
    return session.scalar(select(func.max(t.RegionChange.id)).filter_by(volume_id=volume_id)) or 0


def changes_since(session: Session, volume_id: int, change_id: int) -> tuple[set[int], int]:
    """Return the ids of the regions that have changed since then, and the latest change's id."""
    later = select(t.RegionChange).filter_by(volume_id=volume_id)
    changes = session.scalars(later.where(t.RegionChange.id > change_id)).all()
    region_ids = {region_id for change in changes for region_id in change.region_ids}
    return region_ids, max((change.id for change in changes), default=change_id)


@event.listens_for(Session, "before_commit")
def _append_to_log(session: Session) -> None:
    """Write the log as the transaction's last step, one writer of a volume at a time.

    A reader that has seen one change has then seen all with lower ids. The lock is taken after all
    others, so it is held only for the commit and cannot deadlock.
    """
    volumes = select(t.Region.id, t.Image.volume_id).join_from(t.Region, t.Image)
    by_volume, changes_tracks = defaultdict(list), session.info.pop(_TRACKS, False)
    if ids := sorted(session.info.pop(_PENDING, ())):
        for region_id, volume_id in session.execute(volumes.where(among(t.Region.id, ids))).all():
            by_volume[volume_id].append(region_id)
    for volume_id in sorted(by_volume):
        lock_name(session, f"changes of volume {volume_id}")
        change = {"region_ids": by_volume[volume_id], "changes_tracks": changes_tracks}
        session.add(t.RegionChange(volume_id=volume_id, **change))
