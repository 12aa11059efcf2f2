"""Matplotlib's figures as SVG, without pyplot's global state."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Matplotlib's fonts and settings are shared between threads.
ONE_AT_A_TIME = threading.Lock()

_STYLE: dict[Any, Any] = {
    # Text stays text, so that it can be edited, and so that the reader's fonts show every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "benthoscope",  # The same figure then gives the same file.
    "text.parse_math": False,  # A name may hold dollar signs.
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-9, 9),
    "figure.labelsize": 8,
    "legend.frameon": False,
}


def svg(draw: Callable[["Figure"], None], size_inches: tuple[float, float]) -> str:
    # Matplotlib is slow to import, which a gateway's start should not pay for.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with ONE_AT_A_TIME, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size_inches, dpi=200, layout="constrained")
        draw(figure)
        picture = io.StringIO()
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()
