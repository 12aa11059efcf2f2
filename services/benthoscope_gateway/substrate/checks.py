"""How often the stored maps are right, on the points of the random sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.api.ecology import Interval
from benthoscope.api.substrate import MapCheck
from benthoscope.cover.cells import grid_of
from benthoscope.cover.sample import UNLABELLED, Points, random_sample
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.substrate.legend import NOT_MAPPED, UNCLEAR, Ground, Legend

# The sample's first points are a random sample too, and these give 1.5 percentage points.
_MOST_POINTS = 5000
# Wrong cells mix the substrates, which makes their densities look more alike than they are.
FEWEST_POINTS, LEAST_RIGHT = 10, 0.7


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
        for point_id, image_id, x, y, label_id in _sample_of(session, survey):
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

    def doubt_about(self, ground: Ground) -> str | None:
        """Say why the cells of this substrate cannot be taken to show it, if they cannot."""
        if ground == NOT_MAPPED:
            return None
        if self._points[ground] < FEWEST_POINTS:
            return f"Fewer than {FEWEST_POINTS} points of the random sample check the map here"
        if self._right[ground] < LEAST_RIGHT * self._points[ground]:
            return f"The map is right at under {LEAST_RIGHT:.0%} of the points here"
        return None


def _sample_of(session: Session, survey: t.CoverSurvey) -> list[Row[int, int, float, float, Any]]:
    """Return the id, image, place and label of each labelled point of the random sample."""
    point = t.SamplePoint
    first = selection.counted(survey).order_by(point.rank).limit(_MOST_POINTS)
    columns = point.id, point.image_id, point.x, point.y, point.label_id
    rows = session.execute(first.with_only_columns(*columns)).all()
    _, images = np.unique([row.image_id for row in rows], return_inverse=True)
    classes = np.array([row.label_id or UNLABELLED for row in rows], int)
    # The sample stands for the whole map, and so for points that were labelled before it too.
    points = Points(images, classes, is_prior=np.zeros(len(rows), bool))
    return [rows[at] for at in random_sample(points).labelled]


def _check(points: int, right: int) -> MapCheck:
    if not points:
        return MapCheck(points=0, right=0, share=None)
    low, high = scipy.stats.binomtest(right, points).proportion_ci(method="wilson")
    share = Interval(value=right / points, low=low, high=high)
    return MapCheck(points=points, right=right, share=share)
