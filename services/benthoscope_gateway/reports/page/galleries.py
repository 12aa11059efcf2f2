"""A few pictures of each label, drawn at random so that they do not flatter."""

import random
import time
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.storage import ObjectStore
from benthoscope_gateway.annotations.annotations import with_accepts
from benthoscope_gateway.annotations.patches import patches
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.measurements import labelled
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.reports.survey import Survey

MOST_GALLERIES, MOST_PICTURES = 40, 10
# An imported annotation has no patch yet, and each may need a large image decoded.
_PATIENCE_S = 30


class Picture(NamedTuple):
    jpeg: bytes
    filename: str
    is_machines: bool  # only models or programs have accepted it


class Gallery(NamedTuple):
    name: str
    found: int
    pictures: list[Picture]


class Draw:
    """Draws each label's animals from all surveys by reservoir sampling, the same each time."""

    def __init__(self) -> None:
        self.found = Counter[int | None]()
        self._rng = random.Random(0)
        self._names: dict[int | None, str] = {}
        self._drawn = defaultdict[int | None, list[CountedAnimal]](list)

    def add(self, survey: Survey) -> None:
        for animal, _, labels in labelled(survey.counts):
            for label in labels:
                self.found[label] += 1
                if self.found[label] <= MOST_PICTURES:
                    self._drawn[label].append(animal)
                    self._names[label] = survey.counts.name(label)
                elif (place := self._rng.randrange(self.found[label])) < MOST_PICTURES:
                    self._drawn[label][place] = animal

    def galleries(self, session: Session, store: ObjectStore, project_id: int) -> list[Gallery]:
        """Leave out the pictures whose images cannot be read, or not in time."""
        samples = {
            label: [_clearest(session, animal) for animal in self._drawn[label]]
            for label, _ in self.found.most_common(MOST_GALLERIES)
        }
        # Each label's first comes before any label's second, in case time runs out.
        in_turns = [*dict.fromkeys(filter(None, chain(*zip_longest(*samples.values()))))]
        found = session.scalars(select(t.Region).where(t.Region.id.in_(in_turns)))
        regions = {region.id: region for region in found}
        deadline, pictures = time.monotonic() + _PATIENCE_S, {}
        ordered, machines = [regions[key] for key in in_turns], (AgentKind.MODEL, AgentKind.PROGRAM)
        for region, accepts, _ in with_accepts(session, ordered, taxonomy_of(session, project_id)):
            if time.monotonic() > deadline:
                break
            if jpeg := patches(store, [region], boost=False).get(region.id):
                by_machines = all(verdict.agent.kind in machines for verdict in accepts)
                pictures[region.id] = Picture(jpeg, region.image.filename, by_machines)
        return [
            Gallery(self._names[label], self.found[label], own)
            for label, sample in samples.items()
            if (own := [pictures[key] for key in sample if key in pictures])
        ]


def _clearest(session: Session, animal: CountedAnimal) -> int:
    """Return the id of the annotation that shows the animal best."""
    ids = [each.region_id for each in animal.sightings]
    if len(ids) == 1:
        return ids[0]
    regions = select(t.Region.id).where(among(t.Region.id, ids))
    return session.scalars(regions.order_by(t.Region.clarity.desc(), t.Region.id).limit(1)).one()
