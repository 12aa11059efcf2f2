"""How well each model that has searched a volume finds its annotations."""

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import ModelResult
from benthoscope.api.review import Status
from benthoscope.metrics import ranked_figures
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.zones import in_a_zone


def compare_models(session: Session, volume: t.Volume) -> list[ModelResult]:
    """One row for each round of each job, on the images it searched, at the model's threshold."""
    rounds = (
        select(t.Task.job_id, t.Task.round, t.Task.model_id)
        .filter_by(volume_id=volume.id)
        .where(t.Task.model_id.is_not(None))
        .distinct()
        .order_by(t.Task.job_id, t.Task.round)
    )
    results = []
    for job_id, round_number, model_id in session.execute(rounds).all():
        searched = select(t.TaskImage.image_id).filter_by(done=True).join(t.Task)
        searched = searched.filter_by(job_id=job_id, round=round_number)
        is_annotation = t.Region.status == Status.ACCEPTED
        annotations = select(func.count(t.Region.id)).where(
            is_annotation, t.Region.image_id.in_(searched)
        )
        if not (total := session.scalars(annotations).one()):
            continue
        ranked = (
            select(is_annotation).select_from(t.Score).filter_by(job_id=job_id, round=round_number)
        )
        model = session.get_one(t.Model, model_id)
        # A job searches deeper with its own models than with another's, which must not count.
        ranked = (
            ranked.join(t.Score.region)
            .where(is_annotation | ~in_a_zone(), t.Score.value >= model.manifest["min_score"])
            .order_by(t.Score.value.desc())
        )
        hits = np.fromiter(session.scalars(ranked), bool)
        figures = ranked_figures(hits, hits.astype(np.intp), total)
        trainer = session.get(t.Job, model.job_id) if model.job_id else None
        results.append(
            ModelResult(
                model_id=model.id,
                job_id=job_id or 0,
                trained_here=volume.id in (trainer.volume_id, trainer.source_volume_id)
                if trainer
                else None,
                images=session.scalars(
                    searched.with_only_columns(func.count(t.TaskImage.id))
                ).one(),
                annotations=total,
                recall=figures.recall,
                precision=figures.precision,
                average_precision=figures.average_precision,
            )
        )
    return results
