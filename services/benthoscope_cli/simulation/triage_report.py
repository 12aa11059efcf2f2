"""The results of simulated triages, as figures, a table and a picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from benthoscope.api.triage import Ensemble, Policy
from benthoscope.arrays import Floats
from benthoscope.triage.simulation import Trial

# For each condition, a row for each trial and a column for each field of a `Trial`.
Results = Mapping[tuple[Ensemble, Policy], Floats]

_TITLES, _DECIMALS = ("Balanced accuracy", "Wall time, s", "Assignments"), (3, 1, 0)


def summary(results: Results) -> dict[str, Any]:
    """Return each condition's means and deviations, and for several an analysis of variance."""
    conditions = [
        {
            "ensemble": ensemble,
            "policy": policy,
            "trials": len(trials),
            **dict(zip(Trial._fields, trials.mean(axis=0).round(4).tolist(), strict=True)),
            "sd": dict(
                zip(Trial._fields, trials.std(axis=0, ddof=1).round(4).tolist(), strict=True)
            ),
        }
        for (ensemble, policy), trials in results.items()
    ]
    return (
        conditions[0]
        if len(conditions) == 1
        else {"conditions": conditions, "anova": _anova(results)}
    )


def table(results: Results) -> str:
    rows: list[tuple[str, ...]] = [("Condition", *_TITLES)]
    for condition, trials in results.items():
        columns = zip(trials.T, _DECIMALS, strict=True)
        cells = (f"{each.mean():.{n}f} ± {each.std(ddof=1):.{n}f}" for each, n in columns)
        rows.append((", ".join(condition), *cells))
    lines = ["".join(cell.ljust(20) for cell in row).rstrip() for row in rows]
    tests = _anova(results) if len(results) > 1 else {}
    for name, test in tests.items():
        if test:
            between, within = test["degrees_of_freedom"]
            lines.append(f"{name}: F({between}, {within}) = {test['f']:.1f}, p = {test['p']:.2g}")
    return "\n".join(lines)


def _anova(results: Results) -> dict[str, Any]:
    """Run a one-way analysis of variance. A figure that varies within no condition gets None."""
    freedom = [len(results) - 1, sum(map(len, results.values())) - len(results)]
    tests: dict[str, Any] = {}
    for column, name in enumerate(Trial._fields[:2]):
        groups = [trials[:, column] for trials in results.values()]
        tests[name] = None
        if any(map(np.ptp, groups)):
            f, p = stats.f_oneway(*groups)
            tests[name] = {"f": float(f), "p": float(p), "degrees_of_freedom": freedom}
    return tests


def plot(results: Results) -> Figure:
    figure = Figure(figsize=(10, 3.8), dpi=110, layout="constrained")
    names = ["\n".join(condition) for condition in results]
    for column, axes in enumerate(figure.subplots(1, 2)):
        axes.boxplot([trials[:, column] for trials in results.values()], tick_labels=names)
        axes.set(title=_TITLES[column])
        axes.grid(axis="y", alpha=0.3)
    return figure
