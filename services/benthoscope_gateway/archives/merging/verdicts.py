"""Verdicts that were given on two copies of a volume, put into one history."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import in_chunks


def stem_of(key: str) -> str:
    """Return the part of a verdict's key that stays the same through any number of archives."""
    return key.partition("@")[0][:100]


def interleaved(
    ours: Sequence[int], theirs: Sequence[int], time_of: Callable[[int], datetime]
) -> Iterator[int]:
    """Join two histories. Each keeps its own order, and time decides only between the two."""
    left, right, shared = deque(ours), deque(theirs), set(ours) & set(theirs)
    while left and right:
        ours_waits, theirs_waits = left[0] in shared, right[0] in shared
        if ours_waits and theirs_waits:
            right.remove(left[0])
            yield left.popleft()
        elif theirs_waits or (not ours_waits and time_of(left[0]) <= time_of(right[0])):
            yield left.popleft()
        else:
            yield right.popleft()
    yield from left or right


def reconcile(
    source: Session,
    session: Session,
    ids: Mapping[type[Base], Mapping[int, int | None]],
    region_ids: Collection[int],
    added: Collection[int],
) -> None:
    """Put the verdicts that were just added into their place in each region's history.

    An agent's latest verdict counts, so one from an archive must not pass a later one here. `ids`
    gives ours for each of the archive's. `region_ids` are the archive's, and `added` are ours.
    """
    regions = {key: own for key in region_ids if (own := ids[t.Region][key])}
    history = select(t.Verdict.id, t.Verdict.region_id, t.Verdict.created_at, t.Verdict.circle)
    history = history.where(t.Verdict.origin != Origin.TRACK).order_by(t.Verdict.id)
    for chunk in in_chunks(regions):
        theirs, ours = defaultdict(list), defaultdict(list)
        for verdict in source.execute(history.where(t.Verdict.region_id.in_(chunk))):
            theirs[verdict.region_id].append(ids[t.Verdict][verdict.id] or 0)
        own_ids = [regions[key] for key in chunk]
        for verdict in session.execute(history.where(t.Verdict.region_id.in_(own_ids))):
            ours[verdict.region_id].append(verdict)
        moves, moved_there = [], {}
        for key, own_id in zip(chunk, own_ids, strict=True):
            times = {verdict.id: verdict.created_at for verdict in ours[own_id]}
            before = [verdict_id for verdict_id in times if verdict_id not in added]
            order = interleaved(before, theirs[key], times.__getitem__)
            moves += [(old, new) for old, new in zip(order, times, strict=True) if old != new]
            circles = [verdict.id for verdict in ours[own_id] if verdict.circle]
            if set(circles) <= set(theirs[key]) and any(each in added for each in circles):
                moved_there[key] = own_id
        _renumber(session, moves)
        _follow_shapes(source, session, moved_there)


def _follow_shapes(source: Session, session: Session, regions: Mapping[int, int]) -> None:
    """An import over there may have replaced a region's shape, which no verdict holds."""
    shapes = select(t.Region.id, t.Region.shape, t.Region.points, t.Region.outline)
    ours = {row.id: row for row in session.execute(shapes.where(t.Region.id.in_(regions.values())))}
    changed = [
        row._asdict() | {"id": regions[row.id], "patch_key": None, "patch_side": None}
        for row in source.execute(shapes.where(t.Region.id.in_(regions)))
        if row[1:] != ours[regions[row.id]][1:]
    ]
    if changed:
        session.execute(update(t.Region), changed)


def _renumber(session: Session, moves: Sequence[tuple[int, int]]) -> None:
    """Give verdicts new ids. They swap theirs, so they go by way of negative ones."""
    if moves:
        move = update(t.Verdict).where(t.Verdict.id == bindparam("old")).values(id=bindparam("new"))
        session.connection().execute(move, [{"old": old, "new": -new} for old, new in moves])
        session.connection().execute(move, [{"old": -new, "new": new} for _, new in moves])
