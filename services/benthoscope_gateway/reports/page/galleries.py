"""A few pictures of each label, drawn at random so that they do not flatter."""

import random
import time
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import Abundance
from benthoscope.storage import ObjectStore
from benthoscope_gateway.annotations.annotations import with_accepts
from benthoscope_gateway.annotations.patches import patches
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.reports.survey import Survey, labelled

MOST_GALLERIES, MOST_PICTURES = 40, 10
# An imported annotation has no patch yet, and each may need a large image decoded.
_PATIENCE_S = 30


class Picture(NamedTuple):
    jpeg: bytes
    filename: str
    is_machines: bool  # only models or programs have accepted it


def galleries(
    session: Session, store: ObjectStore, survey: Survey
) -> list[tuple[Abundance, list[Picture]]]:
    labels = [each for each in survey.summary.labels if each.found][:MOST_GALLERIES]
    drawn = _draw(session, survey)
    samples = [drawn[each.label_id] for each in labels]
    # Each label's first comes before any label's second, in case time runs out.
    in_turns = [*dict.fromkeys(filter(None, chain(*zip_longest(*samples))))]
    regions = {r.id: r for r in session.scalars(select(t.Region).where(t.Region.id.in_(in_turns)))}
    deadline, pictures = time.monotonic() + _PATIENCE_S, {}
    ordered = [regions[key] for key in in_turns]
    for region, accepts, _ in with_accepts(session, ordered, survey.counts.taxonomy):
        if time.monotonic() > deadline:
            break
        if jpeg := patches(store, [region], boost=False).get(region.id):
            by_machines = all(v.agent.kind in (AgentKind.MODEL, AgentKind.PROGRAM) for v in accepts)
            pictures[region.id] = Picture(jpeg, region.image.filename, by_machines)
    return [
        (label, [pictures[key] for key in sample if key in pictures])
        for label, sample in zip(labels, samples, strict=True)
    ]


def _draw(session: Session, survey: Survey) -> dict[int | None, list[int]]:
    """Draw each label's pictures by reservoir sampling, the same ones each time."""
    rng, seen = random.Random(0), Counter[int | None]()
    drawn: dict[int | None, list[CountedAnimal]] = defaultdict(list)
    for animal, _, labels in labelled(survey.counts):
        for label in labels:
            seen[label] += 1
            if seen[label] <= MOST_PICTURES:
                drawn[label].append(animal)
            elif (place := rng.randrange(seen[label])) < MOST_PICTURES:
                drawn[label][place] = animal
    return defaultdict(
        list, {key: [_clearest(session, a) for a in own] for key, own in drawn.items()}
    )


def _clearest(session: Session, animal: CountedAnimal) -> int:
    """Return the id of the annotation that shows the animal best."""
    ids = [each.region_id for each in animal.sightings]
    if len(ids) == 1:
        return ids[0]
    regions = select(t.Region.id).where(among(t.Region.id, ids))
    return session.scalars(regions.order_by(t.Region.clarity.desc(), t.Region.id).limit(1)).one()
