"""The figures of a comparison."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from benthoscope.api import comparison as api
from benthoscope.api.reports import Figure
from benthoscope.wording import counted
from benthoscope_gateway.reports.figures.panels import (
    COLOURS,
    MOST_PANELS,
    Mark,
    Panel,
    estimates,
    height_of,
    panels,
    short,
)
from benthoscope_gateway.reports.wording import group_noun, has_several_taxa

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_GROUPS = 36
_TALLEST_IN = 8  # so that a figure and its caption fit on a page
_DASHES = "-", "--", ":"
_MEASURES = {api.SizeMeasure.DRAWN: "Drawn length", api.SizeMeasure.OUTLINE: "Outline length"}


class _Series(NamedTuple):
    """One panel's values, with one for each group."""

    title: str
    quantity: str
    marks: list[Mark | None]


def figures_of(comparison: api.GroupComparison) -> list[Figure]:
    """Return the figures that have something to show."""
    makers = _density, _cover, _size, _diversity, _rarefaction
    return [figure for make in makers for figure in make(comparison)]


def density_rows(comparison: api.GroupComparison) -> list[api.TaxonDensities]:
    """Return the taxa that have a density, after all animals unless that row adds nothing."""
    adds = len(comparison.labels) != 1 and any(each.found for each in comparison.all.groups)
    rows = [comparison.all] * (adds or not comparison.labels) + comparison.labels
    return [row for row in rows if any(each.density for each in row.groups)]


def _mark(estimate: api.GroupEstimate | None, factor: float = 1) -> Mark | None:
    if estimate is None:
        return None
    ends = () if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)
    return Mark(*(factor * each for each in (estimate.value, *ends)))


def _density(comparison: api.GroupComparison) -> Iterator[Figure]:
    quantities = {
        api.DensityBasis.FOUND: "Found per m²",
        api.DensityBasis.CORRECTED: "Estimated per m²",
    }
    rows = density_rows(comparison)
    series = [
        _Series(row.name, quantities[row.basis], [_mark(each.density) for each in row.groups])
        for row in rows
    ]
    meanings = {
        api.DensityBasis.FOUND: "Found densities are not corrected for misses.",
        api.DensityBasis.CORRECTED: "Estimated densities are corrected by the audits.",
    }
    said = " ".join(dict.fromkeys(meanings[row.basis] for row in rows[:MOST_PANELS]))
    yield from _by_group(comparison, "density", "Density", series, said)


def _cover(comparison: api.GroupComparison) -> Iterator[Figure]:
    series = [
        _Series(row.name, "Cover (%)", [_mark(each, 100) for each in row.groups])
        for row in comparison.cover
    ]
    yield from _by_group(comparison, "cover", "Cover", series, "")


def _size(comparison: api.GroupComparison) -> Iterator[Figure]:
    series = [
        _Series(
            row.name,
            f"{_MEASURES[row.measure]} (cm)",
            [_mark(each.mean_cm) if each else None for each in row.groups],
        )
        for row in comparison.sizes
    ]
    said = "They describe only the individuals that were measured."
    yield from _by_group(comparison, "size", "Mean length", series, said)


def _diversity(comparison: api.GroupComparison) -> Iterator[Figure]:
    if not has_several_taxa(comparison):
        return
    indices = [group.diversity for group in comparison.groups]
    among = counted(comparison.rarefied_to or 0, "individual")
    columns = {
        ("Rarefied richness", "Taxa"): [e.rarefied_richness if e else None for e in indices],
        ("Shannon", "H\N{PRIME}"): [e.shannon if e else None for e in indices],
        ("Simpson", "1 \N{MINUS SIGN} D"): [e.simpson if e else None for e in indices],
    }
    series = [
        _Series(*names, [None if value is None else Mark(value) for value in values])
        for names, values in columns.items()
    ]
    said = f"Rarefied richness is the expected number of taxa among {among}."
    yield from _by_group(comparison, "diversity", "Diversity", series, said, are_taxa=False)


def _by_group(
    comparison: api.GroupComparison,
    name: str,
    quantity: str,
    series: Sequence[_Series],
    said: str,
    are_taxa: bool = True,
) -> Iterator[Figure]:
    names = [group.name for group in comparison.groups[:MOST_GROUPS]]
    known = [each._replace(marks=each.marks[:MOST_GROUPS]) for each in series]
    if not (known := [each for each in known if any(each.marks)]):
        return
    height_in, columns = height_of(len(names)), 2 if len(known) in (2, 4) else 3
    shown = known[: min(MOST_PANELS, columns * int(_TALLEST_IN / height_in))]
    marks = [mark for each in shown for mark in each.marks if mark]
    have_intervals = [mark.low is not None for mark in marks]
    unit = "segment" if comparison.selection.segment_m else "transect"
    too_few = (
        f"A mean from fewer than three {unit}s" if name == "size" else f"A value from one {unit}"
    )
    sentences = [
        f"Lines are 95% intervals, with the {unit} as the unit." * any(have_intervals),
        f"{too_few} has no interval." * (are_taxa and not all(have_intervals)),
        said,
        "Each panel has its own scale." * (are_taxa and len(shown) > 1),
        f"The first {len(shown)} of {len(known):,} are shown." * (len(shown) < len(known)),
        on_groups_left_out(len(comparison.groups), MOST_GROUPS),
    ]
    drawn = [Panel(each.title, estimates(names, each.marks, each.quantity)) for each in shown]
    yield Figure(
        name=name,
        title=f"{quantity} by {group_noun(comparison)}",
        caption=" ".join(filter(None, sentences)),
        svg=panels(drawn, height_in, columns, share_rows=True),
    )


def on_groups_left_out(count: int, most: int) -> str:
    return f"Only the first {most} of the {count:,} groups are drawn." * (count > most)


def _rarefaction(comparison: api.GroupComparison) -> Iterator[Figure]:
    if not has_several_taxa(comparison):
        return
    most = len(COLOURS) * len(_DASHES)
    curves = [
        (group.name, group.diversity.rarefaction)
        for group in comparison.groups
        if group.diversity and group.diversity.individuals
    ]

    def draw(axes: "Axes") -> None:
        for place, (name, curve) in enumerate(curves[:most]):
            dash, colour = divmod(place, len(COLOURS))
            axes.plot(
                curve.individuals,
                curve.taxa,
                color=COLOURS[colour],
                linestyle=_DASHES[dash],
                marker="o",
                markersize=4,
                markevery=[-1],
                label=f" {short(name)}",  # A label that begins with "_" would be left out.
            )
        axes.set(xlabel="Individuals", ylabel="Taxa", xlim=(0, None), ylim=(0, None))
        axes.locator_params(integer=True)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))

    caption = (
        "Each curve is the expected number of taxa among individuals drawn at random. Its dot "
        f"marks all that were found. {on_groups_left_out(len(curves), most)}"
    )
    yield Figure(
        name="rarefaction",
        title=f"Rarefaction curves by {group_noun(comparison)}",
        caption=caption.strip(),
        svg=panels([Panel("", draw)], max(2.6, height_of(min(len(curves), most)))),
    )
