"""Which sightings show one animal, and in whose part of the seabed it lies.

Tracks say so where there are any. But counts must be right without them, as after an import, and
are computed at every request. So sightings that the motion carries onto each other are joined
here, by a rule that is far cheaper than linking.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy
import shapely

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.ecology.parts import Outline, holds, shape_of
from benthoscope.geometry.homographies import carry_circles
from benthoscope.geometry.same_animal import HIT

# Two sightings with the same labels may be this many times as far apart as others.
_REACH_OF_ALIKE = 2
_MOVED = 3  # radii
_NEAREST = 6
# Beyond the last part, this is still within the error of a motion.
_TOLERANCE_PX = 1.0
_INSIDE_PX = 0.25
_STATIONS_AT_ONCE = 32


class Placed(NamedTuple):
    """A frame as `parts.owned_parts` has placed it."""

    outline: Outline | None  # of its part; None if that is all of it
    station_id: int | None  # None if it has no links
    to_station: Floats | None


class Place(NamedTuple):
    frame_id: int
    circle: list[float]  # in that frame's pixels


class Layout:
    """Some frames of a path, and how they lie to each other."""

    def __init__(
        self, frames: Mapping[int, Placed], nearby: Mapping[int, Sequence[tuple[int, Floats]]]
    ) -> None:
        """`nearby` has, for each station, the matrices from those within reach, itself first."""
        self.frames, self._nearby = frames, nearby
        self._members: dict[int, list[int]] = defaultdict(list)
        for key, frame in frames.items():
            if frame.station_id is not None:
                self._members[frame.station_id].append(key)

    def same_animals(
        self,
        frame_ids: Sequence[int],
        circles: Floats,
        kinds: Ints,
        together: Iterable[Sequence[int]],
        apart: Iterable[Collection[int]],
    ) -> list[list[int]]:
        """Return the indices of each animal's sightings, in order.

        Sightings with the same labels have the same number in `kinds`. Each group in `together` is
        one animal. No two in a group of `apart` are joined, nor are two in one frame.
        """
        animals = _Animals(frame_ids, together, apart)
        spaces, indices, carried = [], [], []
        for number, (_, own, seen) in enumerate(self._by_station(frame_ids, circles)):
            if own:
                seen = seen if own == len(seen) else _within_reach(own, seen)
                spaces.append(np.full(len(seen), number))
                indices.append(seen[:, 3].astype(int))
                carried.append(seen[:, :3])
        if spaces:
            _join_close(animals, kinds, *map(np.concatenate, (spaces, indices, carried)))
        return animals.groups()

    def owners_of(self, frame_ids: Sequence[int], circles: Floats) -> list[Place | None]:
        """Return where circles lie in the frames that own their places, if any frames do."""
        if not len(circles):
            return []
        boxes = {key: _box_of(frame.outline) for key, frame in self.frames.items() if frame.outline}
        places: list[Place | None] = [None] * len(circles)
        gaps = np.full(len(circles), _TOLERANCE_PX)
        for key, indices, carried in self.carried_into(boxes, frame_ids, circles):
            part = shape_of(self.frames[key].outline or [])
            own = np.asarray(shapely.distance(part, shapely.points(carried[:, :2])))
            for index, circle, gap in zip(indices.tolist(), carried.tolist(), own, strict=True):
                if gap < gaps[index]:
                    gaps[index] = gap
                    places[index] = self.nearest_in(key, circle) if gap else Place(key, circle)
        return places

    def nearest_in(self, frame_id: int, circle: Sequence[float]) -> Place:
        """Return the place in a frame's part that is nearest to a circle."""
        outline = self.frames[frame_id].outline
        if not outline or holds(outline, np.array([circle])).all():
            return Place(frame_id, list(circle))
        part = shape_of(outline)
        inner = part.buffer(-_INSIDE_PX)
        line = shapely.shortest_line(part if inner.is_empty else inner, shapely.Point(circle[:2]))
        return Place(frame_id, [*shapely.get_coordinates(line)[0].tolist(), circle[2]])

    def carried_into(
        self, boxes: Mapping[int, Sequence[float]], frame_ids: Sequence[int], circles: Floats
    ) -> Iterator[tuple[int, Ints, Floats]]:
        """Yield each frame that has a box, with the indices and circles of what lands in that."""
        for station_id, _, seen in self._by_station(frame_ids, circles):
            for key in self._members[station_id]:
                matrix = self.frames[key].to_station
                if key in boxes and matrix is not None:
                    carried = carry_circles(np.linalg.inv(matrix), seen[:, :3])
                    if (is_in := _is_within(boxes[key], carried)).any():
                        yield key, seen[is_in, 3].astype(int), carried[is_in]

    def _by_station(
        self, frame_ids: Sequence[int], circles: Floats
    ) -> Iterator[tuple[int, int, Floats]]:
        """Yield each station, how many circles are its own, and all circles within its reach.

        Those are in its pixels, its own first, and have their indices as a fourth column.
        """
        frames = [self.frames[key] for key in frame_ids]
        linked = [index for index, frame in enumerate(frames) if frame.station_id is not None]
        if not linked:
            return
        matrices = np.array([frames[index].to_station for index in linked])
        # They stay homogeneous on the way, since a place may lie behind a station's camera.
        points = np.column_stack([circles[linked, :2], np.ones(len(linked))])
        points = np.einsum("nij,nj->ni", matrices, points)
        squares = circles[linked, 2] ** 2 * abs(np.linalg.det(matrices))
        indices, by_station = np.array(linked), defaultdict(list)
        for row, index in enumerate(linked):
            by_station[frames[index].station_id].append(row)
        near = {
            key: [each for each in self._nearby[key] if each[0] in by_station]
            for key in self._members
        }
        station_ids = [key for key in near if near[key]]
        for start in range(0, len(station_ids), _STATIONS_AT_ONCE):
            some = station_ids[start : start + _STATIONS_AT_ONCE]
            others = [each for key in some for each in near[key]]
            rows = [row for other_id, _ in others for row in by_station[other_id]]
            counts = [len(by_station[other_id]) for other_id, _ in others]
            steps = np.array([matrix for _, matrix in others])
            x, y, depths = np.einsum("nij,nj->in", steps.repeat(counts, axis=0), points[rows])
            is_ahead = depths > 0
            depths = np.where(is_ahead, depths, 1)
            radii = np.sqrt(squares[rows] * abs(np.linalg.det(steps)).repeat(counts) / depths**3)
            seen, end = np.column_stack([x / depths, y / depths, radii, indices[rows]]), 0
            for key in some:
                first, end = end, end + sum(len(by_station[other_id]) for other_id, _ in near[key])
                own = np.count_nonzero(is_ahead[first : first + len(by_station.get(key, ()))])
                yield key, int(own), seen[first:end][is_ahead[first:end]]


def _box_of(outline: Outline) -> tuple[float, float, float, float]:
    xs, ys = zip(*(point for polygon in outline for point in polygon[0]), strict=True)
    margin = _TOLERANCE_PX
    return min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin


def _within_reach(own: int, circles: Floats) -> Floats:
    """Return the first `own` circles, and those of the others that may lie on one of them."""
    reach, centres = _REACH_OF_ALIKE * circles[:own, 2].max(), circles[:own, :2]
    box = *(centres.min(axis=0) - reach), *(centres.max(axis=0) + reach)
    return circles[(np.arange(len(circles)) < own) | _is_within(box, circles)]


def _is_within(box: Sequence[float], circles: Floats) -> Bools:
    (left, top, right, bottom), x, y = box, circles[:, 0], circles[:, 1]
    return np.asarray((left <= x) & (x <= right) & (top <= y) & (y <= bottom))


class _Animals:
    """Sightings that are joined step by step."""

    def __init__(
        self,
        frame_ids: Sequence[int],
        together: Iterable[Sequence[int]],
        apart: Iterable[Collection[int]],
    ) -> None:
        self.of = list(range(len(frame_ids)))
        self._members = [[index] for index in self.of]
        # Two animals that have one of these in common are different ones.
        self._marks = [{key} for key in frame_ids]
        for number, group in enumerate(apart, start=1):
            for index in group:
                self._marks[index].add(-number)
        for first, *others in together:
            for other in others:
                self._join(self.of[first], self.of[other])

    def join_if_possible(self, one: int, other: int) -> bool:
        one, other = self.of[one], self.of[other]
        is_possible = self._marks[one].isdisjoint(self._marks[other])
        if is_possible:
            self._join(one, other)
        return is_possible

    def _join(self, one: int, other: int) -> None:
        if len(self._members[one]) < len(self._members[other]):
            one, other = other, one
        if one != other:
            for index in self._members[other]:
                self.of[index] = one
            self._members[one] += self._members[other]
            self._marks[one] |= self._marks[other]
            self._members[other], self._marks[other] = [], set()

    def groups(self) -> list[list[int]]:
        return sorted(sorted(members) for members in self._members if members)


def _join_close(
    animals: _Animals, kinds: Ints, spaces: Ints, indices: Ints, circles: Floats
) -> None:
    """Join the circles that lie on each other in one space, the closest first.

    Each is compared with a few nearest ones. In a long halt those are all of the same clump, so
    the comparison is repeated with one circle for each animal until nothing changes.
    """
    # Two swimmers may pass one place at different times, so a track that moves is left as it is.
    keys = spaces * len(animals.of) + np.array(animals.of)[indices]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    start = circles[firsts[groups]]
    has_moved = np.hypot(*(circles - start)[:, :2].T) > _MOVED * start[:, 2]
    stays = np.bincount(groups, has_moved)[groups] == 0
    spaces, indices, circles = spaces[stays], indices[stays], circles[stays]
    while len(indices) > 1:
        pairs = np.array(animals.of)[indices[_close_pairs(kinds[indices], spaces, circles)]]
        ones, others = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1).T
        firsts = np.sort(np.unique(ones * len(animals.of) + others, return_index=True)[1])
        joined = sum(map(animals.join_if_possible, ones[firsts].tolist(), others[firsts].tolist()))
        keys = spaces * len(animals.of) + np.array(animals.of)[indices]
        kept = np.sort(np.unique(keys, return_index=True)[1])
        if not joined and len(kept) == len(indices):
            return
        spaces, indices, circles = spaces[kept], indices[kept], circles[kept]


def _close_pairs(kinds: Ints, spaces: Ints, circles: Floats) -> Ints:
    widest = _REACH_OF_ALIKE * HIT.reach * circles[:, 2].max() + 1
    points = np.column_stack([circles[:, :2], 2 * widest * spaces])
    gaps, others = scipy.spatial.KDTree(points).query(points, _NEAREST, distance_upper_bound=widest)
    own, rank = np.nonzero(np.isfinite(gaps) & (others != np.arange(len(points))[:, None]))
    gaps, others = gaps[own, rank], others[own, rank]
    smaller, larger = np.sort([circles[own, 2], circles[others, 2]], axis=0)
    reach = HIT.reach * larger * np.where(kinds[own] == kinds[others], _REACH_OF_ALIKE, 1)
    is_close = (gaps <= reach) & (larger <= HIT.radius_ratio * smaller)
    order = np.argsort(gaps[is_close] / larger[is_close], kind="stable")
    return np.asarray(np.column_stack([own, others])[is_close][order])
