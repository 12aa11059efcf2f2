"""Which images a job's tasks have been given, and which come next."""

import math
import random

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t

# A continuous review begins with as many images as two cores get through in half a minute.
_FIRST_MEGAPIXELS, _FEWEST_IMAGES = 200, 8


def usable_images(job: t.Job) -> Select[int]:
    return (
        select(t.Image.id)
        .filter_by(volume_id=job.volume_id, unusable=False)
        .order_by(t.Image.filename)
    )


def planned_images(job: t.Job, round_number: int) -> Select[int]:
    images = select(t.TaskImage.image_id).join(t.Task)
    return images.where(t.Task.job_id == job.id, t.Task.round == round_number)


def done_images(job: t.Job, round_number: int) -> Select[int]:
    return planned_images(job, round_number).where(t.TaskImage.was_searched)


def unplanned_images(job: t.Job, round_number: int) -> Select[int]:
    """Select the images that the round has not tried. Unreadable ones have been tried."""
    return usable_images(job).where(t.Image.id.not_in(planned_images(job, round_number)))


def unsearched_images(job: t.Job, round_number: int) -> Select[int]:
    return usable_images(job).where(t.Image.id.not_in(done_images(job, round_number)))


def skipped_images(job: t.Job, round_number: int) -> Select[int]:
    """Select the images that could not be read, and have not been searched since."""
    skipped = planned_images(job, round_number).where(t.TaskImage.skipped_reason.is_not(None))
    return unsearched_images(job, round_number).where(t.Image.id.in_(skipped))


def count(session: Session, ids: Select[int]) -> int:
    return session.scalars(select(func.count()).select_from(ids.order_by(None).subquery())).one()


def mean_megapixels(session: Session, volume_id: int) -> float:
    mean = select(func.avg(t.Image.width * t.Image.height)).filter_by(volume_id=volume_id)
    return float(session.scalar(mean) or 0) / 1e6


def first_portion(session: Session, job: t.Job, subset_size: int) -> int:
    """Return how many images a continuous review takes at a time for its proposals."""
    fitting = math.ceil(_FIRST_MEGAPIXELS / max(mean_megapixels(session, job.volume_id), 1e-6))
    return min(max(fitting, _FEWEST_IMAGES), subset_size)


def is_small_survey(session: Session, job: t.Job) -> bool:
    """Return whether a continuous review can search the whole volume again in a minute or so."""
    megapixels = count(session, usable_images(job)) * mean_megapixels(session, job.volume_id)
    return megapixels <= 2 * _FIRST_MEGAPIXELS


def drawn(session: Session, image_ids: Select[int], most: int, seed: int) -> list[int]:
    """Return a random sample of the images, so that what is found there stands for the rest."""
    every = session.scalars(image_ids).all()
    return random.Random(seed).sample(every, min(most, len(every)))
