"""A classifier's confusion matrix as a picture."""

import io
from typing import Any

import numpy as np

from benthoscope.errors import NotFoundError
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope_gateway.drawing import ONE_AT_A_TIME

_MOST_WITH_COUNTS, _MOST_WITH_NAMES, _LONGEST_NAME = 25, 150, 32


def confusion_png(manifest: ClassifierManifest) -> bytes:
    # Matplotlib is slow to import, which a gateway's start should not pay for.
    from matplotlib.figure import Figure

    report, size = manifest.report, len(manifest.labels)
    if report is None:
        raise NotFoundError("This classifier could not be tested, so it has no confusion matrix")
    counts = np.zeros((size, size), int)
    for true, predicted, count in report.confusion:
        counts[true, predicted] = count
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(4 + 0.35 * size, 20)
    names = [n if len(n) <= _LONGEST_NAME else f"{n[:_LONGEST_NAME]}…" for n in manifest.labels]
    with ONE_AT_A_TIME:
        figure = Figure(figsize=(side + 1, side), dpi=100, layout="constrained")
        axes = figure.subplots()
        figure.colorbar(
            axes.imshow(shares, "Blues", vmin=0, vmax=1), label="Share of the label", shrink=0.7
        )
        title = f"Held-out images: top-1 {report.top_1:.1%}, top-3 {report.top_3:.1%}"
        axes.set(title=title, xlabel="Predicted", ylabel="Labelled")
        if size <= _MOST_WITH_NAMES:
            text: dict[str, Any] = {"parse_math": False, "fontsize": min(10, 900 / size)}
            axes.set_xticks(
                range(size), names, rotation=45, ha="right", rotation_mode="anchor", **text
            )
            axes.set_yticks(range(size), names, **text)
        if size <= _MOST_WITH_COUNTS:
            for row, column in np.argwhere(counts):
                colour = "white" if shares[row, column] > 0.55 else "black"
                axes.text(
                    column, row, counts[row, column], ha="center", va="center", color=colour, size=9
                )
        picture = io.BytesIO()
        figure.savefig(picture, format="png")
    return picture.getvalue()
