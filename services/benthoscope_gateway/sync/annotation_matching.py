"""Which annotation on another server each of an image's annotations is."""

from collections.abc import Mapping, Sequence

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.formats.marks import Mark
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.same_animal import CLOSE, POINT_ON_SHAPE, ROUND_TRIP
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.remote_survey import Listing
from benthoscope_gateway.sync.label_map import LabelMap


def remote_ids_of(
    annotations: Sequence[list[Mark]],
    there: Mapping[str, list[Mark]],
    links: Mapping[int, t.RemoteLink],
    already_linked: set[str],
    listing: Listing,
    labels: LabelMap,
) -> list[str | None]:
    """Return each annotation's id on the other server, or None if it is not there.

    One without a recorded link is matched by its position, as is needed after a lost answer.
    """
    recorded = [links.get(int(marks[0].group)) for marks in annotations]
    remote_ids = [link.annotation if link else None for link in recorded]
    unlinked = [index for index, remote_id in enumerate(remote_ids) if remote_id is None]
    free = [key for key in there if key not in already_linked]
    own_marks = [annotations[index][0] for index in unlinked]
    their_marks = [there[key][0] for key in free]
    own_circles, their_circles = _extents(own_marks), _extents(their_marks)
    matches = match_in_turns(own_circles, their_circles, [ROUND_TRIP, CLOSE]).tolist()
    pairs = {own: theirs for own, theirs in enumerate(matches) if theirs >= 0}

    # A point on either side is the animal that it lies in, if it has that animal's label.
    by_points = _points_in(own_marks, own_circles, their_circles)
    by_points += [
        (own, theirs) for theirs, own in _points_in(their_marks, their_circles, own_circles)
    ]
    for own, theirs in by_points:
        if own not in pairs and theirs not in pairs.values():
            wanted = {labels.resolve(mark.label) for mark in annotations[unlinked[own]]}
            if wanted.intersection(listing.label_ids[free[theirs]]):
                pairs[own] = theirs
    for own, theirs in pairs.items():
        remote_ids[unlinked[own]] = free[theirs]
    return remote_ids


def _points_in(marks: Sequence[Mark], extents: Floats, others: Floats) -> list[tuple[int, int]]:
    """Return the index of each point among the marks, with that of the circle that it lies in."""
    points = np.flatnonzero([mark.shape == Shape.POINT for mark in marks])
    around = match_in_turns(extents[points], others, [POINT_ON_SHAPE])
    return [(a, b) for a, b in zip(points.tolist(), around.tolist(), strict=True) if b >= 0]


def _extents(marks: Sequence[Mark]) -> Floats:
    """Return circles that stay the same when a shape is sent as a polygon."""
    return np.array([Geometry.of_box(*mark.box).circle for mark in marks]).reshape(-1, 3)
