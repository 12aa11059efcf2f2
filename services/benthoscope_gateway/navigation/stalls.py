"""Where the frames show that the camera went on, though its positions say that it stayed.

Smoothing takes manoeuvres that stay within the positions' noise for a halt. A true halt gains no
seabed, which tells the two apart.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from benthoscope.arrays import Bools, Floats
from benthoscope_gateway.frames.records import FrameRecord

# The path has stalled where the new seabed is this many times as long.
_SHORTFALL = 3
# A hovering camera sways and gains a few frames, and noise may hide some metres of a long path.
_FEWEST_FRAMES, _ENOUGH_M, _ENOUGH_SHARE = 3, 10, 0.5
# A frame without a scale is taken to be as long as its share of the path, within these limits.
_UNSCALED_SIDE_M = 0.3, 1


def are_stalled(frames: Sequence[FrameRecord], steps_m: Floats) -> Bools:
    """Take a transect's frames, with the path from the one before, which is NaN if unknown."""
    is_known = np.isfinite(steps_m)
    shares = np.array([frame.owned_share * frame.is_measured for frame in frames]) * is_known
    if not shares.any():
        return np.zeros(len(frames), bool)
    steps_m = np.nan_to_num(steps_m)
    unscaled_m = np.clip(steps_m.sum() / shares.sum(), *_UNSCALED_SIDE_M)
    sides_m = np.array([_shorter_side_m(frame) or unscaled_m for frame in frames])
    gains_m = shares * sides_m
    enough_m = max(
        _FEWEST_FRAMES * float(np.median(sides_m)), min(_ENOUGH_M, _ENOUGH_SHARE * gains_m.sum())
    )
    excess_m = gains_m - _SHORTFALL * steps_m
    # The most that any run of frames through each one adds up to.
    through_m = _best_sums(excess_m) + _best_sums(excess_m[::-1])[::-1] - excess_m
    return np.asarray((through_m > enough_m) & (excess_m >= 0) & is_known)


def _shorter_side_m(frame: FrameRecord) -> float:
    shorter, longer = sorted((frame.width, frame.height))
    return math.sqrt((frame.whole_area_m2 or 0) * shorter / longer)


def _best_sums(values: Floats) -> Floats:
    """Return the highest sum of a run that ends at each value."""
    return np.array([*accumulate(values.tolist(), lambda best, value: max(best, 0) + value)])
