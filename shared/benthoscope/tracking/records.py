"""What linking takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple

from benthoscope.arrays import Bools, Floats, Ints


class Frame(NamedTuple):
    """One image of a path."""

    key: int
    size: tuple[int, int]  # width and height
    # The key of an earlier frame, and the matrix that carries its pixels to this frame's.
    links: Sequence[tuple[int, Floats]] = ()
    # Its time in a video. Only frames that have one are linked without a measured motion, and only
    # between them are swimmers followed. A still has none.
    seconds: float | None = None
    video: str = ""  # times are compared only within one video
    was_searched: bool = True  # if not, an animal is not missed there


class Sightings(NamedTuple):
    """Parallel arrays, in any order."""

    frames: Ints  # keys
    circles: Floats  # x, y, r. A point's radius is NaN.
    scores: Floats  # from 0 to 1, which is the score of what a person has drawn or accepted
    labels: Ints | None = None  # 0 where there is none
    embeddings: Floats | None = None  # from one embedder, with a row of zeros where there is none


class Tracks(NamedTuple):
    """Arrays that are parallel to the sightings."""

    numbers: Ints  # of each sighting's track, which is the index of the track's best sighting
    misses: Ints  # how many frames nearby show the track's place well, and have no sighting of it
    swims: Bools  # whether the track moves over the seabed
    clarity: Floats  # from 0 to 1. The best sighting of a track is its clearest.
    # The evidence for each sighting's best link, as the logarithm of a likelihood ratio. It is NaN
    # without a link, and -1 for a pair that is together only because the caller says so.
    fits: Floats
