"""The substrates that a map's labels stand for at one level, and people's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.cover.cells import CellGrid
from benthoscope.labels.taxonomy import OBJECT, LabelKind, Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.label_rows import labelling


class Ground(NamedTuple):
    """What a cell shows: an entry of the legend, and a row of the densities."""

    label_id: int | None
    name: str


UNCLEAR = Ground(None, "Artefact or unclear")
NOT_MAPPED = Ground(None, "Not mapped")


class Correction(NamedTuple):
    """An extra point that has a person's label."""

    x: float
    y: float
    label_id: int


class Legend:
    def __init__(self, taxonomy: Taxonomy, level: str | None) -> None:
        self.level = taxonomy.level(level) if level else None
        self._taxonomy, self._labels_of = taxonomy, labelling(taxonomy, self.level)
        self.ground_of = cache(self._ground_of)

    def _ground_of(self, label_id: int) -> Ground:
        taxonomy = self._taxonomy
        # A stored map may have a label that was deleted since.
        if label_id not in taxonomy.nodes:
            return NOT_MAPPED
        if taxonomy.kind(label_id) in (LabelKind.ARTEFACT, LabelKind.TAG):
            return UNCLEAR
        (rolled,) = self._labels_of([label_id])
        return Ground(rolled, taxonomy.name(rolled) if rolled else OBJECT)

    def grounds(
        self, grid: CellGrid, label_ids: Sequence[int], corrections: Iterable[Correction]
    ) -> list[Ground]:
        """Return each cell's ground. The last correction in a cell overrules the machine."""
        grounds = [*map(self.ground_of, label_ids)]
        for x, y, label_id in corrections:
            grounds[grid.cell_at(x, y)] = self.ground_of(label_id)
        return grounds


def corrections_of(
    session: Session, survey: t.CoverSurvey, image_id: int | None = None
) -> dict[int, list[Correction]]:
    """Return those of one image or of all, by image id, and the latest placed last."""
    point = t.SamplePoint
    rows = select(point.image_id, point.x, point.y, point.label_id).order_by(point.id)
    rows = rows.filter_by(survey_id=survey.id, rank=None).where(point.label_id.is_not(None))
    corrections = defaultdict(list)
    for row in session.execute(rows.filter_by(image_id=image_id) if image_id else rows):
        corrections[row.image_id].append(Correction(row.x, row.y, row.label_id))
    return corrections
