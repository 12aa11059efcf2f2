"""The figures of one survey's abundances, cover, sizes and taxa."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from benthoscope.api.cover_results import Bounds
from benthoscope.api.reports import Figure
from benthoscope.arrays import Floats
from benthoscope.wording import counted
from benthoscope_gateway.reports.cover import Cover
from benthoscope_gateway.reports.figures.panels import (
    INK,
    MOST_PANELS,
    PALE,
    Draw,
    Mark,
    Panel,
    bars,
    estimates,
    height_of,
    panels,
)
from benthoscope_gateway.reports.species import Species
from benthoscope_gateway.reports.survey import Survey

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 20
_FEWEST_ROWS = 3  # A table says fewer as well.
_FEWEST_LENGTHS = 5


def abundance(survey: Survey) -> Figure | None:
    """Draw densities where there are any. Estimates and found numbers never share an axis."""
    labels = survey.summary.labels[:_MOST_ROWS]
    if all(each.density for each in labels):
        title, quantity = "Estimated density", "Estimated per m²"
        marks = [Mark(**dict(each.density)) if each.density else None for each in labels]
        caption = "Lines are 95% intervals from the audit."
    else:
        caption = "The values are not corrected for misses."
        if any(each.found_density for each in labels):
            title, quantity = "Found density", "Found per m²"
            marks = [None if e.found_density is None else Mark(e.found_density) for e in labels]
        else:
            title, quantity = "Number found", "Found"
            marks = [Mark(each.found) for each in labels]
    if len(labels) < _FEWEST_ROWS:
        return None
    draw = estimates([each.name for each in labels], marks, quantity)
    return Figure(
        name="abundance",
        title=f"{title} of each label",
        caption=caption + _on_rows_left_out(len(survey.summary.labels)),
        svg=panels([Panel("", draw)], height_of(len(labels))),
    )


def cover(of: Cover) -> Figure:
    labels, shares = zip(*of.shares()[:_MOST_ROWS], strict=True)

    def mark(value: float, bounds: Bounds | None) -> Mark:
        ends = (bounds.low, bounds.high) if bounds else ()
        return Mark(*(100 * each for each in (value, *ends)))

    def draw(axes: "Axes") -> None:
        if not of.is_exact:
            bars(axes, [mark(share.value, share.labelling) for share in shares], PALE, 6)
        totals = [mark(share.value, share.total) for share in shares]
        estimates([label.name for label in labels], totals, "Cover (%)")(axes)
        axes.set_xlim(0, 105 * max((share.total or share.labelling).high for share in shares))

    sentences = [
        "Thick bars are 95% labelling intervals." * (not of.is_exact),
        "Thin lines are 95% total intervals." * any(share.total for share in shares),
    ]
    return Figure(
        name="cover",
        title="Percent cover of each label",
        caption=(" ".join(filter(None, sentences)) + _on_rows_left_out(len(of.shares()))).strip(),
        svg=panels([Panel("", draw)], height_of(len(labels))),
    )


def _on_rows_left_out(count: int) -> str:
    return f" The {_MOST_ROWS} commonest of {count:,} labels are shown." * (count > _MOST_ROWS)


def lengths(named: Sequence[tuple[str, Floats]], unit: str, title: str) -> Figure | None:
    """Draw a histogram for each of the first labels that have enough lengths."""

    def histogram(values: Floats) -> Draw:
        def draw(axes: "Axes") -> None:
            bins = min(math.isqrt(len(values)) + 3, 30)
            axes.hist(values, bins, color=INK, edgecolor="white", linewidth=0.4)
            axes.locator_params(axis="y", integer=True, nbins=4)
            axes.set(xlabel=f"Length ({unit})", ylabel="Individuals")

        return draw

    drawn = [Panel(name, histogram(own)) for name, own in named if len(own) >= _FEWEST_LENGTHS]
    if not drawn:
        return None
    which = f"Only labels with {_FEWEST_LENGTHS} lengths or more are shown, up to {MOST_PANELS}."
    return Figure(
        name="lengths",
        title=title,
        caption=which * (len(drawn[:MOST_PANELS]) < len(named)),
        svg=panels(drawn[:MOST_PANELS], 1.8, columns=2 if len(drawn) in (2, 4) else 3),
    )


def accumulation(species: Species) -> Figure | None:
    if not species.has_curve:
        return None
    sizes, taxa = species.accumulation()
    unit = "frame" if species.samples == species.frames else "sample"

    def draw(axes: "Axes") -> None:
        axes.plot([0, *sizes], [0, *taxa], color=INK)
        axes.set(xlim=(0, sizes[-1]), ylim=(0, taxa[-1] * 1.1))
        axes.set(xlabel=f"Reviewed {unit}s", ylabel="Taxa")
        axes.locator_params(integer=True)

    return Figure(
        name="accumulation",
        title="Accumulation of taxa",
        caption=f"The curve is the expected number of taxa in a random set of the "
        f"{counted(species.samples, unit)}.",
        svg=panels([Panel("", draw)], 2.1),
    )
