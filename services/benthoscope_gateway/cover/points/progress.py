"""How far a survey has got. It is asked for after every page, so it reads few of the points."""

from collections import Counter

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.cover import CoverProgress
from benthoscope.api.jobs import Task
from benthoscope.api.review import LabelCount
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.wording import counted
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.cover.points.placing import waiting_images
from benthoscope_gateway.cover.points.tasks import placing_task
from benthoscope_gateway.cover.points.teachers import taught_labels
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import count_of
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.volumes.zones import zones_of

_NO_POINTS = {
    t.NoPoints.OVERLAP: "the frames that have points show the same seabed",
    t.NoPoints.NO_ROOM: "the margin, the zones and the surround leave no room",
}


def progress_of(session: Session, survey: t.CoverSurvey, taxonomy: Taxonomy) -> CoverProgress:
    point = t.SamplePoint
    is_extra = point.rank.is_(None)
    groups = point.label_id, is_extra, point.is_disputed
    labelled = selection.points_of(survey).where(
        among(point.label_id, taxonomy.nodes), ~selection.is_set_aside()
    )
    tally = labelled.with_only_columns(*groups, func.count()).group_by(*groups)
    totals, labels = Counter[str](), Counter[int]()
    for label_id, are_extra, are_disputed, count in session.execute(tally):
        labels[taxonomy.valid(label_id or 0)] += count
        totals["extra" if are_extra else "answered"] += count
        totals["disputed"] += count if are_disputed else 0
    turns = select(t.SurveyImage.no_points, func.count()).join(t.Image).group_by("no_points")
    own = turns.where(t.SurveyImage.survey_id == survey.id, ~t.Image.unusable)
    images = dict(session.execute(own).all())
    ranked = select(point.id).filter_by(survey_id=survey.id).where(~is_extra)
    set_aside, task = _set_aside(session, survey), placing_task(session, survey)
    return CoverProgress(
        images=images.get(None, 0),
        images_to_place=count_of(session, waiting_images(survey)),
        placing=Task.model_validate(task) if task else None,
        points=count_of(session, ranked) - set_aside,
        set_aside=set_aside,
        answered=totals["answered"],
        disputed=totals["disputed"],
        extra=totals["extra"],
        labels=[LabelCount(label_id=key, count=count) for key, count in labels.most_common()],
        taught_label_ids=taught_labels(session, survey, taxonomy),
        notes=_notes(session, survey, images),
    )


def _set_aside(session: Session, survey: t.CoverSurvey) -> int:
    point = t.SamplePoint
    if zones_of(session, survey.volume_id):
        aside = selection.points_of(survey).where(point.rank.is_not(None), selection.is_set_aside())
        return count_of(session, aside.with_only_columns(point.id))
    unusable = select(t.Image.id).filter_by(volume_id=survey.volume_id, unusable=True)
    on_them = select(func.count(point.rank)).filter_by(survey_id=survey.id)
    return session.scalars(on_them.where(point.image_id.in_(unusable))).one()


def _notes(
    session: Session, survey: t.CoverSurvey, images: dict[t.NoPoints | None, int]
) -> list[str]:
    notes = [
        f"{counted(images[reason], 'image')} got no points, since {why}"
        for reason, why in _NO_POINTS.items()
        if reason in images
    ]
    was_tried = t.Image.measured_after.is_not(None) & t.Image.seabed_share.is_(None)
    if unread := count_of(session, waiting_images(survey).where(was_tried)):
        notes.append(
            f"{counted(unread, 'image')} could not be read. Relink the volume and place the "
            "missing points, or exclude what is lost"
        )
    return notes
