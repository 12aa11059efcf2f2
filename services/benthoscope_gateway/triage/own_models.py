"""The answers of our detectors and classifiers, from what they have already said of the items."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.arrays import from_halves
from benthoscope.wording import counted
from benthoscope_gateway.classification.suggestions import PredictionReader
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.triage.choices import choice_for

_LIKELY = 0.5
_READ_AT_ONCE = 5000
_CLASSIFIER = "Classifier"


class ItemKey(NamedTuple):
    image_id: int
    region_id: int | None


def answers_of_models(
    session: Session, caller: Caller, triage: t.Triage, known: Mapping[ItemKey, int | None]
) -> dict[str, dict[ItemKey, int]]:
    """Return each model's answers by its name. Gold items, which it may know, are left out."""
    reader = PredictionReader(session, caller)
    keys = {item_key for item_key, gold in known.items() if gold is None}
    answers = _detector(session, triage, reader, keys) | _classifiers(session, triage, reader, keys)
    return {name: own for name, own in answers.items() if own}


def notes_on_classifiers(
    session: Session, caller: Caller, triage: t.Triage, answers: Mapping[str, Mapping[ItemKey, int]]
) -> list[str]:
    """Say why the project's classifiers answer none of the items, or only some."""
    classifiers = visible(caller.project_id, t.Model).filter_by(kind=t.ModelKind.CLASSIFIER)
    answered = sum(len(own) for name, own in answers.items() if name.startswith(_CLASSIFIER))
    if answered >= triage.item_count or session.scalar(classifiers.limit(1)) is None:
        return []
    if not triage.label_ids:
        return ["No classifier takes part, because the triage has no labels to choose among"]
    remedy = (
        f"apply one to the {triage.subject} under Annotations, Suggestions. Then discard this "
        "triage and start it again"
    )
    if answered:
        return [
            f"A classifier answers only {answered:,} of the {counted(triage.item_count, 'item')}, "
            f"because none has been applied to the others. To include those, {remedy}"
        ]
    return [
        "No classifier takes part, because none that knows these labels has been applied to these "
        f"items. To include one, {remedy}"
    ]


def _detector(
    session: Session, triage: t.Triage, reader: PredictionReader, keys: set[ItemKey]
) -> dict[str, dict[ItemKey, int]]:
    """Return the answers of the latest detector that has searched the volume."""
    searches = select(t.Task.model_id).filter_by(volume_id=triage.volume_id).join(t.TaskImage)
    searches = searches.where(
        t.TaskImage.was_searched, t.Task.model_id.is_not(None), t.Task.round > 0
    )
    if not (model_id := session.scalar(searches.order_by(t.Task.id.desc()).limit(1))):
        return {}
    own = searches.where(t.Task.model_id == model_id).with_only_columns(t.TaskImage.image_id)
    searched = set(session.scalars(own))
    said: dict[ItemKey, int | None] = {
        item_key: 0 for item_key in keys if item_key.image_id in searched
    }
    found = (
        select(t.Region.image_id, t.Region.id, t.Score.label_id)
        .select_from(t.Score)
        .filter_by(model_id=model_id)
        .join(t.Region)
        .where(t.Score.value >= _LIKELY, t.Region.image_id.in_(own))
    )
    choice_of = cache(lambda label: choice_for(triage, reader.taxonomy, [label] if label else []))
    for image_id, region_id, label_id in session.execute(found.order_by(t.Score.value)):
        item_key = ItemKey(image_id, region_id if triage.job_id else None)
        # Something else in the image says nothing against what was found there too.
        if item_key in said and (triage.job_id or not said[item_key] or choice_of(label_id)):
            said[item_key] = choice_of(label_id)
    manifest = session.get_one(t.Model, model_id).manifest
    knows = [choice_of(reader.taxonomy.find(name)) for name in manifest["labels"]]
    answers = {item_key: choice for item_key, choice in said.items() if choice is not None}
    return {f"Detector {model_id}": answers} if any(knows) else {}


def _classifiers(
    session: Session, triage: t.Triage, reader: PredictionReader, keys: set[ItemKey]
) -> dict[str, dict[ItemKey, int]]:
    """Return the classifiers' answers. They know no background, so they choose among labels."""

    @cache
    def to_choices(model_id: int) -> list[int | None]:
        labels = reader.classes(model_id)
        return [choice_for(triage, reader.taxonomy, [each] if each else []) for each in labels]

    answers: dict[str, dict[ItemKey, int]] = defaultdict(dict)
    predictions = select(t.Prediction).join(t.Image).filter_by(volume_id=triage.volume_id)
    for each in session.scalars(predictions.execution_options(yield_per=_READ_AT_ONCE)):
        item_key, choices = ItemKey(each.image_id, each.region_id), to_choices(each.model_id)
        if item_key in keys and triage.label_ids and any(choices):
            probabilities = np.bincount(
                [c or 0 for c in choices], from_halves([each.probabilities])[0]
            )
            best = int(probabilities[1:].argmax()) + 1
            is_likely = probabilities[best] >= _LIKELY and each.outlier_score <= 1
            answers[f"{_CLASSIFIER} {each.model_id}"][item_key] = best if is_likely else 0
    return answers
