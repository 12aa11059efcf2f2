"""Which animal each exported annotation counts as, so that a file agrees with the counts."""

from collections.abc import Iterable, Iterator

from sqlalchemy.orm import Session

from benthoscope.formats.marks import Mark
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.census import Census


class CountedAnimals:
    def __init__(self, session: Session, volume: t.Volume) -> None:
        animals = Census(session, volume).animals
        self.count = len(animals)
        self._ids: dict[int, int] = {}
        self._tracks = 0
        for animal in animals:
            region_ids = [each.region_id for each in animal.sightings]
            self._ids |= dict.fromkeys(region_ids, min(region_ids))
            self._tracks += len({each.track or each.region_id for each in animal.sightings})

    def name(self, annotations: Iterable[list[Mark]]) -> Iterator[list[Mark]]:
        """Give the marks their animal's id, which is the lowest of its annotations' ids."""
        for marks in annotations:
            key = self._ids.get(int(marks[0].group))
            yield [mark.but(animal=str(key)) for mark in marks] if key else marks

    def notes(self, annotations: int) -> list[str]:
        """Say so if neither the annotations nor their tracks are the animals that are counted."""
        reasons = []
        if self._tracks > self.count:
            reasons.append("the camera's motion carries some of them onto each other")
        if uncounted := annotations - len(self._ids):
            reasons.append(f"the seabed that counts leaves out {uncounted:,} of them")
        if not reasons:
            return []
        return [
            f"The annotations count as {counted(self.count, 'animal')}, since "
            f"{', and '.join(reasons)}. In CSV and COCO, each one that counts has an animal_id"
        ]
