"""Overlapping tiles, so that a network's memory does not grow with the image."""

import math
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Span:
    """A tile along one axis. The cores of all tiles cover the axis exactly once."""

    start: int
    stop: int
    core_start: int
    core_stop: int

    @property
    def window(self) -> slice:
        return slice(self.start, self.stop)


def spans(length: int, size: int, margin: int, align: int) -> list[Span]:
    """Return the fewest even spans of `size` at most, with `margin` of context on inner sides.

    Spans start at multiples of `align`, of which `size` and `margin` must be multiples.
    """
    count = max(1, math.ceil((length - 2 * margin) / (size - 2 * margin)))
    core = math.ceil((length - 2 * margin) / count / align) * align
    cuts = [0, *(margin + core * i for i in range(1, count)), length]
    return [Span(max(a - margin, 0), min(b + margin, length), a, b) for a, b in pairwise(cuts)]


def tiles(height: int, width: int, size: int, margin: int, align: int) -> list[tuple[Span, Span]]:
    """Return the (rows, columns) of each tile."""
    columns = spans(width, size, margin, align)
    return [(row, column) for row in spans(height, size, margin, align) for column in columns]
