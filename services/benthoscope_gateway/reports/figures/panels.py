"""What all figures share: their size, their colours, and rows of estimates with intervals."""

import math
import string
import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from benthoscope_gateway.drawing import svg

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, PALE, GREY = "#17657d", "#8fc3d2", "#b4bcc1"
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
WIDTH_IN = 6.8  # of the text on a printed page
MOST_PANELS = 12
ROW_IN = 0.19
_FRAME_IN = 0.6  # for a panel's title and axis

Draw = Callable[["Axes"], None]


class Panel(NamedTuple):
    title: str
    draw: Draw


class Mark(NamedTuple):
    """An estimate. It has either both ends of an interval, or neither."""

    value: float
    low: float | None = None
    high: float | None = None


def short(name: str, most: int = 36) -> str:
    """Fit a name into a figure. XML cannot hold control characters."""
    name = "".join(each if each.isprintable() else " " for each in name)
    # Names that begin alike, as those of dives do, tend to differ at their ends.
    return name if len(name) <= most else f"{name[: most - 10]}…{name[-9:]}"


def panels(
    drawn: Sequence[Panel], height_in: float, columns: int = 1, share_rows: bool = False
) -> str:
    """Lay out panels of that height, which get letters if there are several."""
    columns = min(columns, len(drawn))
    rows = math.ceil(len(drawn) / columns)

    def draw(figure: "Figure") -> None:
        for place, panel in enumerate(drawn):
            axes = figure.add_subplot(rows, columns, place + 1)
            panel.draw(axes)
            letter = f"({string.ascii_lowercase[place]}) " if len(drawn) > 1 else ""
            width = 66 // columns
            axes.set_title(textwrap.fill(letter + short(panel.title, 2 * width), width))
            if share_rows and place % columns:
                axes.tick_params(labelleft=False)

    return svg(draw, (WIDTH_IN, rows * height_in))


def height_of(rows: int) -> float:
    return _FRAME_IN + ROW_IN * max(rows, 2)


def estimates(names: Sequence[str], marks: Sequence[Mark | None], quantity: str) -> Draw:
    """Draw a dot with its interval in each row. What is unknown is never drawn as a zero."""

    def draw(axes: "Axes") -> None:
        known = {row: mark for row, mark in enumerate(marks) if mark}
        bars(axes, marks, INK, 1.2)
        values = [mark.value for mark in known.values()]
        axes.plot(values, [*known], "o", color=INK, markersize=4.5, clip_on=False, zorder=3)
        at_the_left = axes.get_yaxis_transform()
        for row in set(range(len(marks))) - known.keys():
            axes.text(0.03, row, "no data", transform=at_the_left, va="center", color="#6b767d")
        top = max((mark.high or mark.value for mark in known.values()), default=0)
        axes.set(xlim=(0, 1.05 * top or 1), ylim=(len(names) - 0.4, -0.6), xlabel=quantity)
        axes.set_yticks(range(len(names)), [short(name) for name in names])
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.grid(axis="x", color="#e4e8ea", linewidth=0.6)
        axes.set_axisbelow(True)

    return draw


def bars(axes: "Axes", marks: Sequence[Mark | None], colour: str, width: float) -> None:
    ends = [
        (row, mark.low, mark.high)
        for row, mark in enumerate(marks)
        if mark and mark.low is not None
    ]
    if ends:
        rows, lows, highs = zip(*ends, strict=True)
        axes.hlines(rows, lows, highs, colors=colour, linewidths=width)
