"""Where the frames of a path lie among each other, from the measured links between them.

One map of the whole path would drift, and show crossings that are none. So frames that lie close
together share a station, whose coordinates are the pixels of its first frame, and stations are
related only to those near them. A link counts in both directions. Thus one link at a crossing
relates all frames around it, and a camera that halts or turns back stays with the stations it has.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats

# Between centres, in diagonals of the frame. The reach lets any two frames meet that overlap.
_RADIUS, _REACH = 0.4, 2.2
# By how much the area of a piece of seabed may differ between two views.
_MOST_ZOOM_AT_A_STATION, _MOST_ZOOM = 2, 100
_MOST_NEARBY = 64
_STILL = np.eye(3)


class LinkedFrame(NamedTuple):
    id: int
    centre: tuple[float, float]  # of its near strip, in pixels
    diagonal: float
    links: Sequence[tuple[int, Floats]]  # each carries an earlier frame's pixels to this frame's


class Pose(NamedTuple):
    """How a frame or a station lies to a station."""

    station_id: int  # that of the station's first frame
    to_station: Floats
    from_station: Floats

    def then(self, other: "Pose") -> "Pose":
        """Return the pose at another station, given that of this pose's station there."""
        return Pose(
            other.station_id,
            other.to_station @ self.to_station,
            self.from_station @ other.from_station,
        )

    def seen_from(self, station_id: int) -> "Pose":
        """Return the station's pose at the one that has this pose."""
        return Pose(station_id, self.from_station, self.to_station)


class Stations:
    def __init__(self, frames: Sequence[LinkedFrame]) -> None:
        """The frames are in the order of the path. Links from any others are ignored."""
        self.poses: dict[int, Pose] = {}
        self._frames = {frame.id: frame for frame in frames}
        self._neighbours: dict[int, dict[int, Pose]] = defaultdict(dict)
        self._steps: dict[int, int] = {}  # how many links a frame's pose rests on
        for frame in frames:
            self._add(frame)

    def around(self, station_id: int) -> list[Pose]:
        """Return a station's poses at those within reach, beginning with itself."""
        return list(self._walk(station_id))

    def _add(self, frame: LinkedFrame) -> None:
        # Each link adds its error, so the shortest chain is the most exact.
        links = [link for link in frame.links if link[0] in self.poses]
        links.sort(key=lambda link: self._steps[link[0]])
        reached = [
            Pose(earlier_id, np.linalg.inv(matrix), matrix).then(self.poses[earlier_id])
            for earlier_id, matrix in links
        ]
        pose = self._joined(frame, reached[0]) if reached else None
        self._steps[frame.id] = self._steps[links[0][0]] + 1 if pose else 0
        self.poses[frame.id] = pose = pose or Pose(frame.id, _STILL, _STILL)
        own_id = pose.station_id
        for other in reached:
            if other.station_id != own_id and other.station_id not in self._neighbours[own_id]:
                between = pose.seen_from(frame.id).then(other)
                self._neighbours[own_id][other.station_id] = between
                self._neighbours[other.station_id][own_id] = between.seen_from(own_id)

    def _joined(self, frame: LinkedFrame, reached: Pose) -> Pose | None:
        """Return the frame's pose at a station that is close enough, if there is one."""
        for pose in map(reached.then, self._walk(reached.station_id)):
            if max(self._distances(frame, pose, _MOST_ZOOM_AT_A_STATION)) <= _RADIUS:
                return pose
        return None

    def _walk(self, station_id: int) -> Iterator[Pose]:
        def nearest_first() -> Iterator[Pose]:
            waiting, met = deque([Pose(station_id, _STILL, _STILL)]), {station_id}
            while waiting:
                yield (pose := waiting.popleft())
                for other_id, step in self._neighbours[pose.station_id].items():
                    if other_id not in met:
                        met.add(other_id)
                        further = pose.then(step)
                        is_next = pose.station_id == station_id
                        if is_next or min(self._distances(first, further, _MOST_ZOOM)) <= _REACH:
                            waiting.append(further)

        first = self._frames[station_id]
        return islice(nearest_first(), _MOST_NEARBY)

    def _distances(self, frame: LinkedFrame, pose: Pose, most_zoom: float) -> tuple[float, float]:
        """Return how far apart a frame and a station are, as each of them sees it."""
        station = self._frames[pose.station_id]
        return (
            _distance(frame, pose.to_station, station, most_zoom),
            _distance(station, pose.from_station, frame, most_zoom),
        )


def _distance(frame: LinkedFrame, matrix: Floats, other: LinkedFrame, most_zoom: float) -> float:
    """Return how far one frame's centre lies from the other's, in the other's diagonals."""
    # For a single point, plain numbers are several times as fast as arrays.
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    x, y = frame.centre
    depth = g * x + h * y + i
    if depth <= 0:
        return math.inf
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    zoom = abs(determinant) / depth**3 * (frame.diagonal / other.diagonal) ** 2
    if not 1 / most_zoom <= zoom <= most_zoom:
        return math.inf
    centre = (a * x + b * y + c) / depth, (d * x + e * y + f) / depth
    return math.dist(centre, other.centre) / other.diagonal
