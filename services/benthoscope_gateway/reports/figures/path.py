"""Where a survey's animals were found: on a map, or else in the order of its frames."""

import math
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from benthoscope.api.ecology import Abundance
from benthoscope.api.reports import Figure
from benthoscope.arrays import Floats
from benthoscope.ecology.longitudes import unwrapped
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.reports.figures.maps import MOST_DOTS, as_map
from benthoscope_gateway.reports.figures.panels import GREY, INK, Draw, Panel, panels
from benthoscope_gateway.reports.pooling import pooled
from benthoscope_gateway.reports.survey import Survey

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 3
_MOST_BARS = 400


def along_the_path(survey: Survey, is_brief: bool) -> Figure | None:
    """A brief figure has only the first panel."""
    summary, frames = survey.summary, [f for f in survey.counts.frames if f.is_counted]
    if not survey.reviewed or len(frames) < 2:
        return None
    is_density = summary.headline.found_density is not None
    quantity = "Found per m²" if is_density else "Found per frame"
    runs = pooled(frames)
    series = [
        (each.name, np.concatenate([_values(run, each, survey, is_density) for run in runs]))
        for each in survey.abundances(_MOST_LABELS)[: 1 if is_brief else None]
    ]
    if not (series := [(name, own) for name, own in series if np.nansum(own)]):
        return None
    positions = np.array([(frame.latitude, frame.longitude) for frame in frames], float)
    placed = ~np.isnan(positions).any(axis=1)
    # One position for a whole station, or a few stray fixes, would hide most of the frames.
    are_placed = all(placed[~np.isnan(own)].mean() >= 0.5 for _, own in series)
    if is_map := bool(are_placed and np.ptp(positions[placed], axis=0).any()):
        maps = [Panel(name, _map(positions[placed], own[placed], quantity)) for name, own in series]
        picture = panels(maps, 3.2 if len(maps) == 1 else 2.5, columns=2)
    else:
        picture = panels([Panel(name, _bars(own, quantity)) for name, own in series], 1.5)
    or_scale = ", or have no scale" * is_density
    sentences = [
        "Small parts of neighbouring frames are taken together." * (len(runs) < len(frames)),
        f"Grey marks frames that were not reviewed for that label{or_scale}."
        * any(np.isnan(own).any() for _, own in series),
        f"Frames without a position, which are left out: {(~placed).sum():,}."
        * (is_map and not placed.all()),
        f"The {_MOST_LABELS} commonest labels are shown."
        * (len(summary.labels) > _MOST_LABELS and not is_brief),
    ]
    what = "Found density" if is_density else "Counts"
    return Figure(
        name="path",
        title=f"{what} {'at the position of each frame' if is_map else 'along the survey'}",
        caption=" ".join(filter(None, sentences)),
        svg=picture,
    )


def _values(
    run: list[CountedFrame], of: Abundance, survey: Survey, is_density: bool
) -> list[float]:
    """One animal in a sliver is no high density, so small parts share their run's value."""
    extents = np.array([f.area_m2 if is_density else f.owned_share for f in run], float)
    is_all = of is survey.summary.all
    is_known = (extents > 0) & [
        f.is_reviewed if is_all else f.has_count_of(of.label_id) for f in run
    ]
    found = sum(
        f.animals if is_all else sum(e.count for e in f.labels if e.label_id == of.label_id)
        for f in compress(run, is_known)
    )
    return [found / extents[is_known].sum() if each else np.nan for each in is_known]


def _bars(values: Floats, quantity: str) -> Draw:
    """Draw a bar for each frame, or for the mean of several. An unknown value is NaN."""
    step = math.ceil(len(values) / _MOST_BARS)
    starts = np.arange(0, len(values), step)
    known = np.add.reduceat(~np.isnan(values), starts, dtype=int)
    means = np.add.reduceat(np.nan_to_num(values), starts) / np.maximum(known, 1)
    edges, top = np.append(starts, len(values)) + 0.5, 1.05 * means.max() or 1

    def draw(axes: "Axes") -> None:
        axes.stairs(top * (known == 0), edges, fill=True, color=GREY, alpha=0.5)
        axes.stairs(means, edges, fill=True, color=INK)
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, top))
        axes.locator_params(axis="x", integer=True)
        in_bars = f" (means of {step:,})" if step > 1 else ""
        axes.set(xlabel=f"Counted frames in their order{in_bars}", ylabel=quantity)

    return draw


def _map(positions: Floats, values: Floats, quantity: str) -> Draw:
    """Draw the frames with equal scales on both axes. An unknown value is NaN."""
    north, east, known = positions[:, 0], unwrapped(positions[:, 1]), ~np.isnan(values)
    # A few crowded frames should not take the whole scale of colours.
    top = np.quantile(values[known], 0.99, method="higher") or values[known].max() or 1
    size, is_dense = float(np.clip(3000 / len(values), 3, 25)), len(values) > MOST_DOTS

    def draw(axes: "Axes") -> None:
        unknown = axes.scatter(east[~known], north[~known], size, GREY, marker="x", linewidths=0.6)
        dots = axes.scatter(east[known], north[known], size, values[known], linewidths=0)
        for each in unknown, dots:
            each.set_rasterized(is_dense)
        dots.set_clim(0, top)
        beyond = "max" if values[known].max() > top else "neither"
        axes.figure.colorbar(dots, label=quantity, extend=beyond)
        as_map(axes, north, east)

    return draw
