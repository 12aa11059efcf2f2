"""Simulated audits of a simulated review."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from benthoscope.api.ecology import AUDIT_SIZE, FrameCounts
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import as_array


def simulated_audits(
    frames: Iterable[FrameCounts], truth: Mapping[str, Sequence[Mark]], audits: int, seed: int
) -> dict[str, float | None]:
    """Return the coverage and width of the audit's interval for all labels, for the report."""
    # SciPy is slow to import, which the other commands should not pay for.
    from benthoscope.ecology.estimation import simulate_audits, weight_of_share
    from benthoscope.ecology.parts import holds

    if not audits:
        return {}
    units = [frame for frame in frames if frame.is_counted and frame.filename in truth]
    true = np.array([holds(f.owned_outline, as_array(truth[f.filename])).sum() for f in units])
    found, likely = np.array([(frame.found, frame.likely) for frame in units]).T
    weights = np.array([weight_of_share(frame.owned_share) for frame in units])
    coverage = simulate_audits(found, likely, true, AUDIT_SIZE, audits, seed, weights)
    return {"audit_coverage": coverage.share, "audit_width_ratio": coverage.width_ratio}
