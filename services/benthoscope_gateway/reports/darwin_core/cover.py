"""Cover in Darwin Core: the organisms that people have seen at points, and the measurements."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.cover_results import Bounds, CoverBasis, CoverLabel, CoverRow, Share
from benthoscope.formats.darwin_core import NERC, Row, Sheet
from benthoscope.formats.tables import Cell
from benthoscope.labels.taxonomy import LabelKind
from benthoscope.wording import counted
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.cover import Cover, is_peoples_last_word
from benthoscope_gateway.reports.darwin_core.identifiers import Identifiers
from benthoscope_gateway.reports.survey import Survey

_PERCENT = {"measurementUnit": "Percent", "measurementUnitID": f"{NERC}/P06/current/UPCT/"}
_OF_AN_OCCURRENCE = {
    "measurementType": "Percent cover",
    "measurementTypeID": f"{NERC}/P01/current/PCOV7736/",
}


@dataclass
class AtPoints:
    """What people have said of the points on one image. A machine's labels show no organism."""

    given: set[int] = field(default_factory=set)  # by anyone, also where another disagrees
    # At the report's level, each with those who have identified it at an undisputed point.
    organisms: dict[int | None, set[t.Agent]] = field(default_factory=dict)


def seen_at_points(session: Session, survey: Survey) -> dict[int, AtPoints]:
    """Return an entry for each image that has points of a cover survey, by its id."""
    point, answer = t.SamplePoint, t.PointAnswer
    taxonomy, labels_of = survey.counts.taxonomy, survey.organisms.labels_of
    seen: dict[int, AtPoints] = defaultdict(AtPoints)
    for cover in survey.covers:
        images = selection.counted(cover.survey).with_only_columns(point.image_id).distinct()
        seen.update({key: AtPoints() for key in session.scalars(images)})
    survey_ids = surveys_of(survey.volume.id).with_only_columns(t.CoverSurvey.id)
    answers = (
        select(point.image_id, point.label_id, point.is_disputed, answer.label_id, answer.agent_id)
        .join_from(answer, point)
        .join(t.Image)
        .where(answer.survey_id.in_(survey_ids), is_peoples_last_word())
        .where(~selection.is_set_aside())
        .distinct()
    )
    agents: dict[int, t.Agent] = {}
    for image_id, agreed, is_disputed, given, agent_id in session.execute(answers):
        assert given
        seen[image_id].given.add(taxonomy.valid(given))
        if agreed and not is_disputed:
            if agent_id not in agents:
                agents[agent_id] = session.get_one(t.Agent, agent_id)
            for label in labels_of([agreed]) & labels_of([given]):
                seen[image_id].organisms.setdefault(label, set()).add(agents[agent_id])
    return dict(seen)


def cover_measurements(
    survey: Survey, ids: Identifiers, published: Mapping[int, AtPoints]
) -> Iterator[Row]:
    """Yield the cover of the survey, of its transects, and of those of the published images
    on which people have labelled every point.

    A few labelled points give an image no figure that could stand without its interval.
    """
    frames = {frame.id: frame for frame in survey.counts.frames if frame.id in published}
    transects = {frame.transect for frame in frames.values() if frame.transect}
    for cover in survey.covers:
        events = [(ids.survey, cover.result.all)]
        events += [(ids.transect(r.name), r) for r in cover.result.transects if r.name in transects]
        for event_id, row in events:
            if row.basis in (CoverBasis.COUNTED, CoverBasis.ESTIMATED):
                for _, cells in _measured(cover, row):
                    yield Sheet.MEASUREMENT, {"eventID": event_id, **cells}
        for image in cover.figures.images():
            if image.basis == CoverBasis.COUNTED and image.image_id in frames:
                event_id = ids.image(frames[image.image_id].filename)
                for label, cells in _measured(cover, image):
                    is_seen = label.label_id in published[image.image_id].organisms
                    if is_seen and label.kind == LabelKind.ORGANISM:
                        cells["occurrenceID"] = ids.occurrence(event_id, label.label_id)
                        cells |= _OF_AN_OCCURRENCE
                    yield Sheet.MEASUREMENT, {"eventID": event_id, **cells}


def _measured(cover: Cover, row: CoverRow) -> Iterator[tuple[CoverLabel, dict[str, Cell]]]:
    """Yield a measurement for each label that has any cover."""
    for label, share in zip(cover.result.labels, row.shares or (), strict=True):
        if share.value:
            rest = " (not labelled more finely)" if label.is_rest else ""
            remarks = f"From the cover survey “{cover.survey.name}”"
            if label.note and (label.is_rest or not share.is_exact):
                remarks += f". {label.note}"
            cells: dict[str, Cell] = {
                "measurementType": f"Percent cover of {label.name}{rest}",
                "measurementValue": round(100 * share.value, 4),
                "measurementAccuracy": "; ".join(_intervals(row, share)),
                "measurementMethod": _method(cover, row),
                "measurementRemarks": remarks,
            }
            yield label, cells | _PERCENT


def _method(cover: Cover, row: CoverRow) -> str:
    points = counted(row.points, "point")
    if row.basis == CoverBasis.COUNTED:
        return f"Count of {points}, all labelled by people"
    labelled = f"a random sample of {row.sampled:,}" if cover.has_sample else f"{row.labelled:,}"
    return f"Estimate for {points}, of which people labelled {labelled}"


def _intervals(row: CoverRow, share: Share) -> Iterator[str]:
    def span(bounds: Bounds) -> str:
        return f"{100 * bounds.low:.2f} to {100 * bounds.high:.2f}"

    if not share.is_exact:
        yield f"95% interval of labelling: {span(share.labelling)}"
    if share.total:
        yield f"95% interval with the variation between {row.total_between}: {span(share.total)}"
