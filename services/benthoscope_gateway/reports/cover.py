"""What a report has of a volume's cover surveys."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.cover_results import CoverBasis, CoverLabel, CoverResult, Share
from benthoscope.api.ecology import Summary
from benthoscope.api.substrate import SubstrateDensities
from benthoscope.cover.estimation import LEAST_SAMPLE
from benthoscope.labels.taxonomy import OBJECT
from benthoscope_gateway.annotations.sample_points import PEOPLE
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.cover.results.survey_cover import SurveyCover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import VolumeCounts
from benthoscope_gateway.substrate.densities import densities_by_substrate


@dataclass(frozen=True)
class Cover:
    """One cover survey's figures."""

    survey: t.CoverSurvey
    figures: SurveyCover  # It gives those of the images one by one, since they are many.
    result: CoverResult
    authors: dict[t.Agent, int]  # with the points that each has labelled

    @property
    def is_estimated(self) -> bool:
        return self.result.all.basis == CoverBasis.ESTIMATED

    @property
    def is_exact(self) -> bool:
        return all(share.is_exact for share in self.result.all.shares or ())

    @property
    def has_sample(self) -> bool:
        """Without one there is still an estimate if only a few points lack a label."""
        return self.result.all.sampled >= LEAST_SAMPLE

    def shares(self) -> list[tuple[CoverLabel, Share]]:
        """Return the cover of the whole survey, the commonest label first."""
        return [*zip(self.result.labels, self.result.all.shares or (), strict=False)]


def _level_of_cover(level: str | None) -> str | None:
    """To count all animals as one is useful, but all cover as one is always 100%."""
    return None if level == OBJECT else level


def covers_of(session: Session, volume: t.Volume, level: str | None) -> Iterator[Cover]:
    for survey in session.scalars(surveys_of(volume.id).order_by(t.CoverSurvey.id)).all():
        figures = SurveyCover(session, survey, _level_of_cover(level))
        yield Cover(survey, figures, figures.result(), _authors(session, survey))


def substrates_of(
    session: Session, covers: Sequence[Cover], counts: VolumeCounts, summary: Summary
) -> Iterator[tuple[str, SubstrateDensities]]:
    """Yield the animals by substrate for each survey that has maps, with its name."""
    for survey in (cover.survey for cover in covers if summary.labels):
        if session.scalar(select(t.SubstrateMap.id).filter_by(survey_id=survey.id).limit(1)):
            level = _level_of_cover(counts.level)
            densities = densities_by_substrate(session, survey, counts, summary, level)
            if densities.mapped and densities.substrates:
                yield survey.name, densities


def notes_on_cover(
    covers: Sequence[Cover], substrates: Sequence[tuple[str, SubstrateDensities]]
) -> Iterator[str]:
    def of(name: str, notes: Sequence[str]) -> Iterator[str]:
        named = f" (in the survey “{name}”)" if len(covers) > 1 else ""
        return (note.removesuffix(".") + named for note in notes)

    for cover in covers:
        if cover.shares():
            yield from of(cover.survey.name, cover.result.notes)
        else:
            why = (cover.result.all.no_cover or "").removesuffix(".")
            yield f"The cover survey “{cover.survey.name}” has no figures yet. {why}"
    for name, densities in substrates:
        yield from of(name, densities.notes)


def is_peoples_last_word() -> ColumnElement[bool]:
    """Return the condition that an answer is a person's latest on its point, and gives a label."""
    answer, later = t.PointAnswer, aliased(t.PointAnswer)
    replacing = select(later.id).where(
        later.point_id == answer.point_id,
        later.agent_id == answer.agent_id,
        later.created_at > answer.created_at,
    )
    people = select(t.Agent.id).where(t.Agent.kind.in_(PEOPLE))
    return answer.label_id.is_not(None) & answer.agent_id.in_(people) & ~replacing.exists()


def _authors(session: Session, survey: t.CoverSurvey) -> dict[t.Agent, int]:
    agent_id = t.PointAnswer.agent_id
    answers = select(agent_id, func.count()).filter_by(survey_id=survey.id)
    points = session.execute(answers.where(is_peoples_last_word()).group_by(agent_id))
    busiest = Counter(dict(points.all())).most_common()
    return {session.get_one(t.Agent, key): count for key, count in busiest}
