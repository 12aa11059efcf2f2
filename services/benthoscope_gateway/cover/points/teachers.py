"""The other surveys that a survey can learn from."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.errors import InvalidInputError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, get


def teachers_for(volume: t.Volume) -> Select[t.CoverSurvey]:
    """Return a query of the project's surveys whose volumes have images that this one lacks."""
    own = select(t.Image.sha256).filter_by(volume_id=volume.id).correlate(None)
    others = select(t.Image.id).where(t.Image.volume_id == t.Volume.id, t.Image.sha256.not_in(own))
    surveys = select(t.CoverSurvey).filter_by(is_deleted=False).join(t.Volume)
    return surveys.where(
        t.Volume.project_id == volume.project_id, t.Volume.deleted_at.is_(None), others.exists()
    )


def require_teacher(session: Session, caller: Caller, volume: t.Volume, teacher_id: int) -> None:
    teacher = get(session, caller, t.CoverSurvey, teacher_id)
    if not session.scalar(teachers_for(volume).where(t.CoverSurvey.id == teacher.id)):
        raise InvalidInputError(
            f"{teacher.name} is a survey of the same images, so it could give away the answers "
            "that check the classifier. Learn from a survey of other images"
        )


def taught_labels(session: Session, survey: t.CoverSurvey, taxonomy: Taxonomy) -> list[int]:
    """Return people's labels in the survey that this one learns from, the commonest first."""
    if not survey.learns_from_id:
        return []
    label_id = t.SamplePoint.label_id
    used = select(label_id).filter_by(survey_id=survey.learns_from_id).where(label_id.is_not(None))
    ordered = session.scalars(used.group_by(label_id).order_by(func.count().desc(), label_id))
    return [*dict.fromkeys(taxonomy.valid(key) for key in ordered if key)]
