"""The part of a path that has to be linked again when some of its frames have changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from benthoscope.tracking.memory import MOST_MISSES, MOST_TRAVEL
from benthoscope.tracking.records import Frame
from benthoscope.tracking.steps import steps_along

# Each step counts as at least this much travel, so that a long halt is not taken in whole.
_LEAST_TRAVEL = MOST_TRAVEL / (2 * MOST_MISSES)


def window_around(frames: Sequence[Frame], changed: Iterable[int]) -> list[Frame]:
    """Return the frames, in order, that may share an animal with those of the given keys.

    Link these alone, with the tracks that are to stay as groups that belong together.
    """
    neighbours = defaultdict(list)
    for index, steps in enumerate(steps_along(frames)):
        for step in steps:
            travel = max(step.travel, _LEAST_TRAVEL)
            neighbours[index].append((step.earlier, travel))
            neighbours[step.earlier].append((index, travel))
    keys = set(changed)
    waiting = [(0.0, index) for index, frame in enumerate(frames) if frame.key in keys]
    reached = set()
    while waiting:
        so_far, index = heappop(waiting)
        if index not in reached and so_far <= MOST_TRAVEL:
            reached.add(index)
            for other, travel in neighbours[index]:
                heappush(waiting, (so_far + travel, other))
    return [frames[index] for index in sorted(reached)]
