"""Which frames of the vehicle's path to count, so that no seabed is counted twice.

A point is a complex number, x + iy from a frame's centre, in widths of that frame.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Floats

# A frame is compared with so many before it, which bridges frames that show only a cloud.
NEIGHBOURS = 3
# Of the smaller frame. Less than this is within the error of a chain of motions.
SLIVER = 0.02
# Counted frames are followed so far, in diagonals, in case the camera comes back.
_REACH = 2
_MOST_FOLLOWED = 12


class Motion(NamedTuple):
    """It takes a point z of one frame to the point `turn * z + shift` of another."""

    turn: complex  # its length is the zoom
    shift: complex

    def then(self, other: "Motion") -> "Motion":
        """Return this motion followed by the other."""
        return Motion(other.turn * self.turn, other.turn * self.shift + other.shift)

    def inverse(self) -> "Motion":
        return Motion(1 / self.turn, -self.shift / self.turn)

    def in_pixels(self, from_wh: tuple[int, int], to_wh: tuple[int, int]) -> Floats:
        """Return the matrix that carries pixels between frames of these widths and heights."""
        turn = self.turn * to_wh[0] / from_wh[0]
        shift = self.shift * to_wh[0] + complex(*to_wh) / 2 - turn * complex(*from_wh) / 2
        return np.array(
            [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
        )

    def parts(self) -> list[float]:
        """Return the real and imaginary parts of the turn and the shift."""
        return [self.turn.real, self.turn.imag, self.shift.real, self.shift.imag]

    def numbers(self) -> list[float]:
        """Return the parts, rounded to what a measurement is worth."""
        return [round(part, 6) for part in self.parts()]

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Motion":
        return cls(complex(*numbers[:2]), complex(*numbers[2:]))


STILL = Motion(1, 0)


class Step(NamedTuple):
    """A frame on the path, with what is known of its overlap."""

    id: int
    aspect: float  # height over width
    is_usable: bool
    links: Sequence[tuple[int, Motion]]  # from earlier frames to this one
    distinct_from: Collection[int] = ()  # the frames that a person has said it does not overlap


class SharedSeabed(NamedTuple):
    """A frame shows the seabed of a counted one."""

    counted_id: int
    motion: Motion  # from the counted frame


def shared_part(motion: Motion, earlier_aspect: float, aspect: float) -> float:
    """Return the seabed that both frames show, as a share of the smaller."""
    (turn, shift), zoom = motion, abs(motion.turn)
    across, down = abs(turn.real), abs(turn.imag)
    if 2 * abs(shift.real) >= 1 + across + down * earlier_aspect:
        return 0
    if 2 * abs(shift.imag) >= aspect + down + across * earlier_aspect:
        return 0
    outlines = np.array(
        [[turn * z + shift for z in _corners(earlier_aspect)], _corners(aspect)], np.complex64
    )
    # OpenCV's tolerances are made for pixels.
    earlier, own = 1000 * outlines.view(np.float32).reshape(2, 4, 2)
    area = cv2.intersectConvexConvex(earlier, own)[0] / 1000**2
    return min(1, area / min(aspect, zoom**2 * earlier_aspect))


def _is_central(motion: Motion, earlier_aspect: float, aspect: float) -> bool:
    """Return whether the frames' inner circles overlap deeply, which settles most pairs quickly."""
    radii = abs(motion.turn) * min(1, earlier_aspect) / 2, min(1, aspect) / 2
    return abs(motion.shift) < sum(radii) - min(radii) / 2


def _corners(aspect: float) -> list[complex]:
    corner = complex(0.5, aspect / 2)
    return [corner, -corner.conjugate(), -corner, corner.conjugate()]


def outline(motion: Motion, from_wh: tuple[int, int], to_wh: tuple[int, int]) -> list[list[float]]:
    """Return one frame's corners, as x and y in pixels of the frame that the motion leads to."""
    corners = (motion.turn * z + motion.shift for z in _corners(from_wh[1] / from_wh[0]))
    points = (z * to_wh[0] + complex(*to_wh) / 2 for z in corners)
    return [[round(point.real, 1), round(point.imag, 1)] for point in points]


def overlapped(steps: Iterable[Step]) -> Iterator[int | None]:
    """Yield, for each frame, the id of the counted frame that `shared_seabed` finds."""
    return (shared.counted_id if shared else None for shared in shared_seabed(steps))


def shared_seabed(steps: Iterable[Step]) -> Iterator[SharedSeabed | None]:
    """Yield, for each frame, the counted frame before it that shows the same seabed.

    A usable frame with none is counted. Motions are chained, also through unusable frames, so a
    frame is known to overlap one that it was never compared with. A chain ends where a person has
    said that two frames are distinct.
    """
    recent: dict[int, dict[int, tuple[Motion, float]]] = {}
    for step in steps:
        counted: dict[int, tuple[Motion, float]] = {}
        for earlier_id, link in step.links:
            for counted_id, (motion, aspect) in recent.get(earlier_id, {}).items():
                if counted_id in step.distinct_from:
                    continue
                moved = motion.then(link)
                if abs(moved.shift) < _REACH * abs(complex(1, aspect)) * max(1, abs(moved.turn)):
                    counted.setdefault(counted_id, (moved, aspect))
        found = None
        for counted_id, (motion, aspect) in reversed(counted.items()):
            if (
                _is_central(motion, aspect, step.aspect)
                or shared_part(motion, aspect, step.aspect) > SLIVER
            ):
                found = SharedSeabed(counted_id, motion)
                break
        if found is None and step.is_usable:
            counted[step.id] = STILL, step.aspect
        recent[step.id] = counted
        _forget(counted, _MOST_FOLLOWED)
        _forget(recent, NEIGHBOURS)
        yield found


def _forget(entries: dict[int, Any], keep: int) -> None:
    while len(entries) > keep:
        del entries[next(iter(entries))]
