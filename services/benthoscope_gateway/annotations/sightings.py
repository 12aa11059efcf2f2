"""Reading tracks. A track is the regions that share a name, and has at most one on an image."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import ColumnElement, and_, case, exists, select, tuple_
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

# Gives the conditions on another sighting, which is an alias of the table of regions.
Rival = Callable[[type[t.Region]], Iterable[ColumnElement[bool]]]
# Building an alias takes longer than the query that it is for.
_NAMED = aliased(t.Region)


def in_tracks_of(region_ids: Iterable[int]) -> ColumnElement[bool]:
    """Return the condition that a region has a track in common with one of these."""
    names = select(_NAMED.track).where(among(_NAMED.id, region_ids), _NAMED.track.is_not(None))
    return t.Region.track.in_(names)


def tracks_of(session: Session, region_ids: Iterable[int]) -> list[list[t.Region]]:
    """Return the sightings of each track that these regions are in. Lone regions are left out."""
    tracks = defaultdict(list)
    sightings = select(t.Region).where(in_tracks_of(region_ids)).order_by(t.Region.id)
    for region in session.scalars(sightings):
        tracks[region.track].append(region)
    return [*tracks.values()]


def is_best(rival: Rival) -> ColumnElement[bool]:
    """Return the condition that none of a region's rivals in its track is a better sighting.

    An annotation goes before other regions, one that was answered itself before one that has
    inherited its answer, and then the clearer one.
    """
    other = aliased(t.Region)
    is_better = tuple_(*_merits(other)) > tuple_(*_merits(t.Region))
    # The CASE hides these conditions from SQLite's planner, which would search by the index of a
    # flag in place of the track's, and so read all regions for each one.
    wins = case((and_(is_better, *rival(other)), True), else_=False)
    better = exists().where(other.track == t.Region.track, wins)
    return t.Region.track.is_(None) | ~better.correlate_except(other)


def _merits(region: type[t.Region]) -> tuple[Any, ...]:
    ranks = [Status.MERGED, Status.REJECTED, Status.UNREVIEWED, Status.UNSURE, Status.DISPUTED]
    rank = case(*((region.status == each, n) for n, each in enumerate(ranks)), else_=len(ranks))
    return rank, case((region.is_inherited, 0), else_=1), region.clarity, -region.id


def is_best_found(job_id: int, round_number: int) -> ColumnElement[bool]:
    """Return the condition that a region stands for those of its track that a round has found.

    Sightings with different answers do not stand for each other.
    """

    def rival(other: type[t.Region]) -> Iterable[ColumnElement[bool]]:
        score = aliased(t.Score)
        its_own = score.region_id == other.id, score.job_id == job_id, score.round == round_number
        yield exists().where(*its_own).correlate(other)
        yield other.status == t.Region.status
        yield ~other.on_annotation

    return is_best(rival)
