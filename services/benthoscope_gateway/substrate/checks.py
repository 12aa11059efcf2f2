"""How often the stored maps are right, on the points of the random sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import scipy
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.api.substrate import MapCheck
from benthoscope.cover.cells import grid_of
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.substrate.legend import UNCLEAR, Ground, Legend

# The sample's first points are a random sample too, and these give 1.5 percentage points.
_MOST_POINTS = 5000


class StoredMap(NamedTuple):
    classifier: str
    label_ids: Sequence[int]
    held_out: Sequence[Sequence[int]]


def stored_maps(session: Session, survey: t.CoverSurvey) -> dict[int, StoredMap]:
    """Return them by image id."""
    columns = [getattr(t.SubstrateMap, name) for name in StoredMap._fields]
    rows = select(t.SubstrateMap.image_id, *columns).filter_by(survey_id=survey.id)
    return {image_id: StoredMap(*own) for image_id, *own in session.execute(rows)}


class Checks:
    """Compares the label of each point's cell with the point's own.

    A point is a random place, so this includes the error that comes of the cells' coarseness.
    """

    def __init__(
        self,
        session: Session,
        survey: t.CoverSurvey,
        maps: Mapping[int, StoredMap],
        sizes: Mapping[int, tuple[int, int]],
        legend: Legend,
    ) -> None:
        self._points, self._right = Counter[Ground](), Counter[Ground]()
        point = t.SamplePoint
        first = selection.counted(survey).order_by(point.rank).limit(_MOST_POINTS)
        sample = first.with_only_columns(point.id, point.image_id, point.x, point.y, point.label_id)
        for point_id, image_id, x, y, label_id in session.execute(sample).all():
            if label_id is None:
                break
            given, stored = legend.ground_of(label_id), maps.get(image_id)
            if stored and given != UNCLEAR:
                painted = stored.label_ids[grid_of(*sizes[image_id]).cell_at(x, y)]
                # A point without an entry was answered later, so the map has not learnt it either.
                held_out = (label for key, label in stored.held_out if key == point_id)
                mapped = legend.ground_of(next(held_out, painted))
                self._points[mapped] += 1
                self._right[mapped] += mapped == given

    def of_all(self) -> MapCheck:
        return _check(self._points.total(), self._right.total())

    def of(self, ground: Ground) -> MapCheck:
        return _check(self._points[ground], self._right[ground])


def _check(points: int, right: int) -> MapCheck:
    if not points:
        return MapCheck(points=0, right=0, share=None)
    low, high = scipy.stats.binomtest(right, points).proportion_ci(method="wilson")
    share = Interval(value=right / points, low=low, high=high)
    return MapCheck(points=points, right=right, share=share)
