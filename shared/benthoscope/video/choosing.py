"""Chooses the moments of a video by how far the camera has moved.

Distances are shares of the frame's width or height, in the cell that has moved furthest.
"""

from collections import deque
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.video.travel import CELLS, Glimpse, glimpse_of, has_changed, shifts

Item = TypeVar("Item")

STEP = 0.35  # Each animal is then seen about three times.
_BETWEEN_LOOKS, _LONGEST_PAUSE_S = 0.07, 0.2
# Where the camera turns back or the video ends, less new seabed than this is not worth a frame.
_WORTH_AT_A_TURN, _WORTH_AT_THE_END = 0.08, 0.02
_TURNED_BACK, _PLACES_KEPT = 0.04, 6
# Where no motion can be measured, the last speed is assumed, within these times between frames.
_BLIND_SHORTEST_S, _BLIND_LONGEST_S = 0.5, 2
_DRIFT_IN_A_HALT = 0.04
_BETWEEN_SWIMMERS_S, _BETWEEN_CHECKS_S = 2, 0.5


class _Look(NamedTuple, Generic[Item]):
    seconds: float
    glimpse: Glimpse
    place: Floats  # how far each cell has moved since the start
    blind_way: float  # how far the camera is assumed to have moved besides
    item: Item


class Chooser(Generic[Item]):
    """Is shown a video's moments in order, and gives back the items of those to take.

    It takes the first, one after each `STEP`, the one where the camera turns back, and the last.
    During a halt it takes one only if something has come into view or has moved.
    """

    def __init__(self) -> None:
        self._last: _Look[Item] | None = None
        self._taken: deque[_Look[Item]] = deque(maxlen=_PLACES_KEPT)
        self._furthest: _Look[Item] | None = None  # from the last that was taken
        self._halt: _Look[Item] | None = None  # where the camera came to rest
        self._checked_s = 0.0
        self._velocity = np.zeros((CELLS, 2))
        self._is_blind = True

    @property
    def pause_s(self) -> float:
        """How long after the last moment the next one should be."""
        # A camera that cannot be followed may only be fast, and neighbouring frames would tell.
        since_s = self._last.seconds - self._taken[-1].seconds if self._last else 0
        if self._is_blind and since_s < _LONGEST_PAUSE_S:
            return 0
        return _BETWEEN_LOOKS / max(_longest(self._velocity), _BETWEEN_LOOKS / _LONGEST_PAUSE_S)

    def see(self, seconds: float, grey: Pixels, item: Item) -> Iterator[Item]:
        """`grey` is the moment's picture, at most `travel.SIDE_PX` long, and always of one size."""
        previous, look = self._last, self._look(seconds, glimpse_of(grey), item)
        self._last = look
        if previous is None or self._furthest is None:
            yield self._take(look)
            return
        if self._way_to(look) >= self._way_to(self._furthest):
            self._furthest = look
        elif self._way_to(look) < self._way_to(self._furthest) - _TURNED_BACK:
            if self._is_new(self._furthest, _WORTH_AT_A_TURN):
                yield self._take(self._furthest)
            self._furthest = look
        # The next moment would be further beyond the step than this one is short of it.
        is_due = self._way_to(look) + _longest(look.place - previous.place) / 2 >= STEP
        if is_due or self._shows_a_swimmer(look):
            yield self._take(look)

    def finish(self) -> Iterator[Item]:
        if self._last and self._is_new(self._last, _WORTH_AT_THE_END):
            yield self._take(self._last)

    def _look(self, seconds: float, glimpse: Glimpse, item: Item) -> _Look[Item]:
        last = self._last
        if last is None:
            return _Look(seconds, glimpse, np.zeros((CELLS, 2)), 0, item)
        elapsed_s = max(seconds - last.seconds, 0.001)
        moved = shifts(last.glimpse, glimpse, self._velocity * min(elapsed_s, _LONGEST_PAUSE_S * 2))
        self._is_blind = moved is None
        if moved is None:
            limits = STEP / _BLIND_LONGEST_S, STEP / _BLIND_SHORTEST_S
            way = float(np.clip(_longest(self._velocity), *limits)) * elapsed_s
            return _Look(seconds, glimpse, last.place, last.blind_way + way, item)
        self._velocity = moved / elapsed_s
        return _Look(seconds, glimpse, last.place + moved, last.blind_way, item)

    def _way_to(self, look: _Look[Item]) -> float:
        return _way(self._taken[-1], look)

    def _is_new(self, look: _Look[Item], worth: float) -> bool:
        """Return whether it is far from all recent frames. In a swell, the camera comes back."""
        return all(_way(taken, look) > worth for taken in self._taken)

    def _shows_a_swimmer(self, look: _Look[Item]) -> bool:
        halt = self._halt
        drift = np.hypot(*np.median(look.place - halt.place, axis=0)) if halt else 0
        if halt is None or drift > _DRIFT_IN_A_HALT:
            self._halt, self._checked_s = look, look.seconds
            return False
        is_early = look.seconds - self._taken[-1].seconds < _BETWEEN_SWIMMERS_S
        if is_early or look.seconds - self._checked_s < _BETWEEN_CHECKS_S:
            return False
        self._checked_s = look.seconds
        return has_changed(halt.glimpse, look.glimpse)

    def _take(self, look: _Look[Item]) -> Item:
        self._taken.append(look)
        self._furthest = self._halt = look
        return look.item


def _way(start: _Look[Item], end: _Look[Item]) -> float:
    return _longest(end.place - start.place) + end.blind_way - start.blind_way


def _longest(moves: Floats) -> float:
    return float(np.hypot(*moves.T).max())
