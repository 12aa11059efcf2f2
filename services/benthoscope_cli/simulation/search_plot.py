"""The results of a parameter search, and their picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Trial(NamedTuple):
    clusters: int
    patch_px: int
    compression: float
    proposals: int
    recall: float
    precision: float
    f2: float

    def __str__(self) -> str:
        settings = f"{self.clusters} clusters, {self.patch_px} px, compression {self.compression}"
        return f"{settings} (F2 {self.f2})"


def plot(trials: Sequence[Trial]) -> "Figure":
    # Matplotlib is slow to import, which the other commands should not pay for.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for side, share in sorted({(trial.patch_px, trial.compression) for trial in trials}):
        line = sorted(t for t in trials if (t.patch_px, t.compression) == (side, share))
        label = f"{side} px patches, compression {share}"
        axes.plot([t.clusters for t in line], [t.f2 for t in line], "o-", label=label)
    counts = sorted({trial.clusters for trial in trials})
    axes.set(xscale="log", xlabel="Clusters", ylabel="F2, by the paper's rule", ylim=(0, None))
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    axes.legend()
    return figure
