"""Splitting a label. Annotations that have a finer one are the examples; the rest are sorted."""

from collections import Counter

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
from benthoscope_gateway.classification.classifiers import MAX_CROPS
from benthoscope_gateway.classification.crops import crop_of, is_current
from benthoscope_gateway.classification.few_shot import FewShotClassifier
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.stretches import recent_stretches
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import require_label, taxonomy_of

_MAX_EXAMPLES = 1200
_SORTED_AT_ONCE = 2048
_EMBEDDED = is_current(t.Description) & (t.Description.embedder == Embedder.REGIONS)


def plan_embeddings(session: Session, volume: t.Volume, label_id: int) -> Examples:
    taxonomy = taxonomy_of(session, volume.project_id)
    covered = taxonomy.covered_by(require_label(taxonomy, label_id))
    lacking = _annotations(volume, covered).where(
        ~select(t.Description.id).where(_EMBEDDED).exists()
    )
    regions = session.scalars(lacking.order_by(t.Region.id).limit(MAX_CROPS))
    return Examples(examples=(Example(crop=crop_of(region)) for region in regions))


def split(
    session: Session, caller: Caller, volume: t.Volume, request: api.SplitRequest
) -> api.Split:
    taxonomy = taxonomy_of(session, caller.project_id)
    coarse = require_label(taxonomy, request.label_id)
    step_of = _first_steps(taxonomy, coarse)
    wanted = request.as_label_id and require_label(taxonomy, request.as_label_id)
    if wanted and wanted not in step_of.values():
        raise InvalidInputError(
            f"{taxonomy.name(wanted)} is not one step below {taxonomy.name(coarse)}"
        )

    finer = (
        _annotations(volume, [*step_of])
        .join(t.RegionLabel)
        .where(t.RegionLabel.label_id.in_(step_of))
    )
    marked = finer.outerjoin(t.Description, _EMBEDDED).order_by(t.Region.id)
    columns = t.Region.id, t.RegionLabel.label_id, t.Description.id
    examples = {
        row[0]: (step_of[row[1]], row[2])
        for row in session.execute(marked.with_only_columns(*columns))
    }
    usable = [example for example in examples.values() if example[1]]
    classes, sorter = _learnt(session, volume, usable)

    rest = _annotations(volume, [coarse]).where(~has_label([*step_of]))
    remaining = session.scalars(rest.with_only_columns(func.count(t.Region.id))).one()
    ids, probabilities = _sorted(session, rest, sorter)
    order = _order(ids, probabilities, classes, wanted)
    page = order[~np.isin(ids[order], request.holding)][: request.limit]
    regions = regions_by_id(session, caller, ids[page].tolist())
    marks, best = (
        Counter(step for step, _ in examples.values()),
        probabilities.argmax(axis=1) if sorter else [],
    )
    return api.Split(
        examples=[LabelCount(label_id=s, count=marks[s]) for s in dict.fromkeys(step_of.values())],
        sorted=[LabelCount(label_id=classes[i], count=n) for i, n in Counter(best).most_common()],
        remaining=remaining,
        undescribed=max(remaining - len(ids), 0) + len(examples) - len(usable),
        items=[
            api.Sorted(
                region=region,
                choices=suggesting.likeliest(suggesting.label_probabilities(classes, row)),
            )
            for region, row in zip(regions, probabilities[page], strict=True)
        ],
    )


def _annotations(volume: t.Volume, label_ids: list[int]) -> Select[t.Region]:
    return (
        select(t.Region).join(t.Image).where(t.Image.volume_id == volume.id, has_label(label_ids))
    )


def _first_steps(taxonomy: Taxonomy, coarse: int) -> dict[int, int]:
    """For each finer label, the child or member of the coarse one that it counts for."""
    finer = dict.fromkeys(label for label in taxonomy.covered_by(coarse) if label != coarse)
    return {
        label: [each for each in taxonomy.lineage(label) if each in finer][-1] for label in finer
    }


def _learnt(
    session: Session, volume: t.Volume, examples: list[tuple[int, int]]
) -> tuple[list[int], FewShotClassifier | None]:
    """From each example's finer label, and the id of its description."""
    classes = sorted({label for label, _ in examples})
    if len(classes) < 2:
        return [], None
    drawn = class_counts.drawn([[label] for label, _ in examples], None, _MAX_EXAMPLES, seed=0)
    label_of = {examples[index][1]: examples[index][0] for index in drawn}
    stored = select(t.Description.id, t.Description.image_id, t.Description.features)
    stored = stored.where(t.Description.id.in_(label_of))
    rows = session.execute(stored.order_by(t.Description.id)).all()
    classes = sorted({label_of[row.id] for row in rows})
    truth = np.array([label_of[row.id] for row in rows])[:, None] == classes
    stretches = recent_stretches(session, volume, [row.image_id for row in rows])
    return classes, FewShotClassifier(from_halves([row.features for row in rows]), truth, stretches)


def _sorted(
    session: Session, regions: Select[t.Region], sorter: FewShotClassifier | None
) -> tuple[Ints, Floats]:
    """The ids of those that are described, and their chances."""
    embedded = regions.join(t.Description, _EMBEDDED)
    if sorter is None:
        ids = session.scalars(embedded.with_only_columns(t.Region.id)).all()
        return np.array(ids, np.intp), np.empty((len(ids), 0))
    rows = embedded.with_only_columns(t.Region.id, t.Description.features)
    every, probabilities = (
        [],
        [sorter.probabilities(np.empty((0, Embedder.REGIONS.spec.dimensions)))],
    )
    for chunk in session.execute(rows.execution_options(yield_per=_SORTED_AT_ONCE)).partitions():
        every += [row[0] for row in chunk]
        probabilities.append(sorter.probabilities(from_halves([row[1] for row in chunk])))
    return np.array(every, np.intp), np.concatenate(probabilities)


def _order(ids: Ints, probabilities: Floats, classes: list[int], wanted: int | None) -> Ints:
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
