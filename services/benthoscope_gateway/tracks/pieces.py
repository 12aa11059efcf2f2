"""What linking may unite. A piece is a track as it stands, or a region that has none."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from benthoscope.api.review import RejectKind, Status
from benthoscope_gateway.annotations.sightings import in_tracks_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

_DELIBERATE = RejectKind.BACKGROUND, RejectKind.NOT_TARGET


@dataclass(eq=False)
class Piece:
    name: str | None = None
    region_ids: list[int] = field(default_factory=list)
    image_ids: set[int] = field(default_factory=set)
    is_fixed: bool = False  # A person or a file has made it.
    statuses: set[Status] = field(default_factory=set)
    is_refused: bool = False  # A sighting was rejected, and not merely left on a page.
    label_ids: set[int] = field(default_factory=set)

    def may_take(self, other: "Piece") -> bool:
        """Return whether the two could be one animal, by all that people and files have said."""
        if (self.is_fixed and other.is_fixed) or not self.image_ids.isdisjoint(other.image_ids):
            return False
        pairs = (self, other), (other, self)
        if any(a._is_denied() and Status.ACCEPTED in b.statuses for a, b in pairs):
            return False
        return not (self.label_ids and other.label_ids) or self.label_ids == other.label_ids

    def _is_denied(self) -> bool:
        return self.is_refused and Status.ACCEPTED not in self.statuses

    def may_have_heirs(self) -> bool:
        """Return whether a sighting may have a verdict to inherit, or a reject to give back."""
        is_plain = self.statuses in ({Status.UNREVIEWED}, {Status.ACCEPTED})
        return len(self.region_ids) > 1 and not is_plain

    def take(self, other: "Piece") -> None:
        # A fixed track keeps its name, by which a file's sightings are recognised.
        self.name = other.name if other.is_fixed else self.name or other.name
        self.region_ids += other.region_ids
        self.image_ids |= other.image_ids
        self.is_fixed |= other.is_fixed
        self.statuses |= other.statuses
        self.is_refused |= other.is_refused
        self.label_ids |= other.label_ids


def pieces_of(
    session: Session, region_ids: Collection[int], loose_ids: Collection[int]
) -> dict[int, Piece]:
    """Return the piece of each of these regions. The loose ones are taken out of their tracks."""
    region = t.Region
    said_so = t.Verdict.region_id == region.id, t.Verdict.reject_kind.in_(_DELIBERATE)
    is_refused = (region.status == Status.REJECTED) & exists().where(*said_so)
    columns = region.id, region.image_id, region.track, region.is_linked, region.status, is_refused
    rows = {
        row.id: row
        for condition in (among(region.id, region_ids), in_tracks_of(region_ids))
        for row in session.connection().execute(select(*columns).where(condition))
    }
    by_key, pieces = defaultdict[str | int, Piece](Piece), {}
    for key, image_id, track, is_linked, status, refused in (rows[key] for key in sorted(rows)):
        name = None if key in loose_ids else track
        piece = pieces[key] = by_key[name or key]
        piece.take(Piece(name, [key], {image_id}, bool(name) and not is_linked, {status}, refused))
    labels = select(t.RegionLabel.region_id, t.RegionLabel.label_id)
    for key, label_id in session.execute(labels.where(among(t.RegionLabel.region_id, rows))):
        pieces[key].label_ids.add(label_id)
    return pieces


def united(pieces: Iterable[Piece]) -> list[Piece]:
    """Unite pieces that seem to show one animal, as far as they may be. They come in path order."""
    tracks: list[Piece] = []
    for piece in pieces:
        if track := next((each for each in reversed(tracks) if each.may_take(piece)), None):
            track.take(piece)
        else:
            tracks.append(piece)
    return tracks
