"""How much a job has asked of its reviewers."""

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.progress import Effort
from benthoscope.api.review import Decision
from benthoscope.evaluation.human_time import modelled_effort
from benthoscope_gateway.db import tables as t


def is_answered() -> ColumnElement[bool]:
    """Return SQL for the views that their agent has answered, and has not taken that back.

    The app fetches a page ahead, so a region that was handed out need not have been seen.
    """
    view, answer, later, again = t.View, t.Verdict, aliased(t.Verdict), aliased(t.View)
    is_undone = select(later.id).where(
        later.region_id == answer.region_id,
        later.agent_id == answer.agent_id,
        later.id >= answer.id,
        later.decision == Decision.CLEAR,
    )
    answers_a_later_view = select(again.id).where(
        again.region_id == view.region_id,
        again.agent_id == view.agent_id,
        again.created_at > view.created_at,
        again.created_at <= answer.created_at,
    )
    answers = select(answer.id).where(
        answer.region_id == view.region_id,
        answer.agent_id == view.agent_id,
        answer.created_at >= view.created_at,
        ~is_undone.correlate(answer).exists(),
        ~answers_a_later_view.correlate(view, answer).exists(),
    )
    return answers.correlate(view).exists()


def effort_of(session: Session, job: t.Job) -> Effort:
    images = (
        select(func.count(t.TaskImage.image_id.distinct()))
        .join(t.Task)
        .where(t.Task.job_id == job.id, t.TaskImage.was_searched)
    )
    looks = func.count(t.View.id) + func.count(t.View.id).filter(t.View.is_repeated)
    views = select(looks).where(t.View.job_id == job.id, is_answered())
    answered = select(t.Verdict.region_id).filter_by(job_id=job.id)
    placed = select(func.count(t.Region.id)).where(t.Region.refined, t.Region.id.in_(answered))
    return modelled_effort(
        images=session.scalars(images).one(),
        proposals=session.scalars(views.where(t.View.round == 0)).one(),
        corrections=session.scalars(placed).one(),
        candidates=session.scalars(views.where(t.View.round > 0)).one(),
    )
