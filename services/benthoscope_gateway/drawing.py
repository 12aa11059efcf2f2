"""Matplotlib's figures as PNG, without pyplot's global state."""

import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Matplotlib's fonts are shared between threads.
ONE_AT_A_TIME = threading.Lock()


def png(draw: Callable[["Axes"], None], size_inches: tuple[float, float]) -> bytes:
    # Matplotlib is slow to import, which a gateway's start should not pay for.
    from matplotlib.figure import Figure

    with ONE_AT_A_TIME:
        figure = Figure(figsize=size_inches, dpi=150, layout="constrained")
        draw(figure.subplots())
        picture = io.BytesIO()
        figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()
