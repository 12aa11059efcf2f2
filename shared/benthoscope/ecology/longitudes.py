"""Longitudes of a survey that may cross the antimeridian."""

import numpy as np

from benthoscope.arrays import Floats


def unwrapped(longitudes: Floats) -> Floats:
    """Return the longitudes in their narrowest span, which passes 180 across the antimeridian."""
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    return np.where(longitudes < ordered[gaps.argmax()], longitudes + 360, longitudes)


def wrapped(longitude: float) -> float:
    return longitude if -180 <= longitude <= 180 else (longitude + 180) % 360 - 180
