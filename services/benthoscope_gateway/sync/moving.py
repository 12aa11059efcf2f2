"""Which shapes a push may move on the other server."""

from collections.abc import Sequence

import numpy as np

from benthoscope.api.review import Origin
from benthoscope.geometry.shapes import Geometry
from benthoscope_gateway.db import tables as t

# Both servers round what they are sent.
_ROUNDING_PX = 0.05


def are_alike(ours: Geometry, theirs: Geometry) -> bool:
    """Return whether theirs is ours after a trip to a server, which may have it as a polygon."""
    sent, kept = ours.vertices, theirs.vertices
    return sent.shape == kept.shape and np.allclose(sent, kept, rtol=0, atol=_ROUNDING_PX)


def came_from_here(
    theirs: Geometry,
    region: t.Region,
    history: Sequence[t.Verdict],
    attempts: Sequence[t.AutomaticOutline],
    pull_source: str,
) -> bool:
    """Return whether the other server's shape is one that the region once had, and we sent.

    Any other shape is somebody's work over there, and neither server could undo its loss.
    """

    def is_pulled(verdict: t.Verdict) -> bool:
        return verdict.origin == Origin.IMPORT and verdict.source == pull_source

    if history and is_pulled(history[0]):
        return False
    if any(is_pulled(v) and v.geometry and are_alike(v.geometry, theirs) for v in history):
        return False
    earlier = [region.original, *(verdict.geometry for verdict in history if verdict.geometry)]
    earlier += [each.geometry for each in attempts if each.geometry]
    earlier += [each.earlier_geometry for each in attempts]
    return any(are_alike(geometry, theirs) for geometry in earlier)
