"""Brings images that were taken from different heights to one scale.

A detector learns animals at the size that they have from the volume's usual height. Each image with
a known height is zoomed to that, both for training and for the search.
"""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.geometry.shapes import Shape
from benthoscope.models.detector_folder import Manifest
from benthoscope.v1.training_pb2 import TrainingSet
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.frames.scale.scales import HIGHEST_M

_IS_KNOWN = t.Image.altitude_m > 0, t.Image.altitude_m < HIGHEST_M
# Beyond this, an altimeter is more likely wrong than right, and a search would be slow.
_MOST_ZOOM = 2.0


def usual_height(session: Session, volume_id: int) -> float | None:
    """Return the median height of the volume's images, if any has one."""
    heights = select(t.Image.altitude_m).filter_by(volume_id=volume_id).where(*_IS_KNOWN)
    count = session.scalars(select(func.count()).select_from(heights.subquery())).one()
    return session.scalar(heights.order_by(t.Image.altitude_m).offset(count // 2).limit(1))


def zooms_to(
    session: Session, height_m: float | None, image_ids: Iterable[int]
) -> dict[int, float]:
    """Return the zoom that shows each image as from `height_m`, for those with a known height."""
    if not height_m:
        return {}
    heights = select(t.Image.id, t.Image.altitude_m).where(*_IS_KNOWN)
    return {
        image_id: min(max((own_m or height_m) / height_m, 1 / _MOST_ZOOM), _MOST_ZOOM)
        for ids in in_chunks(list(image_ids))
        for image_id, own_m in session.execute(heights.where(t.Image.id.in_(ids)))
    }


def zoom_training_images(session: Session, job: t.Job, samples: TrainingSet) -> None:
    """Zoom the images to their volume's usual height, unless the samples' sizes disagree."""
    image_ids = [entry.image.id for entry in samples.images]
    zooms: dict[int, float] = {}
    for volume_id in filter(None, (job.volume_id, job.source_volume_id)):
        own = session.scalars(select(t.Image.id).filter_by(volume_id=volume_id))
        zooms |= zooms_to(session, usual_height(session, volume_id), {*own} & {*image_ids})
    if zooms and _spread_of_sizes(samples, zooms) <= _spread_of_sizes(samples, {}):
        samples.height_m = usual_height(session, job.volume_id) or 0
        for entry in samples.images:
            entry.zoom *= zooms.get(entry.image.id, 1)


def search_height(session: Session, job: t.Job, model: t.Model) -> float | None:
    """Return the height that the job's images are zoomed to, or None if they are not zoomed."""
    learnt_m = Manifest.model_validate(model.manifest).height_m
    # Another volume may have had another camera. The job's height ratio says how the two compare.
    if learnt_m and model.job_id != job.id:
        return usual_height(session, job.volume_id)
    return learnt_m


def _spread_of_sizes(samples: TrainingSet, zooms: dict[int, float]) -> float:
    """Return how much the radii differ within each class. True heights make them more alike."""
    by_class: list[list[float]] = [[] for _ in samples.labels]
    for entry in samples.images:
        zoom = entry.zoom * zooms.get(entry.image.id, 1)
        points = {index for index, shape in entry.geometries.items() if shape.shape == Shape.POINT}
        for index, (circle, label) in enumerate(zip(entry.accepted, entry.classes, strict=True)):
            if index not in points:
                by_class[label].append(circle.r * zoom)
    return sum(len(radii) * float(np.log(radii).var()) for radii in by_class if radii)
