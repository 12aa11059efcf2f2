"""Another tool's sample points, brought into a cover survey in short batches.

Points are known by their places, or by their ids on a server, so doing it again adds nothing.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.cover import PointDesign
from benthoscope.api.exchange import ImportedPoints
from benthoscope.api.fields import MAX_NAME, Question
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.formats.sample_points import UNNAMED
from benthoscope.wording import counted
from benthoscope_gateway.cover.points.importing import ImportedAnswer, ImportedPoint, store_points
from benthoscope_gateway.cover.points.names import free_name
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched_by_size
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.exchange import point_matching as matching
from benthoscope_gateway.exchange.point_labels import PointLabels, store_labels
from benthoscope_gateway.exchange.point_matching import Match, Pair, StoredPoint
from benthoscope_gateway.http.access import Caller, ensure_agent
from benthoscope_gateway.tasks.attempt import Attempt

# On SQLite, every other writer waits for the batch that is being written.
_POINTS_A_BATCH = 2000
_REPLACE, _APART = "replace", "apart"


class _Effect(Enum):
    """What a label of the import does to its point."""

    NONE = auto()
    NEW = auto()
    REPLACES = auto()  # the label of an earlier import
    DISOWNS = auto()  # shows that what an earlier import took for a person's is a machine's
    OVERRULED = auto()  # by a person here


class PointsResult(NamedTuple):
    surveys: list[ImportedPoints]  # A file has one. A pull also answers points that we pushed.
    label_ids: set[int]
    notes: list[str]


def import_points(
    attempt: Attempt,
    caller: Caller,
    volume: t.Volume,
    marked: MarkedImages,
    known: Mapping[str, ImageFacts],
    target: str | None,
) -> PointsResult:
    """Store the `sample_points` of a file, or of the server's set that `target` names."""
    if not marked.sample_points:
        return PointsResult([], set(), [])
    given: dict[int, list[Mark]] = {}
    for mark in marked.sample_points:
        given.setdefault(known[mark.filename].id or 0, []).append(mark)
    db = attempt.backends.db
    with db.exclusively(f"{volume.key} sample points"):
        with db.snapshot() as session:
            if target:
                matches = matching.match_by_remote_id(session, volume.id, target, given)
            else:
                surveys = session.scalars(surveys_of(volume.id)).all()
                matches = [matching.match_by_place(session, each, given) for each in surveys]
        # A question ends this transaction, so that no label stays behind.
        with attempt.transaction() as (session, _):
            labels = store_labels(session, caller.project_id, marked)
            importer = _PointImporter(attempt, marked, labels, target)
            if not target:
                matches = [importer.choose(matches) or matching.as_new(given)]
            importer.store_authors(session, caller)
            for match in matches:
                match.survey = match.survey or importer.new_survey(session, volume)
        results = [importer.store(match) for match in matches]
    return PointsResult(results, {*labels.ids.values()}, [*importer.notes, *labels.notes])


def in_words(points: ImportedPoints) -> str:
    return (
        f"Added {counted(points.added, 'sample point')} to the cover survey {points.survey_name}; "
        f"{points.known:,} {'was' if points.known == 1 else 'were'} there already"
    )


@dataclass
class _PointImporter:
    attempt: Attempt
    marked: MarkedImages
    labels: PointLabels
    target: str | None

    def __post_init__(self) -> None:
        self.notes: list[str] = []
        self._source = self.target or f"{matching.FROM_A_FILE}{self.marked.sampled_in}"
        self._agent_ids: dict[tuple[str, AgentKind], int] = {}
        self._done = 0

    def choose(self, matches: Sequence[Match]) -> Match | None:
        """Return the survey that has a file's points, or else the one for its tool's files."""
        own = [m for m in matches if m.survey and m.survey.source == self._source]
        fitting = [match for match in matches if match.fits and (match.known or match in own)]
        if not fitting:
            if own and own[0].survey:
                self.notes.append(
                    f"The file has other points on {own[0].clash} than the survey "
                    f"{own[0].survey.name}, so it makes a survey of its own"
                )
            return None
        ranked = [(self._effects(match)[_Effect.REPLACES], match) for match in fitting]
        replaced, best = min(ranked, key=lambda pair: (not pair[1].known, pair[0], -pair[1].known))
        if replaced and best.survey:
            question = _changed_labels(replaced, best.survey.name)
            return best if self.marked.answers.to(question) == _REPLACE else None
        return best

    def _effects(self, match: Match) -> Counter[_Effect]:
        return Counter(self._effect(mark, stored) for mark, stored in match.pairs())

    def _effect(self, mark: Mark, stored: StoredPoint | None) -> _Effect:
        if not mark.label:
            return _Effect.NONE
        if stored is None:
            return _Effect.NEW
        label = self.labels.ids[mark.label]

        def is_same(other: int | None) -> bool:
            return other is not None and self.labels.taxonomy.valid(other) == label

        if mark.is_a_prediction:
            if stored.unsigned_by and is_same(stored.imported_label_id):
                return _Effect.DISOWNS
            return _Effect.NONE if is_same(stored.machine_label_id) else _Effect.NEW
        is_older = bool(mark.made_at and stored.imported_at and mark.made_at < stored.imported_at)
        if is_older or is_same(stored.label_id) or is_same(stored.imported_label_id):
            return _Effect.NONE
        if stored.is_answered_here:
            return _Effect.OVERRULED
        return _Effect.REPLACES if stored.label_id else _Effect.NEW

    def store_authors(self, session: Session, caller: Caller) -> None:
        """A file speaks for no person here, so its people are agents of the kind imported."""
        for author in {self._author(mark) for mark in self.marked.sample_points if mark.label}:
            self._agent_ids[author] = ensure_agent(session, caller, *author).id

    def _author(self, mark: Mark) -> tuple[str, AgentKind]:
        if mark.is_a_prediction:
            name = mark.author or f"a classifier in {self.marked.sampled_in}"
            return name[:MAX_NAME], AgentKind.MODEL
        return (mark.author or UNNAMED)[:MAX_NAME], AgentKind.IMPORTED

    def new_survey(self, session: Session, volume: t.Volume) -> t.CoverSurvey:
        survey = t.CoverSurvey(
            volume_id=volume.id,
            name=free_name(session, volume.id, f"Points from {self.marked.sampled_in}"),
            design=PointDesign.IMPORTED,
            source=self._source,
        )
        session.add(survey)
        session.flush()
        return survey

    def store(self, match: Match) -> ImportedPoints:
        assert match.survey
        for batch in _batches(match):
            with self.attempt.transaction() as (session, task):
                numbers = _free_numbers(session, match.survey, batch)
                points = [
                    self._point(image_id, mark, stored, numbers[image_id])
                    for image_id, pairs in batch.items()
                    for mark, stored in pairs
                ]
                store_points(session, match.survey, points)
                self._keep_cpce_files(session, match.survey, batch)
                self._done += len(points)
                self.attempt.report(task, self._done, len(self.marked.sample_points))
        labelled = Counter(mark.is_a_prediction for mark, _ in match.pairs() if mark.label)
        result = ImportedPoints(
            survey_id=match.survey.id,
            survey_name=match.survey.name,
            added=sum(stored is None for _, stored in match.pairs()),
            known=match.known,
            by_people=labelled[False],
            by_machines=labelled[True],
            artefacts=self.labels.artefacts,
        )
        self.notes += self._notes_on(match, result)
        return result

    def _point(
        self, image_id: int, mark: Mark, stored: StoredPoint | None, numbers: Iterator[int]
    ) -> ImportedPoint:
        answers, effect = [], self._effect(mark, stored)
        if effect == _Effect.DISOWNS and stored and stored.unsigned_by:
            answers.append(ImportedAnswer(stored.unsigned_by, None))
        if effect not in (_Effect.NONE, _Effect.OVERRULED):
            agent_id, label_id = self._agent_ids[self._author(mark)], self.labels.ids[mark.label]
            score = mark.score if mark.is_a_prediction else None
            answers.append(ImportedAnswer(agent_id, label_id, mark.made_at, score))
        if stored:
            place = stored.x, stored.y, stored.number, stored.remote_id
            return ImportedPoint(image_id, *place, answers)
        remote_id = self.target and matching.remote_id_of(self.target, mark.group)
        return ImportedPoint(image_id, mark.x, mark.y, next(numbers), remote_id, answers)

    def _keep_cpce_files(
        self, session: Session, survey: t.CoverSurvey, batch: Mapping[int, list[Pair]]
    ) -> None:
        for image_id, ((mark, _), *_) in batch.items():
            if text := self.marked.images[mark.filename].cpce_text:
                own = update(t.SurveyImage).filter_by(survey_id=survey.id, image_id=image_id)
                session.execute(own.values(cpce_text=text))

    def _notes_on(self, match: Match, result: ImportedPoints) -> Iterator[str]:
        effects = self._effects(match)
        if result.by_machines:
            yield (
                f"Only a machine has labelled {counted(result.by_machines, 'point')}. Such labels "
                "never count as people's, so label a random sample to get the cover of all images"
            )
        if empty := result.added + result.known - result.by_people - result.by_machines:
            yield f"{counted(empty, 'point')} came without a label. You can label those here"
        known = (pair for pair in match.pairs() if pair[1] and not pair[0].is_a_prediction)
        if gained := sum(self._effect(*pair) == _Effect.NEW for pair in known):
            yield f"{counted(gained, 'known point')} got a person's label"
        if replaced := effects[_Effect.REPLACES]:
            yield f"The imported label of {counted(replaced, 'point')} has changed"
        if disowned := effects[_Effect.DISOWNS]:
            yield (
                f"An earlier file did not say who labelled {counted(disowned, 'point')}. This one "
                "shows that a machine did, so they no longer count as people's"
            )
        if overruled := effects[_Effect.OVERRULED]:
            yield (
                f"The imported labels of {counted(overruled, 'point')} disagree with those given "
                "here, which stay"
            )
        if match.gone:
            yield (
                f"The server no longer has {counted(match.gone, 'sample point')} of "
                f"{result.survey_name}. They stay here. To drop them, delete the survey and pull "
                "again"
            )


def _batches(match: Match) -> Iterator[dict[int, list[Pair]]]:
    """Return whole images, so that no image ever has the cover of a part of its points."""
    images = match.by_image.items()
    return map(dict, batched_by_size(images, lambda image: len(image[1]), _POINTS_A_BATCH))


def _free_numbers(
    session: Session, survey: t.CoverSurvey, image_ids: Collection[int]
) -> dict[int, Iterator[int]]:
    """Return the numbers that each image's new points get, which follow those of its others."""
    point = t.SamplePoint
    highest = select(point.image_id, func.max(point.number)).group_by(point.image_id)
    # With `+ 0` the database looks the points up by their images, and not by their survey.
    highest = highest.where(among(point.image_id, image_ids), point.survey_id + 0 == survey.id)
    last = dict(session.execute(highest).all())
    return {key: count((last.get(key) or 0) + 1) for key in image_ids}


def _changed_labels(points: int, survey: str) -> Question:
    return Question(
        name="changed",
        text=f"The cover survey {survey} has these points already, and the file gives "
        f"{points:,} of them another label.",
        choices={
            _REPLACE: "take the file's labels, which correct the earlier ones",
            _APART: "keep the file as a survey of its own, such as a second observer's",
        },
    )
