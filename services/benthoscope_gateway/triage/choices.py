"""A triage's choices in terms of labels. Choice 0 is "nothing", and the labels follow."""

from collections.abc import Collection

from benthoscope.api import triage as api
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.db import tables as t


def choices_of(triage: t.Triage, taxonomy: Taxonomy) -> list[api.TriageChoice]:
    labels = [*map(taxonomy.valid, triage.label_ids)]
    if not labels:
        return [api.TriageChoice(name=name, label_id=None) for name in ("Nothing", "An animal")]
    nothing = "None of these" if len(labels) > 1 else f"No {taxonomy.name(labels[0])}"
    return [
        api.TriageChoice(name=nothing, label_id=None),
        *(api.TriageChoice(name=taxonomy.name(label), label_id=label) for label in labels),
    ]


def choice_for(triage: t.Triage, taxonomy: Taxonomy, label_ids: Collection[int]) -> int | None:
    """Return the choice for something with these labels, or None if they do not decide it."""
    if not triage.label_ids:
        return 1
    akin = {
        choice: any(taxonomy.covers(own, label) for label in label_ids)
        for choice, own in enumerate(triage.label_ids, start=1)
        if any(taxonomy.are_related(own, label) for label in label_ids)
    }
    if not akin:
        return 0 if label_ids else None
    return next(iter(akin)) if [*akin.values()] == [True] else None


def labels_for(triage: t.Triage, choice: int) -> list[int]:
    return triage.label_ids[choice - 1 : choice] if choice else []
