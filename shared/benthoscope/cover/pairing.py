"""Tells which of an image's sample points are the same in two lists."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

# Files round coordinates, so a point that comes back may have moved by up to this much.
_SAME_PLACE_PX = 1

Place = tuple[float, float]


def pair_places(given: Sequence[Place], known: Sequence[Place]) -> dict[int, int]:
    """Return the index in `known` for each of `given` that is there, one to one.

    The nearest are paired first. Points on the very same place are paired in their order.
    """
    at_place: dict[Place, list[int]] = defaultdict(list)
    for index in reversed(range(len(known))):
        at_place[known[index]].append(index)
    pairs = {own: at_place[place].pop() for own, place in enumerate(given) if at_place.get(place)}

    by_pixel: dict[tuple[int, int], list[Place]] = defaultdict(list)
    for (x, y), left in at_place.items():
        if left:
            by_pixel[int(x), int(y)].append((x, y))
    near = []
    for own, (x, y) in enumerate(given) if by_pixel else ():
        if own not in pairs:
            pixels = product(range(int(x) - 1, int(x) + 2), range(int(y) - 1, int(y) + 2))
            places = (place for pixel in pixels for place in by_pixel.get(pixel, ()))
            near += [(max(abs(x - u), abs(y - v)), own, (u, v)) for u, v in places]
    for apart, own, place in sorted(near):
        if apart <= _SAME_PLACE_PX and own not in pairs and at_place[place]:
            pairs[own] = at_place[place].pop()
    return pairs
