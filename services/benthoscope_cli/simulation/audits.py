"""Simulated audits of a simulated review."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from benthoscope.api.ecology import AUDIT_SIZE, FrameCounts
from benthoscope.formats.marks import Mark


def simulated_audits(
    frames: Iterable[FrameCounts], truth: Mapping[str, Sequence[Mark]], audits: int, seed: int
) -> dict[str, float | None]:
    """Return the coverage and width of the audit's interval for all labels, for the report."""
    # SciPy is slow to import, which the other commands should not pay for.
    from benthoscope.ecology.estimation import simulate_audits

    if not audits:
        return {}
    rows = [(f.found, f.likely, len(truth[f.filename])) for f in frames if f.filename in truth]
    found, likely, true = np.array(rows).T
    coverage = simulate_audits(found, likely, true, AUDIT_SIZE, audits, seed)
    return {"audit_coverage": coverage.share, "audit_width_ratio": coverage.width_ratio}
