"""What all of a report's maps share: equal scales, degrees on the axes, and a scale bar."""

import math
from typing import TYPE_CHECKING

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.ecology.longitudes import wrapped
from benthoscope_gateway.reports.wording import degrees

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS = 2000  # More are stored as one picture, so that the file stays small.
_METRES_PER_DEGREE = 111_200


def as_map(axes: "Axes", north: Floats, east: Floats) -> None:
    """Frame these positions, whose longitudes are unwrapped."""
    stretch = 1 / max(math.cos(math.radians(north.mean())), 0.01)
    axes.set_aspect(stretch, adjustable="datalim")
    axes.locator_params(nbins=3)
    axes.margins(0.12)
    _scale_bar(axes, east.min(), max(np.ptp(east), np.ptp(north) * stretch), stretch)
    axes.xaxis.set_major_formatter(lambda at, _: degrees(wrapped(at), "EW", 7))
    axes.yaxis.set_major_formatter(lambda at, _: degrees(at, "NS", 7))


def _scale_bar(axes: "Axes", west: float, span_deg: float, stretch: float) -> None:
    metres_per_deg = _METRES_PER_DEGREE / stretch
    metres = 10 ** math.floor(math.log10(max(span_deg * metres_per_deg / 2, 0.01)))
    east, at_the_foot = west + metres / metres_per_deg, axes.get_xaxis_transform()
    axes.plot([west, east], [0.035] * 2, "k", transform=at_the_foot, solid_capstyle="butt")
    length = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    axes.annotate(length, (east, 0.035), (5, 0), at_the_foot, "offset points", va="center")
