"""A cover survey's points and its cover, in the terms of other formats."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.cover_results import CoverBasis, Share
from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.formats.cover_table import CoverLine, CoverTable
from benthoscope.formats.marks import Context, ImageFacts, Mark
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed
from benthoscope.wording import counted
from benthoscope_gateway.annotations.sample_points import PEOPLE
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.cover.points.showing import is_listed
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.cover.results.survey_cover import SurveyCover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.labels.tree import label_tree, taxonomy_of

_IMAGES_A_PAGE = 100
_OUR_CLASSIFIER = "Benthoscope's classifier"
_AnyRow = Row[*tuple[Any, ...]]


def survey_to_export(session: Session, volume: t.Volume, survey_id: int | None) -> t.CoverSurvey:
    """Return the volume's survey with this id, or else its only one."""
    surveys = session.scalars(surveys_of(volume.id)).all()
    if survey_id:
        if chosen := next((survey for survey in surveys if survey.id == survey_id), None):
            return chosen
        raise NotFoundError(f"The volume has no cover survey {survey_id}")
    if not surveys:
        raise InvalidInputError("The volume has no cover survey, so it has no sample points")
    if len(surveys) > 1:
        names = listed([f"{survey.id} ({survey.name})" for survey in surveys], 20)
        raise InvalidInputError(f"Choose one of the volume's cover surveys: {names}")
    return surveys[0]


def context_of_points(
    session: Session, survey: t.CoverSurvey, images: Mapping[str, ImageFacts]
) -> Context:
    """Return what a writer of points needs. Its images are those that have some."""
    point = t.SamplePoint
    counts = selection.counted(survey).with_only_columns(point.image_id, func.count())
    by_image = dict(session.execute(counts.group_by(point.image_id)).all())
    own = {name: facts for name, facts in images.items() if facts.id in by_image}
    files = select(t.SurveyImage.image_id, t.SurveyImage.cpce_text).filter_by(survey_id=survey.id)
    texts = dict(session.execute(files).all())
    for facts in own.values():
        facts.cpce_text = texts.get(facts.id or 0)
    context = Context(survey.name, own, label_tree(session, survey.volume.project_id))
    every = select(func.count(), func.count(point.rank)).filter_by(survey_id=survey.id)
    total, ranked = session.execute(every.where(is_listed())).one()
    context.left_out(total - ranked, "extra points, which people chose and are no random sample")
    context.left_out(ranked - sum(by_image.values()), "points in zones or on unusable images")
    return context


def every_point(
    db: Database, survey: t.CoverSurvey, images: Mapping[str, ImageFacts], level: str | None = None
) -> Iterator[Mark]:
    """Yield the points that count, in the order of the images. A mark's group is its point's id."""
    filenames = {facts.id or 0: name for name, facts in images.items()}
    point = t.SamplePoint
    place = point.id, point.image_id, point.x, point.y
    labels = point.label_id, point.machine_label_id, point.predicted_label_id, point.confidence
    chosen = selection.counted(survey).with_only_columns(*place, *labels).order_by(point.number)
    with db.reading() as session:
        project_id = session.get_one(t.Volume, survey.volume_id).project_id
    for image_ids in batched(filenames, _IMAGES_A_PAGE):
        with db.snapshot() as session:
            taxonomy = taxonomy_of(session, project_id)
            rows = session.execute(chosen.where(among(point.image_id, image_ids))).all()
            answers = _latest_answers(session, [row.id for row in rows], taxonomy)
        names, order = _names(taxonomy, level), {key: at for at, key in enumerate(image_ids)}
        for row in sorted(rows, key=lambda row: order[row.image_id]):
            geometry = Geometry(Shape.POINT, (row.x, row.y))
            said = _said(row, answers, taxonomy, names)
            yield Mark.at(filenames[row.image_id], geometry, group=str(row.id), **said)


def _names(taxonomy: Taxonomy, level: str | None) -> dict[int, str]:
    """Return the labels' names at a level. Artefacts keep theirs, since they are no cover."""
    at_level = taxonomy.names_at(level)
    return {
        key: taxonomy.name(key) if taxonomy.kind(key) == LabelKind.ARTEFACT else at_level[key]
        for key in taxonomy.nodes
    }


def _latest_answers(
    session: Session, point_ids: Sequence[int], taxonomy: Taxonomy
) -> dict[tuple[int, bool, int | None], _AnyRow]:
    """Return them by their point, whether a person gave them, and their label or None for any."""
    answer = t.PointAnswer
    columns = answer.point_id, answer.label_id, answer.score, answer.made_at, answer.created_at
    rows = select(*columns, t.Agent.name, t.Agent.kind).join_from(answer, t.Agent)
    rows = rows.where(among(answer.point_id, point_ids), answer.label_id.is_not(None))
    return {
        (row.point_id, row.kind in PEOPLE, label): row
        for row in session.execute(rows.order_by(answer.created_at, answer.id))
        for label in (taxonomy.valid(row.label_id), None)
    }


def _said(
    point: _AnyRow,
    answers: Mapping[tuple[int, bool, int | None], _AnyRow],
    taxonomy: Taxonomy,
    names: Mapping[int, str],
) -> dict[str, Any]:
    """Return a point's label with its author: a person's, another machine's or our own's."""
    if label := point.label_id or point.machine_label_id:
        key = point.id, bool(point.label_id)
        answer = answers.get((*key, taxonomy.valid(label))) or answers[*key, None]
        return {
            "label": names[label],
            "author": answer.name,
            "author_kind": answer.kind if point.label_id else AgentKind.MODEL,
            "score": answer.score,
            "made_at": answer.created_at if answer.kind == AgentKind.PERSON else answer.made_at,
        }
    if point.predicted_label_id:
        return {
            "label": names[point.predicted_label_id],
            "author": _OUR_CLASSIFIER,
            "author_kind": AgentKind.MODEL,
            "score": point.confidence,
        }
    return {}


def context_of_cover(session: Session, survey: t.CoverSurvey, level: str | None) -> Context:
    """Return the figures that the cover table shows, for the images that have any."""
    cover = SurveyCover(session, survey, level)
    whole, rows = cover.result().all, list(cover.images())
    lines = [
        CoverLine(row.name, row.points, row.basis == CoverBasis.COUNTED, _values(row.shares))
        for row in rows
        if row.shares
    ]
    if not lines:
        raise InvalidInputError(
            whole.no_cover or "No image has enough labelled points for a figure"
        )
    context = Context(survey.name, cover=CoverTable([each.name for each in cover.labels], lines))
    if whole.left_out:
        context.notes.append(
            f"The denominators lack {counted(whole.left_out, 'point')} with an artefact's label. "
            "ALL IMAGES is the mean of the rows, as in CoralNet, whereas the survey's own figure "
            "gives less weight to an image that shows less seabed"
        )
    if cover.coarse_points:
        context.notes.append(
            f"{cover.coarse_points} This format has no intervals, so the columns of the finer "
            "labels may be too low"
        )
    if without := len(rows) - len(lines):
        context.notes.append(f"Left out {counted(without, 'image')} without a figure for cover")
    return context


def _values(shares: Sequence[Share]) -> list[float]:
    return [share.value for share in shares]
