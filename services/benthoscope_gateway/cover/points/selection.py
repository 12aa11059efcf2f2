"""Which of a survey's points count."""

from sqlalchemy import ColumnElement, Select, select

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.volumes.zones import zone_holds


def in_a_zone() -> ColumnElement[bool]:
    """Return a condition for a query that joins points with their images."""
    point, image = t.SamplePoint, t.Image
    zones = select(t.Zone.id).where(t.Zone.volume_id == image.volume_id, zone_holds(point, image))
    return zones.correlate(point, image).exists()


def is_set_aside() -> ColumnElement[bool]:
    """Such a point keeps its answers, and counts again once its image and its place do."""
    return t.Image.unusable | in_a_zone()


def points_of(survey: t.CoverSurvey) -> Select[t.SamplePoint]:
    """Return a query of all the survey's points, joined with their images."""
    return select(t.SamplePoint).join(t.Image).where(t.SamplePoint.survey_id == survey.id)


def counted(survey: t.CoverSurvey) -> Select[t.SamplePoint]:
    """Return a query of the points that cover is about: neither extra nor set aside."""
    return points_of(survey).where(t.SamplePoint.rank.is_not(None), ~is_set_aside())


def unanswered(survey: t.CoverSurvey) -> Select[t.SamplePoint]:
    return counted(survey).where(t.SamplePoint.label_id.is_(None))
