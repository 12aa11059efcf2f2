"""A volume's images as samples of the seabed."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api import frames as api
from benthoscope.api.frames import Frame, ScaleHold
from benthoscope.ecology import scale, seabed
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.overlaps import distinct_frames, overlap_links, overlaps_along
from benthoscope_gateway.frames.path import SHOWN_COLUMNS, DotRuling, ImageRow, track_of
from benthoscope_gateway.frames.scales import needs_found_dots, scales_of
from benthoscope_gateway.volumes.zones import zones_of

_SHORTEST_PX = 1


class Frames:
    """A frame's scale and overlap depend on the others, so the whole volume is read at once."""

    def __init__(self, session: Session, volume: t.Volume) -> None:
        self.track = track_of(session, volume.id)
        self.scales = scales_of(volume, self.track)
        self._distinct = distinct_frames(session, volume.id)
        self._overlaps = overlaps_along(self.track, overlap_links(session, volume), self._distinct)
        self._positions = {place.image.id: index for index, place in enumerate(self.track)}
        zones = zones_of(session, volume.id)
        self._zones = seabed.Zones([(z.left, z.top, z.right, z.bottom) for z in zones])
        # Only zones make it matter where the surround lies.
        self._seabed_maps = _seabed_maps(session, volume.id) if zones else {}

    def frame(self, image_id: int) -> Frame:
        position = self._positions[image_id]
        place, shared = self.track[position], self._overlaps[position]
        image, own = place.image, self.scales.get(image_id)
        fields = dict(zip(SHOWN_COLUMNS, image, strict=False))
        fields.update(
            area_m2=None,
            metres_per_px=None,
            scale_source=None,
            transect=place.transect,
            laser_dots=_dots_of(image),
            are_dots_drawn=image.drawn_dots is not None,
            is_measured=place.is_measured and image.seabed_share is not None,
            overlaps_id=shared.counted_id if shared else None,
            distinct_from_ids=sorted(self._distinct.get(image_id, ())),
            is_counted=not shared and not image.unusable,
        )
        if own and not own.hold:
            area_m2 = own.image_m2 * self._usable_share(image) or None
            fields.update(metres_per_px=own.metres_per_px, scale_source=own.source, area_m2=area_m2)
        elif own:
            fields.update(scale_hold=own.hold)
        elif needs_found_dots(image):
            fields.update(scale_hold=ScaleHold.UNCONFIRMED_DOTS)
        return Frame.model_validate(fields)

    def _usable_share(self, image: ImageRow) -> float:
        """The seabed outside the zones. None of it is known until the image has been measured."""
        if encoded := self._seabed_maps.get(image.id):
            return self._zones.seabed_outside(encoded)
        return float((image.seabed_share or 0) * self._zones.share_outside)


def _seabed_maps(session: Session, volume_id: int) -> dict[int, str | None]:
    maps = select(t.Image.id, t.Image.seabed_map).filter_by(volume_id=volume_id)
    rows = session.connection().execute(maps.where(t.Image.seabed_map.is_not(None)))
    return {row.id: row.seabed_map for row in rows}


def _dots_of(image: ImageRow) -> list[float] | None:
    if image.drawn_dots is not None:
        return image.drawn_dots or None
    return None if image.dot_ruling == DotRuling.REJECTED else image.found_dots


def frames_of(session: Session, volume: t.Volume) -> list[Frame]:
    """In the order of the track."""
    frames = Frames(session, volume)
    return [frames.frame(place.image.id) for place in frames.track]


def frame_of(session: Session, image: t.Image) -> Frame:
    return Frames(session, image.volume).frame(image.id)


def change_frames(session: Session, volume: t.Volume, change: api.FrameChange) -> None:
    chosen = t.Image.volume_id == volume.id, t.Image.id.in_(change.image_ids)
    if missing := {*change.image_ids} - {*session.scalars(select(t.Image.id).where(*chosen))}:
        raise NotFoundError(f"There is no image {min(missing)} in this volume")
    if change.fully_searched and change.review_withdrawn:
        raise InvalidInputError("A frame cannot be both fully searched and not reviewed")
    values = change.model_dump(exclude={"image_ids", "scale_confirmed"}, exclude_none=True)
    if change.fully_searched:
        values["review_withdrawn"] = False
    if change.review_withdrawn:
        values["fully_searched"] = False
    if values:
        session.execute(update(t.Image).where(*chosen).values(values))
    if change.scale_confirmed is not None:
        scales = scales_of(volume, track_of(session, volume.id)) if change.scale_confirmed else {}
        rows = [
            {"id": key, "confirmed_scale": scales[key].metres_per_px if key in scales else None}
            for key in sorted({*change.image_ids})
        ]
        session.execute(update(t.Image), rows)


def checked_line(image: t.Image, line: Sequence[float]) -> list[float]:
    if not all(
        0 <= n <= side for n, side in zip(line, 2 * [image.width, image.height], strict=True)
    ):
        raise InvalidInputError(f"Both ends must be in the image of {image.width} x {image.height}")
    if scale.length_px(line) < _SHORTEST_PX:
        raise InvalidInputError("The two ends must be at least a pixel apart")
    return [*line]


def checked_dots(image: t.Image, dots: Sequence[float]) -> list[float]:
    closest_px = scale.closest_dots_px(image.width, image.height)
    if scale.length_px(dots) < closest_px:
        raise InvalidInputError(
            f"The two laser dots must be at least {closest_px} pixels apart. "
            "Mark one dot and then the other"
        )
    return checked_line(image, dots)
