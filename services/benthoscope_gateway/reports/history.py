"""What machines and people have done to a volume."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple

from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import Session

from benthoscope.api.frames import FrameRules, Optics
from benthoscope.api.jobs import Job
from benthoscope.api.review import Decision, Origin, RejectKind
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.detector_folder import Manifest
from benthoscope_gateway.bulk.wording import Confirmation, confirmations_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.path import optics_of, rules_of
from benthoscope_gateway.jobs.effort import is_answered
from benthoscope_gateway.jobs.jobs import show_job

MOST_RUNS = 20


class Run(NamedTuple):
    job: Job
    height_ratio: float
    source_volume: str | None


@dataclass(frozen=True)
class History:
    runs: list[Run]  # the latest
    earlier_runs: int
    detectors: dict[int, Manifest]
    classifiers: dict[int, ClassifierManifest]
    triages: list[t.Triage]
    confirmations: list[Confirmation]
    # For each agent: answered views, standing verdicts by decision, triage answers and seconds.
    work: dict[t.Agent, Counter[str]]
    imported_verdicts: int
    inherited_verdicts: int  # that a track has passed on
    zones: list[t.Zone]
    optics: Optics
    rules: FrameRules
    versions: dict[str, str]


def history_of(session: Session, volume: t.Volume) -> History:
    jobs = session.scalars(select(t.Job).filter_by(volume_id=volume.id).order_by(t.Job.id)).all()
    used = select(t.Task.model_id, t.Task.classifier_id).filter_by(volume_id=volume.id)
    model_ids = {key for pair in session.execute(used.distinct()) for key in pair if key}
    models = [session.get_one(t.Model, key) for key in sorted(model_ids)]
    detectors = [model for model in models if model.kind == t.ModelKind.DETECTOR]
    triages = select(t.Triage).filter_by(volume_id=volume.id).order_by(t.Triage.id)
    verdicts = _standing(volume).with_only_columns(func.count(t.Verdict.id))
    inherited = select(func.count(t.Verdict.id)).filter_by(volume_id=volume.id, origin=Origin.TRACK)
    return History(
        runs=[_run(session, job) for job in jobs[-MOST_RUNS:]],
        earlier_runs=len(jobs[:-MOST_RUNS]),
        detectors={model.id: Manifest.model_validate(model.manifest) for model in detectors},
        classifiers={
            model.id: ClassifierManifest.model_validate(model.manifest)
            for model in models
            if model not in detectors
        },
        triages=[*session.scalars(triages)],
        confirmations=confirmations_of(session, volume.id),
        work=_work(session, volume),
        imported_verdicts=session.scalar(verdicts.where(t.Verdict.origin == Origin.IMPORT)) or 0,
        inherited_verdicts=session.scalars(inherited).one(),
        zones=[*session.scalars(select(t.Zone).filter_by(volume_id=volume.id))],
        optics=optics_of(volume),
        rules=rules_of(volume),
        versions={name: version(name) for name in ("benthoscope", "numpy", "scipy")},
    )


def _run(session: Session, job: t.Job) -> Run:
    source = session.get(t.Volume, job.source_volume_id) if job.source_volume_id else None
    name = source.name if source else None
    return Run(show_job(session, job), job.height_ratio, name)


def _standing(volume: t.Volume) -> Select[t.Verdict]:
    """Select each agent's latest verdict on each region, unless that takes hers back.

    As in `consensus`, leaving a region on a page does not replace an answer that still holds. What
    a sighting has inherited through its track is nobody's further work.
    """
    verdict = t.Verdict
    is_given = verdict.reject_kind.is_distinct_from(RejectKind.LEFT_ON_PAGE)
    given = func.max(verdict.id).filter(is_given)
    answer = func.max(verdict.id).filter(is_given, verdict.decision != Decision.CLEAR)
    latest = (
        select(case((given == answer, answer), else_=func.max(verdict.id)).label("id"))
        .where(verdict.volume_id == volume.id, verdict.origin != Origin.TRACK)
        .group_by(verdict.agent_id, verdict.region_id)
        .subquery()
    )
    standing = select(verdict).join(latest, latest.c.id == verdict.id)
    return standing.where(verdict.decision != Decision.CLEAR)


def _work(session: Session, volume: t.Volume) -> dict[t.Agent, Counter[str]]:
    work: dict[int, Counter[str]] = defaultdict(Counter)
    views = select(t.View.agent_id, func.count()).join(t.Job).filter_by(volume_id=volume.id)
    for agent_id, count in session.execute(views.where(is_answered()).group_by(t.View.agent_id)):
        work[agent_id]["views"] = count
    kinds = t.Verdict.agent_id, t.Verdict.decision
    verdicts = _standing(volume).with_only_columns(*kinds, func.count())
    for agent_id, decision, count in session.execute(verdicts.group_by(*kinds)):
        work[agent_id].update({decision: count, "verdicts": count})
    answers = (
        select(t.Participant.agent_id, func.count(), func.sum(t.TriageAnswer.seconds))
        .join(t.TriageAnswer, t.TriageAnswer.participant_id == t.Participant.id)
        .join(t.Triage, t.Triage.id == t.Participant.triage_id)
        .where(t.Triage.volume_id == volume.id)
    )
    for agent_id, count, seconds in session.execute(answers.group_by(t.Participant.agent_id)):
        work[agent_id].update(answers=count, seconds=round(seconds))
    busiest = sorted(work, key=lambda key: -work[key]["verdicts"])
    return {session.get_one(t.Agent, key): work[key] for key in busiest}
