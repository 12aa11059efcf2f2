"""A classifier's predictions, in terms of the label tree as it is now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, islice

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import naming as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import Page
from benthoscope.api.review import Region
from benthoscope.arrays import from_halves
from benthoscope.errors import NotFoundError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.regions import regions_by_id
from benthoscope_gateway.annotations.settling.consensus import consensus
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.classification import suggesting
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import taxonomy_of

_READ_AT_ONCE = 5000


class PredictionReader:
    """Reads predictions at a level, and no finer than the caller may label."""

    def __init__(self, session: Session, caller: Caller, level: str | None = None) -> None:
        self.taxonomy = taxonomy_of(session, caller.project_id)
        levels = [self.taxonomy.level(each) for each in (level, caller.level) if each]

        @cache
        def classes(model_id: int) -> list[int | None]:
            labels = [
                *map(self.taxonomy.find, session.get_one(t.Model, model_id).manifest["labels"])
            ]
            # It may have learnt a label before that was declared to be a tag.
            labels = [None if label in self.taxonomy.tags else label for label in labels]
            for each in levels:
                labels = [label and self.taxonomy.at_level(label, each) for label in labels]
            return labels

        self.classes = classes

    def probabilities(self, prediction: t.Prediction) -> dict[int, float]:
        probabilities = from_halves([prediction.probabilities])[0]
        return suggesting.label_probabilities(self.classes(prediction.model_id), probabilities)


def suggestions(
    session: Session, caller: Caller, request: api.SuggestionRequest
) -> api.Suggestions:
    """Return the suggestions for the regions that have a prediction.

    A region keeps its suggestion when its circle is corrected, since the animal is the same.
    """
    own = visible(caller.project_id, t.Region).where(t.Region.id.in_(request.region_ids))
    if unknown := {*request.region_ids} - {*session.scalars(own.with_only_columns(t.Region.id))}:
        raise NotFoundError(f"There is no region {min(unknown)}")
    reader = PredictionReader(session, caller, request.level)
    predictions = select(t.Prediction).where(t.Prediction.region_id.in_(request.region_ids))
    by_region = {each.region_id: each for each in session.scalars(predictions)}
    items = []
    for region_id in request.region_ids:
        prediction = by_region.get(region_id)
        if prediction and (probabilities := reader.probabilities(prediction)):
            suggestion = api.Suggestion(
                region_id=region_id,
                choices=suggesting.likeliest(probabilities),
                suggested=suggesting.suggested(probabilities, reader.taxonomy),
                is_unknown=prediction.outlier_score > 1,
            )
            items.append(suggestion)
    return api.Suggestions(items=items)


def disagreements(
    session: Session, caller: Caller, volume: t.Volume, paging: Paging, level: str | None
) -> Page[Region]:
    """Return the annotations that the classifier would label otherwise, the most doubted first."""
    reader, after = PredictionReader(session, caller, level), paging.after
    later = (pair for pair in _doubts(session, volume, reader) if not after or pair < after[::-1])
    ranked, unsettled = iter(sorted(later, reverse=True)), list[tuple[float, int]]()
    while len(unsettled) <= paging.limit and (chunk := list(islice(ranked, paging.limit + 1))):
        verdicts = verdicts_by_region(session, [key for _, key in chunk])
        unsettled += [
            pair for pair in chunk if not _is_confirmed(verdicts[pair[1]], reader.taxonomy)
        ]
    page, cursor = paging.cut(unsettled, lambda pair: pair[::-1])
    return Page(items=regions_by_id(session, caller, [key for _, key in page]), next_cursor=cursor)


def _is_confirmed(verdicts: Sequence[t.Verdict], taxonomy: Taxonomy) -> bool:
    """Return whether the latest verdict is a person's second look that changed nothing."""
    *earlier, last = verdicts
    before, after = consensus(earlier, taxonomy), consensus(verdicts, taxonomy)
    is_same = {*before.label_ids} == {*after.label_ids} and before.geometry == after.geometry
    return is_same and bool(last.label_ids) and last.agent.kind == AgentKind.PERSON


def _doubts(
    session: Session, volume: t.Volume, reader: PredictionReader
) -> Iterator[tuple[float, int]]:
    """Yield the doubt and the region id of each annotation that the classifier disagrees with."""
    rows = (
        select(
            t.Prediction.region_id,
            t.Prediction.model_id,
            t.Prediction.probabilities,
            t.RegionLabel.label_id,
        )
        .join(t.RegionLabel, t.RegionLabel.region_id == t.Prediction.region_id)
        .join(t.Image, t.Image.id == t.Prediction.image_id)
        .where(t.Image.volume_id == volume.id)
        .order_by(t.Prediction.region_id)
        .execution_options(yield_per=_READ_AT_ONCE)
    )
    regions = groupby(
        session.execute(rows), lambda row: (row.region_id, row.model_id, row.probabilities)
    )
    labelled = ((key, frozenset(row.label_id for row in own)) for key, own in regions)
    while chunk := list(islice(labelled, _READ_AT_ONCE)):
        alike: dict[tuple[int, frozenset[int]], dict[int, bytes]] = defaultdict(dict)
        for (region_id, model_id, probabilities), labels in chunk:
            alike[model_id, labels][region_id] = probabilities
        for (model_id, labels), own in alike.items():
            matrix = from_halves([*own.values()])
            doubts = suggesting.doubts(reader.classes(model_id), matrix, labels, reader.taxonomy)
            yield from (pair for pair in zip(doubts.tolist(), own, strict=True) if pair[0])
