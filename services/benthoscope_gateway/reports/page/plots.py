"""The report's plots. Names stay in the captions, where the reader's fonts know every script."""

import math
from typing import TYPE_CHECKING

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope_gateway.drawing import png

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK, _GREY = "#17657d", "#c4cace"
_MOST_BARS = 400
_METRES_PER_DEGREE = 111_200


def _plain(axes: "Axes", across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)


def histogram(lengths: Floats, unit: str) -> bytes:
    def draw(axes: "Axes") -> None:
        axes.hist(lengths, min(math.isqrt(len(lengths)) + 3, 30), color=_INK, edgecolor="white")
        axes.locator_params(axis="y", integer=True)
        _plain(axes, f"Length ({unit})", "Individuals")

    return png(draw, (4.4, 2.6))


def accumulation(sizes: Ints, labels: Floats) -> bytes:
    def draw(axes: "Axes") -> None:
        axes.plot([0, *sizes], [0, *labels], color=_INK, linewidth=2)
        axes.set(xlim=(0, sizes[-1]), ylim=(0, labels[-1] * 1.1))
        axes.locator_params(integer=True)
        _plain(axes, "Reviewed frames", "Taxa")

    return png(draw, (9, 3))


def along_the_path(values: Floats, quantity: str) -> bytes:
    """Plot a bar for each frame, or for the mean of several. An unknown value is NaN."""
    step = math.ceil(len(values) / _MOST_BARS)
    starts = np.arange(0, len(values), step)
    known = np.add.reduceat(~np.isnan(values), starts, dtype=int)
    means = np.add.reduceat(np.nan_to_num(values), starts) / np.maximum(known, 1)
    edges, top = np.append(starts, len(values)) + 0.5, 1.05 * means.max() or 1

    def draw(axes: "Axes") -> None:
        axes.stairs(top * (known == 0), edges, fill=True, color=_GREY, alpha=0.5)
        axes.stairs(means, edges, fill=True, color=_INK)
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, top))
        axes.locator_params(axis="x", integer=True)
        in_bars = f" (means of {step:,})" if step > 1 else ""
        _plain(axes, f"Counted frames in the order of the vehicle's path{in_bars}", quantity)

    return png(draw, (9, 2.4))


def path_map(
    latitudes: Floats, longitudes: Floats, values: Floats, quantity: str, is_alone: bool
) -> bytes:
    """Plot the frames on a map with equal scales on both axes. An unknown value is NaN."""
    east, known = unwrapped(longitudes), ~np.isnan(values)
    stretch = 1 / max(math.cos(math.radians(latitudes.mean())), 0.01)
    # A few crowded frames should not take the whole scale of colours.
    top = np.quantile(values[known], 0.99, method="higher") or values[known].max() or 1
    size = float(np.clip(6000 / len(values), 4, 45))

    def draw(axes: "Axes") -> None:
        axes.scatter(east[~known], latitudes[~known], size, _GREY, marker="x", linewidths=0.8)
        dots = axes.scatter(east[known], latitudes[known], size, values[known], linewidths=0)
        dots.set_clim(0, top)
        beyond = "max" if values[known].max() > top else "neither"
        axes.figure.colorbar(dots, label=quantity, extend=beyond)
        axes.set_aspect(stretch, adjustable="datalim")
        axes.locator_params(nbins=4)
        axes.margins(0.12)
        _scale_bar(axes, east.min(), max(np.ptp(east), np.ptp(latitudes) * stretch), stretch)
        axes.xaxis.set_major_formatter(lambda at, _: _degrees(wrapped(at), "EW"))
        axes.yaxis.set_major_formatter(lambda at, _: _degrees(at, "NS"))
        _plain(axes, "", "")

    return png(draw, (9, 4.5) if is_alone else (5.4, 4))


def _scale_bar(axes: "Axes", west: float, span_deg: float, stretch: float) -> None:
    metres_per_deg = _METRES_PER_DEGREE / stretch
    metres = 10 ** math.floor(math.log10(max(span_deg * metres_per_deg / 2, 0.01)))
    east, at_the_foot = west + metres / metres_per_deg, axes.get_xaxis_transform()
    axes.plot([west, east], [0.035] * 2, "k", transform=at_the_foot, solid_capstyle="butt")
    length = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    axes.text(east, 0.035, f" {length}", transform=at_the_foot, va="center", size=9)


def _degrees(angle: float, sides: str) -> str:
    return f"{abs(angle):.7f}".rstrip("0").rstrip(".") + f"°{sides[int(angle < 0)]}"
