"""Finds the cover surveys that already have an import's sample points."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.cover import PointDesign
from benthoscope.cover.pairing import pair_places
from benthoscope.formats.marks import Mark
from benthoscope.formats.sample_points import UNNAMED
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

# The sample points of a file or a server, by the id of their image.
Given = Mapping[int, Sequence[Mark]]
FROM_A_FILE = "file: "


class StoredPoint(NamedTuple):
    x: float
    y: float
    number: int
    remote_id: str | None
    label_id: int | None
    machine_label_id: int | None
    # The latest label that another tool's person gave it, and when.
    imported_label_id: int | None
    imported_at: datetime | None
    # Its agent, if that label's file had neither author nor date, and so it may be a machine's.
    unsigned_by: int | None
    is_answered_here: bool


Pair = tuple[Mark, StoredPoint | None]


@dataclass(eq=False)
class Match:
    """An import's points, each with the point that it is in one survey."""

    survey: t.CoverSurvey | None  # None for a new one
    by_image: dict[int, list[Pair]] = field(default_factory=lambda: defaultdict(list))
    # An image on which each side has points that the other lacks. They are then two samples.
    clash: str | None = None
    gone: int = 0  # pulled points that the server no longer has

    def pairs(self) -> Iterator[Pair]:
        return (pair for pairs in self.by_image.values() for pair in pairs)

    @property
    def known(self) -> int:
        return sum(stored is not None for _, stored in self.pairs())

    @property
    def fits(self) -> bool:
        """Whether the survey can take a file. Only one that came from files can gain points."""
        if self.survey and self.survey.source and self.survey.source.startswith(FROM_A_FILE):
            return self.clash is None
        return all(stored for _, stored in self.pairs())


def as_new(given: Given) -> Match:
    return Match(None, {key: [(mark, None) for mark in marks] for key, marks in given.items()})


def match_by_place(session: Session, survey: t.CoverSurvey, given: Given) -> Match:
    match, stored = Match(survey), _stored_points(session, survey, given)
    for image_id, marks in given.items():
        own = stored[image_id]
        pairs = pair_places([(m.x, m.y) for m in marks], [(p.x, p.y) for p in own])
        match.by_image[image_id] = [
            (mark, own[pairs[at]] if at in pairs else None) for at, mark in enumerate(marks)
        ]
        # CoralNet exports only labelled points, so one list may be a part of the other.
        if len(pairs) < min(len(marks), len(own)):
            match.clash = match.clash or marks[0].filename
    return match


def remote_id_of(target: str, key: str) -> str:
    return f"{target} {key}"


def match_by_remote_id(session: Session, volume_id: int, target: str, given: Given) -> list[Match]:
    """Share a server's points out. Those that were pushed from a survey here go back to it."""
    pulled = Match(None)
    homes: dict[str | None, tuple[Match, StoredPoint]] = {}
    matches = []
    for survey in session.scalars(surveys_of(volume_id)).all():
        is_pulled = survey.source == target and survey.design == PointDesign.IMPORTED
        match = pulled if is_pulled else Match(survey)
        match.survey = survey
        if not is_pulled:
            matches.append(match)
        for points in _stored_points(session, survey, None, target).values():
            homes |= {point.remote_id: (match, point) for point in points}
    for image_id, marks in given.items():
        for mark in marks:
            match, stored = homes.pop(remote_id_of(target, mark.group), (pulled, None))
            match.by_image[image_id].append((mark, stored))
    for match, _ in homes.values():
        match.gone += 1
    return [match for match in (pulled, *matches) if match.by_image]


def _stored_points(
    session: Session,
    survey: t.CoverSurvey,
    image_ids: Collection[int] | None,
    target: str | None = None,
) -> dict[int, list[StoredPoint]]:
    """Return the numbered points on these images, or those that are on that server, by image."""
    point, answer = t.SamplePoint, t.PointAnswer
    chosen = [point.survey_id == survey.id, point.number.is_not(None)]
    if image_ids is not None:
        chosen.append(among(point.image_id, image_ids))
    if target:
        chosen.append(point.remote_id.startswith(remote_id_of(target, ""), autoescape=True))

    imported: dict[int, tuple[int | None, datetime | None, int | None]] = {}
    by_people: dict[int, dict[int, int | None]] = defaultdict(dict)
    answers = select(
        answer.point_id,
        answer.agent_id,
        t.Agent.kind,
        t.Agent.name,
        answer.label_id,
        answer.made_at,
    )
    answers = answers.join_from(answer, point).join(t.Agent, answer.agent).where(*chosen)
    for key, agent_id, kind, name, label_id, made_at in session.execute(
        answers.order_by(answer.created_at, answer.id)
    ):
        if kind == AgentKind.IMPORTED:
            imported[key] = label_id, made_at, None if made_at or name != UNNAMED else agent_id
        elif kind == AgentKind.PERSON:
            by_people[key][agent_id] = label_id

    stored: dict[int, list[StoredPoint]] = defaultdict(list)
    columns = point.x, point.y, point.number, point.remote_id, point.label_id
    rows = select(point.id, point.image_id, *columns, point.machine_label_id).where(*chosen)
    for key, image_id, *own in session.execute(rows.order_by(point.number)):
        is_answered_here = any(by_people.get(key, {}).values())
        fields = *own, *imported.get(key, (None, None, None)), is_answered_here
        stored[image_id].append(StoredPoint._make(fields))
    return stored
