"""The seabed that frames can count: inside the near strip, and outside zones and surround."""

from collections.abc import Sequence

import shapely
from shapely.geometry.base import BaseGeometry
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.ecology import seabed
from benthoscope.ecology.parts import Shot
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.overlap.motions import pixel_links
from benthoscope_gateway.frames.overlap.overlaps import distinct_frames
from benthoscope_gateway.frames.path import PathImage
from benthoscope_gateway.frames.scale.scales import View
from benthoscope_gateway.volumes.zones import zones_of


def _boxes_of_zones(session: Session, volume: t.Volume) -> list[tuple[float, float, float, float]]:
    return [(z.left, z.top, z.right, z.bottom) for z in zones_of(session, volume.id)]


class OpenSeabed:
    """What a volume's zones and each image's surround leave. Like images share a shape."""

    def __init__(self, session: Session, volume: t.Volume) -> None:
        zones = [shapely.box(*box) for box in _boxes_of_zones(session, volume)]
        self._open = shapely.box(0, 0, 1, 1) - shapely.union_all(zones)
        self._shapes: dict[tuple[int, int, BaseGeometry | None], BaseGeometry] = {}

    def shape_of(self, width: int, height: int, seabed_map: str | None) -> BaseGeometry:
        """Return it in pixels."""
        surrounded = seabed.shape_of_map(seabed_map) if seabed_map else None
        key = width, height, surrounded
        if key not in self._shapes:
            in_shares = self._open if surrounded is None else self._open & surrounded
            self._shapes[key] = shapely.transform(in_shares, lambda xy: xy * (width, height))
        return self._shapes[key]


class CountableSeabed:
    """That of a volume's images. Only frames that overlap or are tilted need shapes."""

    def __init__(
        self,
        session: Session,
        volume: t.Volume,
        images: Sequence[PathImage],
        views: dict[int, View],
    ) -> None:
        """`images` are along the path."""
        boxes = _boxes_of_zones(session, volume)
        self._zones, self._views = seabed.Zones(boxes), views
        self._open = OpenSeabed(session, volume)
        links = pixel_links(session, volume)
        linked = {*links, *(link.earlier_id for own in links.values() for link in own)}
        maps = select(t.Image.id, t.Image.seabed_map).filter_by(volume_id=volume.id)
        # For a plain share, only zones make it matter where the surround lies.
        if not boxes:
            tilted = (k for k, v in views.items() if v.perspective or v.to_metres is not None)
            maps = maps.where(among(t.Image.id, linked.union(tilted)))
        rows = session.connection().execute(maps.where(t.Image.seabed_map.is_not(None)))
        self._maps: dict[int, str] = {row.id: row.seabed_map for row in rows}
        self.distinct = distinct_frames(session, volume.id)
        # The frames that have links, along the path.
        self.shots = [
            Shot(
                image.id,
                (image.width, image.height),
                self.shape_of(image),
                not image.unusable,
                [(link.earlier_id, link.matrix) for link in links.get(image.id, ())],
                self.distinct.get(image.id, ()),
            )
            for image in images
            if image.id in linked
        ]

    def share_of(self, image: PathImage) -> float:
        """Return the share of the image that is seabed outside the zones, or 0 until measured."""
        if encoded := self._maps.get(image.id):
            return float(self._zones.seabed_outside(encoded))
        return float((image.seabed_share or 0) * self._zones.share_outside)

    def shape_of(self, image: PathImage) -> BaseGeometry:
        """Return it in pixels."""
        view = self._views[image.id]
        shape = self._open.shape_of(image.width, image.height, self._maps.get(image.id))
        if view.perspective:
            shape &= shapely.Polygon(view.countable)
        # Edges that only touch leave lines and points behind.
        return shape.buffer(0) if shape.geom_type == "GeometryCollection" else shape
