"""Asking before a zone, an exclusion or an overlap takes annotations out of the results."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from benthoscope.errors import LossError
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.census import Census


@contextmanager
def limiting_loss(session: Session, volume: t.Volume, allow_loss: int | None) -> Iterator[None]:
    """Raise if the changes in the block take too many annotations out of the counts.

    An annotation is not lost while its animal is counted through another one.
    """
    if allow_loss is None:
        yield
        return
    before = _counted_animals(session, volume)
    yield
    session.flush()
    still_counted = set[int]().union(*_counted_animals(session, volume))
    gone = [animal for animal in before if animal.isdisjoint(still_counted)]
    if (lost := sum(map(len, gone))) > allow_loss:
        message = (
            f"This would take {counted(lost, 'annotation')} out of the counts, the report and "
            "Darwin Core. "
        )
        if len(gone) < lost:
            message += f"They show {counted(len(gone), 'animal')}. "
        raise LossError(
            f"{message}Nothing is deleted, and the other exports stay as they are", lost
        )


def _counted_animals(session: Session, volume: t.Volume) -> list[set[int]]:
    """Return the ids of each animal's annotations."""
    animals = Census(session, volume).animals
    return [{sighting.region_id for sighting in animal.sightings} for animal in animals]
