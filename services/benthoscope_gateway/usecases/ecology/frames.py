"""A volume's images as samples of the seabed."""

import re
from collections import defaultdict, namedtuple
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api import frames as api
from benthoscope.api.catalogue import Image
from benthoscope.api.frames import Frame, Optics, ScaleSource
from benthoscope.ecology import scale
from benthoscope.ecology.track import NEIGHBOURS, Motion, Step, overlapped
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.zones import share_outside, zones_of

_FIELDS = [*Image.model_fields, "unusable", "fully_searched"]
_COLUMNS = [*_FIELDS, "found_dots", "drawn_dots", "measured_after"]
_NUMBER = re.compile(r"\d+")
_SHORTEST_PX = 1
_HIGHEST_M = 100
# A row with the columns above. A table's objects would take several times as long to load.
_Row = Any
_Plain: Any = namedtuple("_Plain", [*_COLUMNS, "was_read"])  # type: ignore[misc]


class Place(NamedTuple):
    """An image in the track."""

    image: _Row
    transect: str | None
    # Names the images just before it. When they change, it has to be compared anew.
    after: str

    @property
    def is_measured(self) -> bool:
        return bool(self.image.measured_after == self.after)


def optics_of(volume: t.Volume) -> Optics:
    return Optics.model_validate(volume.optics or {})


def track_of(session: Session, volume_id: int) -> list[Place]:
    """By transect, then by time, then by name. Images without a time come last."""
    columns = [*(getattr(t.Image, name) for name in _COLUMNS), t.Image.spots.is_not(None)]
    rows = session.connection().execute(select(*columns).where(t.Image.volume_id == volume_id))
    transects = defaultdict(list)
    row: _Row
    for row in map(_Plain._make, rows):
        # A video's frames are named as if it were a folder.
        transects[row.transect or row.filename.rpartition("/")[0]].append(row)
    track, after = [], ""
    for transect in sorted(transects, key=_natural):
        for _, at_once in groupby(sorted(transects[transect], key=_time), _time):
            for row in _by_name([*at_once]):
                track.append(Place(row, transect or None, after))
                after = (after + row.sha256[:8])[-8 * NEIGHBOURS :]
    return track


def _time(row: _Row) -> tuple[Any, ...]:
    return row.taken_at is None, row.taken_at, row.video_time_s or 0


def _by_name(rows: list[_Row]) -> list[_Row]:
    return sorted(rows, key=lambda row: _natural(row.filename)) if len(rows) > 1 else rows


def _natural(name: str) -> tuple[str, str]:
    """Sorts frame9 before frame10."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold()), name


def frames_of(session: Session, volume: t.Volume) -> list[Frame]:
    """In the order of the track."""
    optics, seen = optics_of(volume), share_outside(zones_of(session, volume.id))
    return [_frame(*placed, optics, seen) for placed in _with_overlap(session, volume.id)]


def frame_of(session: Session, image: t.Image) -> Frame:
    track = _with_overlap(session, image.volume_id)
    place, overlaps_id = next(each for each in track if each[0].image.id == image.id)
    seen = share_outside(zones_of(session, image.volume_id))
    return _frame(place, overlaps_id, optics_of(image.volume), seen)


def _with_overlap(session: Session, volume_id: int) -> Iterator[tuple[Place, int | None]]:
    stored = (
        select(t.Overlap.image_id, t.Overlap.earlier_id, t.Overlap.motion)
        .join(t.Image, t.Image.id == t.Overlap.image_id)
        .where(t.Image.volume_id == volume_id)
        .order_by(t.Overlap.id)
    )
    links: dict[int, list[tuple[int, Motion]]] = defaultdict(list)
    for image_id, earlier_id, motion in session.connection().execute(stored):
        links[image_id].append((earlier_id, Motion.of(motion)))
    track = track_of(session, volume_id)
    steps = (
        Step(image.id, image.height / image.width, not image.unusable, links.get(image.id, ()))
        for image, *_ in track
    )
    return zip(track, overlapped(steps), strict=True)


def _frame(place: Place, overlaps_id: int | None, optics: Optics, share_seen: float) -> Frame:
    image = place.image
    metres_per_px, source = scale_of(image, optics)
    fields = dict(zip(_FIELDS, image, strict=False))
    if source != ScaleSource.METADATA or not image.area_m2:
        fields["area_m2"] = metres_per_px and image.width * image.height * metres_per_px**2
    fields.update(
        area_m2=(fields["area_m2"] or 0) * share_seen or None,
        transect=place.transect,
        metres_per_px=metres_per_px,
        scale_source=source,
        laser_dots=(image.found_dots if image.drawn_dots is None else image.drawn_dots) or None,
        are_dots_drawn=image.drawn_dots is not None,
        is_measured=place.is_measured and image.was_read,
        overlaps_id=overlaps_id,
        is_counted=overlaps_id is None and not image.unusable,
    )
    return Frame.model_validate(fields)


def scale_of(image: _Row, optics: Optics) -> tuple[float | None, ScaleSource | None]:
    """Metres per pixel."""
    spacing_m, angle = optics.laser_spacing_m, optics.field_of_view_deg
    if spacing_m and image.drawn_dots:
        return scale.by_lasers(image.drawn_dots, spacing_m), ScaleSource.DRAWN
    if image.metres_per_px:
        return image.metres_per_px, ScaleSource.METADATA
    if image.area_m2:
        return scale.by_footprint(image.area_m2, image.width, image.height), ScaleSource.METADATA
    if spacing_m and image.found_dots and image.drawn_dots is None:
        return scale.by_lasers(image.found_dots, spacing_m), ScaleSource.LASERS
    # An altimeter that has lost the seabed writes zero, or a number such as 999.
    if angle and image.altitude_m and 0 < image.altitude_m < _HIGHEST_M:
        return scale.by_height(image.altitude_m, angle, image.width), ScaleSource.HEIGHT
    return None, None


def change_frames(session: Session, volume: t.Volume, change: api.FrameChange) -> None:
    chosen = t.Image.volume_id == volume.id, t.Image.id.in_(change.image_ids)
    if missing := {*change.image_ids} - {*session.scalars(select(t.Image.id).where(*chosen))}:
        raise NotFoundError(f"There is no image {min(missing)} in this volume")
    if values := change.model_dump(exclude={"image_ids"}, exclude_none=True):
        session.execute(update(t.Image).where(*chosen).values(values))


def checked_line(image: t.Image, line: Sequence[float]) -> list[float]:
    if not all(
        0 <= n <= side for n, side in zip(line, 2 * [image.width, image.height], strict=True)
    ):
        raise InvalidInputError(f"Both ends must be in the image of {image.width} x {image.height}")
    if scale.length_px(line) < _SHORTEST_PX:
        raise InvalidInputError("The two ends must be at least a pixel apart")
    return [*line]
