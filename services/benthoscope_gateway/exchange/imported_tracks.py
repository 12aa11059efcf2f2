"""Gives the sightings of an import their tracks, and undoes no split that was made here."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope_gateway.annotations.changes import record_track_changes
from benthoscope_gateway.annotations.settling.inheritance import disinherit
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.id_lists import among


class WrittenSighting(NamedTuple):
    animal: str  # the source's name for its track
    region_id: int
    # It was an annotation before, and the source says nothing new about which animal it is.
    was_known: bool


class TrackWriter:
    """Follows one import through its batches."""

    def __init__(self, linked: dict[str, str]) -> None:
        """`linked` has our track for each of another server's annotations that has one here."""
        self._tracks = dict(linked)
        self._owners = {track: animal for animal, track in linked.items()}
        self._begun: set[str] = set()

    def write(self, session: Session, sightings: Sequence[WrittenSighting]) -> set[int]:
        """Put the regions into their animals' tracks, and return those that must be settled."""
        if not sightings:
            return set()
        names = {self._tracks[each.animal] for each in sightings if each.animal in self._tracks}
        tracks = _Tracks(session, [each.region_id for each in sightings], names)
        for animal, region_id, was_known in sightings:
            if (region := tracks.regions[region_id]).status != Status.MERGED:
                self._place(tracks, animal, region, was_known)
        return tracks.finish()

    def _place(self, tracks: "_Tracks", animal: str, region: t.Region, was_known: bool) -> None:
        present, own = region.track, self._tracks.get(animal)
        # A person or an earlier file has put it there.
        is_fixed = bool(present and not region.is_linked and (was_known or region.arranged_at))
        is_free = present is not None and self._owners.get(present, animal) == animal
        if present and (is_free or is_fixed) and own != present:
            # The animal has a track here. That takes in what this import has begun, and gives way
            # to an older one only if it is the machine's.
            if own is None or (own in self._begun and tracks.join(own, present)):
                own = self._adopt(animal, present)
            elif not is_fixed and (not region.is_linked or tracks.is_the_machines(present)):
                tracks.join(present, own)
        if own is None:
            self._begun.add(own := self._adopt(animal, unique_name()))
        if not is_fixed and not (was_known and present == own):
            tracks.fix(region, own)

    def _adopt(self, animal: str, track: str) -> str:
        self._tracks[animal] = track
        self._owners.setdefault(track, animal)
        return track


class _Tracks:
    """Some regions and their tracks, each of which has at most one region on an image."""

    def __init__(self, session: Session, region_ids: Sequence[int], names: set[str]) -> None:
        self._session = session
        named = session.scalars(select(t.Region).where(among(t.Region.id, region_ids))).all()
        names = names | {region.track for region in named if region.track}
        others = session.scalars(select(t.Region).where(t.Region.track.in_(names))).all()
        self.regions = {region.id: region for region in (*named, *others)}
        self._members: dict[str | None, dict[int, t.Region]] = defaultdict(
            dict
        )  # by track and image
        for region in others:
            self._members[region.track][region.image_id] = region
        self._changed: dict[int, t.Region] = {}
        self._ousted: list[tuple[t.Region, str]] = []

    def is_the_machines(self, name: str) -> bool:
        return all(region.is_linked for region in self._members[name].values())

    def join(self, name: str, into: str) -> bool:
        """Move a whole track into another, unless they have an image in common."""
        if not self._members[name].keys().isdisjoint(self._members[into]):
            return False
        for region in list(self._members[name].values()):
            self._move(region, into)
        return True

    def fix(self, region: t.Region, track: str) -> None:
        """Put a region into a track for good, unless that has somebody's annotation there."""
        rival = self._members[track].get(region.image_id, region)
        if rival is not region:
            if rival.status == Status.ACCEPTED and not (rival.is_linked and rival.is_inherited):
                return
            self._move(rival, None)
            self._ousted.append((rival, track))
        self._move(region, track)
        region.is_linked = region.is_doubtful = False

    def _move(self, region: t.Region, track: str | None) -> None:
        self._members[region.track].pop(region.image_id, None)
        region.track = track
        if track:
            self._members[track][region.image_id] = region
        self._changed[region.id] = region

    def finish(self) -> set[int]:
        """Return the regions that may gain or lose an inherited verdict."""
        self._session.flush()
        record_track_changes(self._session, self._changed)
        unsettled = set()
        for region, track in self._ousted:
            rest = [each.id for each in self._members[track].values()]
            unsettled |= disinherit(self._session, [[region.id], rest])
        for name in {region.track for region in self._changed.values() if region.track}:
            members = self._members[name].values()
            if any(region.status != Status.ACCEPTED for region in members):
                unsettled.update(region.id for region in members)
        return unsettled
