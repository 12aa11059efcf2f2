"""Giving the cells of a volume's images the classifier's labels, and storing those maps."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats
from benthoscope.cover.cells import grid_of
from benthoscope.cover.classifier import FOLDS, cross_fit
from benthoscope.errors import ConflictError
from benthoscope_gateway.cover.learning.examples import examples_of, labels_to_learn
from benthoscope_gateway.cover.learning.learner import Learnt, classifier_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.substrate.cells import stored_cells

TOO_FEW_LABELS = "A map needs labelled points of at least two labels. Label some points first"


def labels_of_cells(learnt: Learnt, cells: Floats) -> list[int]:
    return [learnt.label_ids[index] for index in learnt.probabilities(cells).argmax(axis=1)]


class Painter:
    """A survey's present classifier, and for each point that it has learnt, one that has not."""

    def __init__(self, session: Session, survey: t.CoverSurvey) -> None:
        """Use a snapshot, so that both have the same examples."""
        if not (learnt := classifier_of(session, survey)):
            raise ConflictError(TOO_FEW_LABELS)
        examples = examples_of(session, labels_to_learn(session, survey))
        self._learnt = learnt
        self._folds = cross_fit(examples.embeddings, examples.classes, len(learnt.label_ids)).folds
        fold_of = {point_id: index % FOLDS for index, point_id in enumerate(examples.point_ids)}
        point, image = t.SamplePoint, t.Image
        points = select(point.id, point.x, point.y, image.id, image.width, image.height).join(image)
        points = points.where(among(point.id, fold_of), point.survey_id == survey.id)
        # By image: each such point's id, its cell, and the fold that leaves it out.
        self._examples: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for point_id, x, y, image_id, width, height in session.execute(points):
            cell = grid_of(width, height).cell_at(x, y)
            self._examples[image_id].append((point_id, cell, fold_of[point_id]))

    def paint(self, session: Session, image_ids: Collection[int]) -> list[dict[str, Any]]:
        """Return a row for each of the images whose cells are described."""
        return [
            {
                "image_id": image_id,
                "classifier": self._learnt.fingerprint,
                "label_ids": labels_of_cells(self._learnt, cells),
                "held_out": [
                    [point_id, self._held_out(cells[cell], fold)]
                    for point_id, cell, fold in self._examples.get(image_id, ())
                ],
            }
            for image_id, cells in stored_cells(session, image_ids).items()
        ]

    def _held_out(self, embedding: Floats, fold: int) -> int:
        return self._learnt.label_ids[self._folds[fold].probabilities(embedding[None]).argmax()]


def store_maps(session: Session, survey_id: int, rows: list[dict[str, Any]]) -> None:
    """Replace the maps of those of the images that still exist. The caller locks the survey."""
    image_ids = [row["image_id"] for row in rows]
    old = delete(t.SubstrateMap).filter_by(survey_id=survey_id)
    session.execute(old.where(t.SubstrateMap.image_id.in_(image_ids)))
    existing = set(session.scalars(select(t.Image.id).where(t.Image.id.in_(image_ids))))
    kept = [row for row in rows if row["image_id"] in existing]
    insert_rows(session, t.SubstrateMap, kept, survey_id=survey_id)
