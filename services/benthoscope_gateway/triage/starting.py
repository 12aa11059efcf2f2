"""A new triage: its items, and gold items from what people have judged before."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from benthoscope.api import triage as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import RejectKind, ReviewStage, Status
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.neighbours import one_for_each_animal
from benthoscope_gateway.annotations.sightings import is_best_found
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, ensure_agent, get
from benthoscope_gateway.labels.tree import require_label, taxonomy_of
from benthoscope_gateway.review.rounds import queued_scores
from benthoscope_gateway.review.scores import BEST_FIRST, round_of
from benthoscope_gateway.triage.choices import choice_for
from benthoscope_gateway.triage.own_models import ItemKey, answers_of_models, notes_on_classifiers

_GOLD_A_CHOICE, _GOLD_SOUGHT_IN = 15, 2000
_STAGES = {
    api.Subject.PROPOSALS: ReviewStage.PROPOSALS,
    api.Subject.CANDIDATES: ReviewStage.CANDIDATES,
}


@dataclass(frozen=True)
class Plan:
    triage: t.Triage
    known: dict[ItemKey, int | None]  # all items, in their order
    answers: dict[str, dict[ItemKey, int]]  # by the model's name
    notes: list[str]


def plan(session: Session, caller: Caller, volume: t.Volume, new: api.NewTriage) -> Plan:
    taxonomy = taxonomy_of(session, caller.project_id)
    labels = [*dict.fromkeys(require_label(taxonomy, label) for label in new.label_ids)]
    if tags := [taxonomy.name(label) for label in labels if label in taxonomy.tags]:
        raise InvalidInputError(f"{tags[0]} is a tag. A triage decides between labels")
    for pair in combinations(labels, 2):
        if taxonomy.are_related(*pair):
            names = " and ".join(map(taxonomy.name, pair))
            raise InvalidInputError(f"{names} overlap. Choose one of them")
    settings = new.model_dump(include={"subject", "job_id", "policy", "lease_s"})
    triage = t.Triage(volume_id=volume.id, label_ids=labels, **settings)
    if new.job_id:
        job = get(session, caller, t.Job, new.job_id)
        if job.volume_id != volume.id:
            raise InvalidInputError(f"Job {job.id} is not one of this volume")
        keys, judged = _regions(session, triage, job, taxonomy, new.limit)
    else:
        keys, judged = _images(session, triage, taxonomy, new.limit)
    if not keys:
        raise ConflictError(f"There are no {new.subject} left that nobody has judged")

    gold: dict[int, list[ItemKey]] = defaultdict(list)
    for item_key, choice in judged.items():
        if choice is not None and len(gold[choice]) < _GOLD_A_CHOICE:
            gold[choice].append(item_key)
    known = dict.fromkeys(keys) | {item_key: choice for choice in gold for item_key in gold[choice]}
    triage.item_count = len(keys)
    answers = answers_of_models(session, caller, triage, known) if new.with_models else {}
    notes = notes_on_classifiers(session, caller, triage, answers) if new.with_models else []
    return Plan(triage, known, answers, notes)


def start(session: Session, caller: Caller, planned: Plan) -> t.Triage:
    triage = planned.triage
    lock(session, t.Volume, triage.volume_id)
    unfinished = select(t.Triage.id).filter_by(volume_id=triage.volume_id, finished_at=None)
    if triage.job_id and (other := session.scalar(unfinished.where(t.Triage.job_id.is_not(None)))):
        raise ConflictError(f"Triage {other} is on this volume's regions. Finish or discard it")
    session.add(triage)
    session.flush()
    rows = [
        {"triage_id": triage.id, "known": known, **item_key._asdict()}
        for item_key, known in planned.known.items()
    ]
    item_ids = dict(zip(planned.known, insert_rows(session, t.TriageItem, rows), strict=True))
    for name, answers in planned.answers.items():
        agent = ensure_agent(session, caller, name, AgentKind.MODEL)
        participant = t.Participant(
            triage_id=triage.id, agent_id=agent.id, manner=api.Manner.CAREFUL
        )
        session.add(participant)
        session.flush()
        own: dict[str, Any] = {
            "triage_id": triage.id,
            "participant_id": participant.id,
            "seconds": 0,
        }
        session.execute(
            insert(t.TriageAnswer),
            [
                own | {"item_id": item_ids[item_key], "choice": said}
                for item_key, said in answers.items()
            ],
        )
    return triage


def _regions(
    session: Session, triage: t.Triage, job: t.Job, taxonomy: Taxonomy, limit: int
) -> tuple[list[ItemKey], dict[ItemKey, int | None]]:
    number = round_of(session, job, _STAGES[triage.subject])
    scores = queued_scores(job, number)
    usable = select(t.Image.id).filter_by(volume_id=job.volume_id, unusable=False)
    scores = scores.where(t.Region.image_id.in_(usable)).order_by(*BEST_FIRST)
    once = scores.where(is_best_found(job.id, number))
    keys = [ItemKey(*place) for place in one_for_each_animal(session, once, limit)]

    verdicts = select(t.Verdict.id).where(t.Verdict.region_id == t.Region.id).correlate(t.Region)
    by_a_person = verdicts.filter_by(confidence=None).join(t.Agent).filter_by(kind=AgentKind.PERSON)
    # Those rejects may well show an animal.
    is_unclear = t.Verdict.reject_kind.in_([RejectKind.DUPLICATE, RejectKind.NOT_TARGET])
    judged = scores.with_only_columns(t.Region, maintain_column_froms=True).where(
        t.Region.status.in_([Status.ACCEPTED, Status.REJECTED]),
        by_a_person.exists(),
        ~t.Region.on_annotation,
        ~t.Region.is_inherited,
        ~verdicts.where(is_unclear).exists(),
    )
    return keys, {
        ItemKey(region.image_id, region.id): choice_for(triage, taxonomy, region.label_ids)
        if region.status == Status.ACCEPTED
        else 0
        for region in session.scalars(judged.limit(_GOLD_SOUGHT_IN))
    }


def _images(
    session: Session, triage: t.Triage, taxonomy: Taxonomy, limit: int
) -> tuple[list[ItemKey], dict[ItemKey, int | None]]:
    asked = [
        key for key in taxonomy.nodes if any(taxonomy.covers(o, key) for o in triage.label_ids)
    ]
    images = select(t.Image.id).filter_by(volume_id=triage.volume_id, unusable=False)
    given = select(t.ImageLabel).where(t.ImageLabel.label_id.in_(asked))
    is_sorted = given.where(t.ImageLabel.image_id == t.Image.id).exists()
    # "Nothing" leaves no label, so only the earlier triage remembers it.
    finished = select(t.Triage).filter_by(volume_id=triage.volume_id, job_id=None)
    same = [
        each.id for each in session.scalars(finished) if {*each.label_ids} >= {*triage.label_ids}
    ]
    empty = select(t.TriageItem.image_id).where(
        t.TriageItem.triage_id.in_(same),
        t.TriageItem.choice == 0,
        t.TriageItem.state.in_([api.ItemState.SETTLED, api.ItemState.RULED]),
    )
    left = images.where(~is_sorted, t.Image.id.not_in(empty)).order_by(t.Image.filename)
    keys = [ItemKey(image_id, None) for image_id in session.scalars(left.limit(limit))]

    labels = defaultdict(list)
    by_people = given.join(t.Agent).filter_by(kind=AgentKind.PERSON).order_by(t.ImageLabel.image_id)
    for each in session.scalars(by_people.where(t.ImageLabel.image_id.in_(images))):
        labels[ItemKey(each.image_id, None)].append(each.label_id)
    return keys, {item_key: choice_for(triage, taxonomy, own) for item_key, own in labels.items()}
