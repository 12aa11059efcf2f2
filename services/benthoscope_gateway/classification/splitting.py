"""Splitting a label. Annotations that have a finer one are the examples; the rest are sorted."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api import naming as api
from benthoscope.api.review import LabelCount
from benthoscope.arrays import Floats, Ints, from_halves
from benthoscope.errors import InvalidInputError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.models.embedders import Embedder
from benthoscope.v1.training_pb2 import Example, Examples
from benthoscope_gateway.annotations.regions import has_label, regions_by_id
from benthoscope_gateway.classification import class_counts, suggesting
from benthoscope_gateway.classification.crops import MAX_CROPS, crop_of
from benthoscope_gateway.classification.few_shot import FewShotClassifier
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.frames.overlap.stretches import recent_stretches
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import require_label, taxonomy_of

_MAX_EXAMPLES = 1200
_SORTED_AT_ONCE = 2048
_EMBEDDED = embeddings.of_crop(Embedder.REGIONS)


def plan_embeddings(session: Session, volume: t.Volume, label_id: int) -> Examples:
    """Return the label's annotations that a split cannot use until they are embedded."""
    taxonomy = taxonomy_of(session, volume.project_id)
    covered = taxonomy.covered_by(require_label(taxonomy, label_id))
    lacking = _annotations(volume, covered).where(~select(t.Embedding.id).where(_EMBEDDED).exists())
    regions = session.scalars(lacking.order_by(t.Region.id).limit(MAX_CROPS))
    return Examples(examples=(Example(crop=crop_of(region)) for region in regions))


class _Example(NamedTuple):
    label_id: int  # one step below the coarse label
    embedding_id: int | None


def split(
    session: Session, caller: Caller, volume: t.Volume, request: api.SplitRequest
) -> api.Split:
    """Return a page of the annotations that have only the coarse label, with likely finer ones."""
    taxonomy = taxonomy_of(session, caller.project_id)
    coarse = require_label(taxonomy, request.label_id)
    step_of = _first_steps(taxonomy, coarse)
    wanted = request.as_label_id and require_label(taxonomy, request.as_label_id)
    if wanted and wanted not in step_of.values():
        raise InvalidInputError(
            f"{taxonomy.name(wanted)} is not one step below {taxonomy.name(coarse)}"
        )

    examples = _examples(session, volume, step_of)
    embedded = [example for example in examples if example.embedding_id]
    classes, classifier = _fit(session, volume, embedded)

    rest = _annotations(volume, [coarse]).where(~has_label([*step_of]))
    remaining = session.scalars(rest.with_only_columns(func.count(t.Region.id))).one()
    ids, probabilities = _classify(session, rest, classifier)
    order = _order(ids, probabilities, classes, wanted)
    page = order[~np.isin(ids[order], request.holding)][: request.limit]
    regions = regions_by_id(session, caller, ids[page].tolist())
    example_counts = Counter(example.label_id for example in examples)
    predicted_counts = Counter(probabilities.argmax(axis=1) if classifier else [])
    return api.Split(
        examples=[
            LabelCount(label_id=label_id, count=example_counts[label_id])
            for label_id in dict.fromkeys(step_of.values())
        ],
        sorted=[
            LabelCount(label_id=classes[index], count=count)
            for index, count in predicted_counts.most_common()
        ],
        remaining=remaining,
        undescribed=max(remaining - len(ids), 0) + len(examples) - len(embedded),
        items=[
            api.Sorted(
                region=region,
                choices=suggesting.likeliest(suggesting.label_probabilities(classes, row)),
            )
            for region, row in zip(regions, probabilities[page], strict=True)
        ],
    )


def _examples(session: Session, volume: t.Volume, step_of: dict[int, int]) -> list[_Example]:
    """Return an example for each annotation that has one of the finer labels."""
    finer = (
        _annotations(volume, [*step_of])
        .join(t.RegionLabel)
        .where(t.RegionLabel.label_id.in_(step_of))
        .outerjoin(t.Embedding, _EMBEDDED)
        .with_only_columns(t.Region.id, t.RegionLabel.label_id, t.Embedding.id)
    )
    by_region = {
        region_id: _Example(step_of[label_id], embedding_id)
        for region_id, label_id, embedding_id in session.execute(finer.order_by(t.Region.id))
    }
    return [*by_region.values()]


def _annotations(volume: t.Volume, label_ids: list[int]) -> Select[t.Region]:
    return (
        select(t.Region).join(t.Image).where(t.Image.volume_id == volume.id, has_label(label_ids))
    )


def _first_steps(taxonomy: Taxonomy, coarse: int) -> dict[int, int]:
    """Return, for each finer label, the child or member of the coarse one that it counts for."""
    finer = dict.fromkeys(label for label in taxonomy.covered_by(coarse) if label != coarse)
    return {
        label: [each for each in taxonomy.lineage(label) if each in finer][-1] for label in finer
    }


def _fit(
    session: Session, volume: t.Volume, examples: list[_Example]
) -> tuple[list[int], FewShotClassifier | None]:
    """Return each class's label, and a classifier. There is none for fewer than two labels."""
    if len({example.label_id for example in examples}) < 2:
        return [], None
    labels = [[example.label_id] for example in examples]
    drawn = class_counts.draw_examples(labels, None, _MAX_EXAMPLES, seed=0)
    label_of = {examples[index].embedding_id: examples[index].label_id for index in drawn}
    stored = select(t.Embedding.id, t.Embedding.image_id, t.Embedding.vector)
    stored = stored.where(t.Embedding.id.in_(label_of))
    rows = session.execute(stored.order_by(t.Embedding.id)).all()
    classes = sorted({label_of[row.id] for row in rows})
    truth = np.array([label_of[row.id] for row in rows])[:, None] == classes
    stretches = recent_stretches(session, volume, [row.image_id for row in rows])
    return classes, FewShotClassifier(from_halves([row.vector for row in rows]), truth, stretches)


def _classify(
    session: Session, regions: Select[t.Region], classifier: FewShotClassifier | None
) -> tuple[Ints, Floats]:
    """Return the ids of the regions that have an embedding, and their probabilities."""
    embedded = regions.join(t.Embedding, _EMBEDDED)
    if classifier is None:
        ids = session.scalars(embedded.with_only_columns(t.Region.id)).all()
        return np.array(ids, np.intp), np.empty((len(ids), 0))
    rows = embedded.with_only_columns(t.Region.id, t.Embedding.vector)
    region_ids = []
    probabilities = [classifier.probabilities(np.empty((0, Embedder.REGIONS.spec.dimensions)))]
    for chunk in session.execute(rows.execution_options(yield_per=_SORTED_AT_ONCE)).partitions():
        region_ids += [row.id for row in chunk]
        probabilities.append(classifier.probabilities(from_halves([row.vector for row in chunk])))
    return np.array(region_ids, np.intp), np.concatenate(probabilities)


def _order(ids: Ints, probabilities: Floats, classes: list[int], wanted: int | None) -> Ints:
    """Return the rows of the wanted label, surest first, or without one all, least sure first."""
    if wanted:
        if wanted not in classes:
            return np.empty(0, np.intp)
        own = np.flatnonzero(probabilities.argmax(axis=1) == classes.index(wanted))
        return own[np.lexsort((ids[own], -probabilities[own].max(axis=1)))]
    if not classes:
        # From all over the survey, to choose examples from. The order holds as some are marked.
        return np.argsort(ids * 2654435761 % 2**32)
    top_two = np.sort(probabilities, axis=1)[:, -2:]
    return np.lexsort((ids, top_two[:, 1] - top_two[:, 0]))
