"""A track as the key frames of a video annotation, and whether two such lists show one animal."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from benthoscope.formats.annotations.biigle_video import KeyFrame
from benthoscope.formats.marks import Mark, closed_points
from benthoscope.geometry.same_animal import CLOSE, HIT
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.video.frame_names import NEAR_ENOUGH_S


def common_shape(marks: Iterable[Mark]) -> Shape:
    """Return the shape for a track's annotation, which can have only one."""
    shapes = {Geometry.checked(mark.shape, closed_points(mark.geometry)).shape for mark in marks}
    # BIIGLE's video tool has no ellipses.
    shapes = {Shape.POLYGON if shape == Shape.ELLIPSE else shape for shape in shapes}
    return shapes.pop() if len(shapes) == 1 else Shape.CIRCLE


def in_shape(mark: Mark, shape: Shape) -> Geometry:
    """Return a sighting in the shape of its annotation, rounded as the other server keeps it."""
    if shape in (Shape.POINT, Shape.CIRCLE):
        circle = closed_points(Geometry.of_circle(mark))
        return Geometry(shape, tuple(circle if shape == Shape.CIRCLE else circle[:2]))
    own = mark.geometry
    if shape in (Shape.POLYGON, Shape.LINE) and own.has_area:
        own = Geometry(shape, tuple(own.vertices.ravel().tolist()))
    # Rounding may make corners meet, and the server refuses such a shape.
    rounded = Geometry.checked(own.shape, closed_points(own))
    if rounded.shape == shape:
        return rounded
    left, top, right, bottom = mark.box
    box = Geometry.of_box(left, top, max(right, left + 1), max(bottom, top + 1))
    return Geometry(shape, tuple(closed_points(box)))


def fingerprint(key_frames: Iterable[KeyFrame]) -> str:
    """Return a hash of the times and places, by which an annotation is known as we sent it."""
    # Adding 0 takes the sign off a zero, as the server may.
    numbers = [
        (float(round(seconds, 4)), geometry and [n + 0.0 for n in closed_points(geometry)])
        for seconds, geometry, _ in key_frames
    ]
    return hashlib.blake2b(repr(numbers).encode(), digest_size=8).hexdigest()


def gaps_of(key_frames: Iterable[KeyFrame]) -> list[bool]:
    return [key_frame.follows_gap for key_frame in key_frames]


class Course:
    """Where an animal is over time, with straight lines between its key frames."""

    def __init__(self, key_frames: Sequence[KeyFrame]) -> None:
        shaped = [(each, each.geometry) for each in key_frames if each.geometry]
        self.times = [each.seconds for each, _ in shaped]
        self._follows_gap = [each.follows_gap for each, _ in shaped]
        # The circle around the box stays the same when a shape is sent as a polygon.
        self._circles = [Geometry.of_box(*geometry.box).circle for _, geometry in shaped]
        self.has_points = any(geometry.shape == Shape.POINT for _, geometry in shaped)

    def at(self, seconds: float) -> Disc | None:
        after = bisect_left(self.times, seconds)
        if 0 < after < len(self.times) and not self._follows_gap[after]:
            start_s, end_s = self.times[after - 1 : after + 1]
            share = (seconds - start_s) / (end_s - start_s)
            pairs = zip(*self._circles[after - 1 : after + 1], strict=True)
            return Disc(*(start + share * (end - start) for start, end in pairs))
        beside = range(max(after - 1, 0), min(after + 1, len(self.times)))
        nearest = min(beside, key=lambda index: abs(self.times[index] - seconds))
        is_near = abs(self.times[nearest] - seconds) <= NEAR_ENOUGH_S
        return self._circles[nearest] if is_near else None

    def distance_to(self, other: "Course") -> float | None:
        """Return how far the two are apart, in radii, or None if they are not the same animal.

        They are the same if they agree at most of the key frames at which both are there.
        """
        distances = []
        for seconds in (*self.times, *other.times):
            if (own := self.at(seconds)) and (theirs := other.at(seconds)):
                distances.append(self._distance(own, theirs, other))
        distances.sort()
        median = distances[len(distances) // 2] if distances else math.inf
        return median if math.isfinite(median) else None

    def covers(self, other: "Course") -> bool:
        """Return whether this is at the other's place at each of the other's key frames."""
        pairs = ((self.at(seconds), other.at(seconds)) for seconds in other.times)
        return all(a and b and math.isfinite(self._distance(a, b, other)) for a, b in pairs)

    def _distance(self, own: Disc, theirs: Disc, other: "Course") -> float:
        smaller, larger = sorted((own.r, theirs.r))
        distance = math.dist(own[:2], theirs[:2]) / larger
        # A point has no size, and is clicked anywhere on the animal.
        if self.has_points or other.has_points:
            return distance if distance <= HIT.reach else math.inf
        is_close = distance <= CLOSE.reach and larger <= CLOSE.radius_ratio * smaller
        return distance if is_close else math.inf
