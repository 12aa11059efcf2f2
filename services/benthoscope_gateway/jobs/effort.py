"""How much a job has asked of its reviewers."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Effort
from benthoscope.evaluation.human_time import modelled_effort
from benthoscope_gateway.db import tables as t


def effort_of(session: Session, job: t.Job) -> Effort:
    images = (
        select(func.count(t.TaskImage.image_id.distinct()))
        .join(t.Task)
        .where(t.Task.job_id == job.id, t.TaskImage.was_searched)
    )
    views = select(func.count(t.View.id)).filter_by(job_id=job.id)
    answered = select(t.Verdict.region_id).filter_by(job_id=job.id)
    placed = select(func.count(t.Region.id)).where(t.Region.refined, t.Region.id.in_(answered))
    return modelled_effort(
        images=session.scalars(images).one(),
        proposals=session.scalars(views.where(t.View.round == 0)).one(),
        corrections=session.scalars(placed).one(),
        candidates=session.scalars(views.where(t.View.round > 0)).one(),
    )
