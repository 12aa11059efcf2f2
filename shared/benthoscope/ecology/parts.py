"""The part of the seabed that each frame owns: what it can count, and no earlier frame could."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from benthoscope.arrays import Bools, Floats
from benthoscope.ecology.stations import LinkedFrame, Pose, Stations

# Of a frame's countable seabed. A frame that adds less to one earlier frame has halted, and owns
# nothing. That seabed goes to the next frame that shows it.
SLIVER = 0.02
# No later frame shows the strips beside a way back, so a frame that needs several earlier ones to
# cover it owns all but the error of their motions.
_SLIVER_UNDER_WAY = 0.005
# A piece that is on average narrower than this is the gap between two edges that should meet.
_HAIRLINE_PX = 0.5
# Of a shape that reaches behind the camera, what is so much nearer than its far end is out of view.
_LEAST_DEPTH = 0.01

# Polygons, each a list of closed rings of x and y, as in a MultiPolygon of GeoJSON.
Outline = list[list[list[list[float]]]]


class Shot(NamedTuple):
    """A frame on the path."""

    id: int
    size_wh: tuple[int, int]
    countable: BaseGeometry  # in pixels
    is_usable: bool = True
    links: Sequence[tuple[int, Floats]] = ()  # each carries an earlier frame's pixels to this one's
    distinct_from: Collection[int] = ()  # the frames that a person has said it does not overlap


class Part(NamedTuple):
    """What a frame owns."""

    shape: BaseGeometry  # in its pixels; empty if it owns nothing
    share: float  # of its countable seabed
    pose: Pose
    nearby: list[Pose] | None  # Only a station's first frame has the station's poses at others.
    # The earlier owner that shows most of its seabed, and the matrix from that one's pixels.
    overlapped: tuple[int, Floats] | None


def owned_parts(shots: Sequence[Shot]) -> Iterator[Part]:
    """Yield each frame's part. Links are chained, also through unusable frames."""
    boxes = shapely.bounds([shot.countable for shot in shots]).reshape(-1, 4)
    boxes = np.where(np.isnan(boxes), 0, boxes)
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2).tolist()
    diagonals = np.hypot(*np.reshape([shot.size_wh for shot in shots], (-1, 2)).T).tolist()
    stations = Stations(
        [
            LinkedFrame(shot.id, centre, diagonal, shot.links)
            for shot, centre, diagonal in zip(shots, centres, diagonals, strict=True)
        ]
    )
    around, owners = cache(stations.around), _Owners(shots, boxes, stations)
    for index, shot in enumerate(shots):
        pose = stations.poses[shot.id]
        nearby = around(pose.station_id)
        shape, overlapped = owners.add(index, nearby) if shot.is_usable else (Polygon(), None)
        share = 0 if shape.is_empty else min(shape.area / shot.countable.area, 1)
        yield Part(shape, share, pose, nearby if pose.station_id == shot.id else None, overlapped)


class _Owners:
    """The frames that own something so far. Between them they own all that they can count."""

    def __init__(self, shots: Sequence[Shot], boxes: Floats, stations: Stations) -> None:
        self._shots, self._boxes = shots, boxes
        self._poses = [stations.poses[shot.id] for shot in shots]
        to_stations = np.reshape([pose.to_station for pose in self._poses], (-1, 3, 3))
        self._to_stations = to_stations
        corners = boxes[:, [[0, 2, 2, 0], [1, 1, 3, 3]]]
        self._corners = np.concatenate([corners, np.ones((len(shots), 1, 4))], axis=1)
        self._by_station: dict[int, list[int]] = defaultdict(list)

    def add(
        self, index: int, nearby: Sequence[Pose]
    ) -> tuple[BaseGeometry, tuple[int, Floats] | None]:
        shot, overlapped = self._shots[index], None
        shape, whole = shot.countable, shot.countable.area
        for other, matrix in self._in_view(index, nearby):
            shown = carry_shape(matrix, other.countable)
            if not shape.intersects(shown):
                continue
            least = _SLIVER_UNDER_WAY if overlapped else SLIVER
            shape, overlapped = shape.difference(shown), overlapped or (other.id, matrix)
            if shape.area < least * whole:
                return Polygon(), overlapped
        if whole:
            self._by_station[self._poses[index].station_id].append(index)
        return (_without_hairlines(shape) if overlapped else shape), overlapped

    def _in_view(self, index: int, nearby: Sequence[Pose]) -> Iterator[tuple[Shot, Floats]]:
        """Yield the owners whose boxes meet the frame's, the largest overlap first."""
        owners = [self._by_station.get(pose.station_id, ()) for pose in nearby]
        others = [other for some in owners for other in some]
        if not others:
            return
        from_stations = self._poses[index].from_station @ [pose.from_station for pose in nearby]
        matrices = from_stations.repeat([*map(len, owners)], axis=0) @ self._to_stations[others]
        corners = matrices @ self._corners[others]
        # A corner behind the camera is taken to lie far out on its side.
        depths = np.maximum(corners[:, 2:], 1e-9)
        places, box = corners[:, :2] / depths, self._boxes[index]
        sides = np.minimum(places.max(axis=2), box[2:]) - np.maximum(places.min(axis=2), box[:2])
        shared = (sides.clip(0).prod(axis=1) * (corners[:, 2].max(axis=1) > 0)).tolist()
        for place in sorted(range(len(others)), key=lambda place: -shared[place]):
            other = self._shots[others[place]]
            if shared[place] <= 0:
                return
            if other.id not in self._shots[index].distinct_from:
                yield other, matrices[place]


def carry_shape(matrix: Floats, shape: BaseGeometry) -> BaseGeometry:
    """Return a shape in another view, without what lies behind that camera."""
    points = shapely.get_coordinates(shape)
    carried = points @ matrix[:, :2].T + matrix[:, 2]
    if len(points) and (farthest := carried[:, 2].max()) * _LEAST_DEPTH >= carried[:, 2].min():
        if farthest <= 0:
            return Polygon()
        shape = shape.intersection(_deeper_than(_LEAST_DEPTH * farthest, matrix[2], points))
        carried = shapely.get_coordinates(shape) @ matrix[:, :2].T + matrix[:, 2]
    moved: BaseGeometry = shapely.set_coordinates(shape, carried[:, :2] / carried[:, 2:])
    return _valid(moved)


def _deeper_than(depth: float, row: Floats, points: Floats) -> Polygon:
    """Return a box that holds those of the points to which a matrix's last row gives this depth."""
    slope = np.hypot(*row[:2])
    ahead, middle = row[:2] / slope, points.mean(axis=0)
    start = middle + ahead * (depth - row[:2] @ middle - row[2]) / slope
    ahead = ahead * 2 * np.ptp(points, axis=0).sum()
    side = ahead[::-1] * (1, -1)
    return Polygon(start + np.array([side, side + ahead, ahead - side, -side]))


def _valid(shape: BaseGeometry) -> BaseGeometry:
    """Rounding can make edges cross that only touched."""
    if shape.is_valid:
        return shape
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def _without_hairlines(shape: BaseGeometry) -> BaseGeometry:
    if isinstance(shape, Polygon):
        return shape
    pieces = shapely.get_parts(shape)
    return shapely.MultiPolygon(
        [each for each in pieces if 2 * each.area > _HAIRLINE_PX * each.length]
    )


def outline_of(shape: BaseGeometry) -> Outline:
    """Return a shape's polygons, to a hundredth of a pixel."""
    pieces = [shape] if isinstance(shape, Polygon) else shapely.get_parts(shape)
    return [
        [shapely.get_coordinates(ring).round(2).tolist() for ring in _rings(piece)]
        for piece in pieces
        if isinstance(piece, Polygon) and not piece.is_empty
    ]


def _rings(polygon: Polygon) -> Sequence[BaseGeometry]:
    has_holes = shapely.get_num_interior_rings(polygon)
    return [*shapely.get_rings(polygon)] if has_holes else [polygon]


def shape_of(outline: Outline) -> BaseGeometry:
    polygons = [Polygon(np.array(shell), holes) for shell, *holes in outline]
    return _valid(polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons))


def holds(outline: Outline | None, points: Floats) -> Bools:
    """Return which points, x and y first, lie in a part. Without an outline, all do."""
    if outline is None or not len(points):
        return np.ones(len(points), bool)
    return np.asarray(shapely.intersects_xy(shape_of(outline), points[:, 0], points[:, 1]))
