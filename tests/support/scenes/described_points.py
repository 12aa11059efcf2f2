"""A cover survey of any size whose points have generated embeddings, in a bare installation."""

import numpy as np
from sqlalchemy import select

from benthoscope.api.cover import PointDesign
from benthoscope.arrays import to_halves
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.cover.learning import starting
from benthoscope_gateway.cover.learning.tasks import DESCRIBE
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows, update_rows
from benthoscope_gateway.labels.tree import ensure_label

DIMENSIONS = Embedder.POINTS.spec.dimensions


class DescribedSurvey:
    """Each label's embeddings scatter by `noise` around a centre of its own."""

    def __init__(self, installation, images, points, labels=3, noise=1.0):
        self.installation, self.db = installation, installation.db
        rng, project_id = np.random.default_rng(0), installation.caller.project_id
        centres = rng.standard_normal((labels, DIMENSIONS), np.float32)
        with self.db.writing() as session:
            volume = t.Volume(project_id=project_id, name="quadrats")
            survey = t.CoverSurvey(volume=volume, name="Cover", design=PointDesign.RANDOM)
            session.add(survey)
            session.flush()
            self.id = survey.id
            self.label_ids = [ensure_label(session, project_id, f"L{n}").id for n in range(labels)]
            files = [{"filename": f"{n}.jpg", "sha256": f"{n:064}"} for n in range(images)]
            shared = {"volume_id": volume.id, "key": "gone", "width": 1000, "height": 1000}
            image_ids = insert_rows(session, t.Image, files, **shared)
        self.truth = {}
        for start in range(0, images, 200):
            rows = [
                {"image_id": image_id, "number": n + 1, "rank": int(rng.integers(2**53))}
                for image_id in image_ids[start : start + 200]
                for n in range(points)
            ]
            classes = rng.integers(labels, size=len(rows))
            scatter = noise * rng.standard_normal((len(rows), DIMENSIONS), np.float32)
            with self.db.writing() as session:
                ids = insert_rows(session, t.SamplePoint, rows, survey_id=self.id, x=5.0, y=5.0)
                vectors = zip(ids, map(to_halves, centres[classes] + scatter), strict=True)
                rows = [{"point_id": point_id, "vector": vector} for point_id, vector in vectors]
                insert_rows(session, t.PointEmbedding, rows, embedder=str(Embedder.POINTS))
            self.truth |= {key: self.label_ids[n] for key, n in zip(ids, classes, strict=True)}

    def next_points(self, count):
        points = select(t.SamplePoint.id).filter_by(survey_id=self.id, label_id=None)
        return self.installation.all(points.order_by(t.SamplePoint.rank).limit(count))

    def label(self, point_ids, label_id=None):
        """Give the points that label, or else their true ones."""
        rows = {key: {"label_id": label_id or self.truth[key]} for key in point_ids}
        with self.db.writing() as session:
            update_rows(session, t.SamplePoint, rows)

    def read(self, function, *arguments):
        with self.db.reading() as session:
            return function(session, session.get_one(t.CoverSurvey, self.id), *arguments)

    def keep_up(self):
        """Return the id of the survey's latest task."""
        with self.db.writing() as session:
            survey = session.get_one(t.CoverSurvey, self.id)
            starting.keep_up(session, self.installation.caller, survey)
            return survey.task_id

    def predict(self):
        self.installation.run(DESCRIBE, self.keep_up())
