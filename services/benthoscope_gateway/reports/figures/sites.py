"""The map of a whole study: where the frames of each group were taken."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from benthoscope.api.comparison import GroupComparison
from benthoscope.api.reports import Figure
from benthoscope.arrays import Floats
from benthoscope.ecology.longitudes import unwrapped
from benthoscope.labels.taxonomy import listed
from benthoscope_gateway.reports.figures.groups import MOST_GROUPS, on_groups_left_out
from benthoscope_gateway.reports.figures.maps import MOST_DOTS, as_map
from benthoscope_gateway.reports.figures.panels import COLOURS, Panel, height_of, panels, short
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.wording import group_noun

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "os^Dv*"
# Where a name may stand: its offset in points, and its alignment.
_SIDES = (
    ((0, 6), "center", "bottom"),
    ((7, 0), "left", "center"),
    ((-7, 0), "right", "center"),
    ((0, -6), "center", "top"),
)


class StudyMap:
    """Gathers the positions one survey at a time. `groups` names each image's group, by its id."""

    def __init__(self, groups: Mapping[int, str]) -> None:
        self._groups = groups
        self._positions = defaultdict[str, list[tuple[float, float]]](list)
        self._unplaced = 0

    def add(self, survey: Survey) -> None:
        for frame in survey.counts.frames:
            if (group := self._groups.get(frame.id)) is None:
                continue
            if frame.latitude is None or frame.longitude is None:
                self._unplaced += 1
            else:
                self._positions[group].append((frame.latitude, frame.longitude))

    def figure(self, comparison: GroupComparison) -> Figure | None:
        placed = [group.name for group in comparison.groups if group.name in self._positions]
        if not (names := placed[:MOST_GROUPS]):
            return None
        north, east = np.concatenate([self._positions[name] for name in names]).T
        east = unwrapped(east)
        if not np.ptp(north) and not np.ptp(east):
            return None
        ends = np.cumsum([len(self._positions[name]) for name in names])
        groups = np.split(np.column_stack([east, north]), ends[:-1])

        def draw(axes: "Axes") -> None:
            for place, (name, own) in enumerate(zip(names, groups, strict=True)):
                shape, colour = divmod(place, len(COLOURS))
                axes.plot(
                    *np.unique(own, axis=0).T,
                    _MARKERS[(shape + colour) % len(_MARKERS)],
                    color=COLOURS[colour],
                    markersize=3.5,
                    rasterized=len(north) > MOST_DOTS,
                    label=f" {short(name)}",  # A label that begins with "_" would be left out.
                )
            as_map(axes, north, east)
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
            _write_names(axes, zip(names, groups, strict=True), np.concatenate(groups))

        lacking = [group.name for group in comparison.groups if group.name not in self._positions]
        return Figure(
            name="map",
            title=f"Positions of the frames by {group_noun(comparison)}",
            caption=self._caption(lacking, len(placed)),
            svg=panels([Panel("", draw)], max(3.4, height_of(len(names)))),
        )

    def _caption(self, lacking: Sequence[str], placed: int) -> str:
        sentences = [
            "North is up.",
            f"Frames without a position, which are left out: {self._unplaced:,}."
            * bool(self._unplaced),
            f"No position is known for {listed([f'“{name}”' for name in lacking], 5)}."
            * bool(lacking),
            on_groups_left_out(placed, MOST_GROUPS),
        ]
        return " ".join(filter(None, sentences))


def _write_names(axes: "Axes", groups: Iterable[tuple[str, Floats]], points: Floats) -> None:
    """Write each name beside its northernmost frame. Without room, the legend alone has it."""
    if (figure := axes.get_figure(root=True)) is None:
        return
    figure.draw_without_rendering()
    pixels, taken = (
        axes.transData.transform(points),
        [each.get_window_extent() for each in axes.texts],
    )
    for name, own in groups:
        at = tuple(own[own[:, 1].argmax()])
        for offset, across, down in _SIDES:
            text = axes.annotate(
                short(name), at, offset, "data", "offset points", ha=across, va=down
            )
            text.set_in_layout(False)
            box = text.get_window_extent().padded(2)
            is_inside = axes.bbox.count_contains(box.corners()) == len(box.corners())
            if is_inside and not box.count_contains(pixels) and not box.count_overlaps(taken):
                taken.append(box)
                break
            text.remove()
