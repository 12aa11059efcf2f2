"""Asking before a zone, an exclusion or an overlap takes annotations out of the results."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.errors import LossError
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import counted_image_ids
from benthoscope_gateway.volumes.zones import in_a_zone


@contextmanager
def limiting_loss(session: Session, volume: t.Volume, allow_loss: int | None) -> Iterator[None]:
    """Raise if the changes in the block take too many annotations out of the counts."""
    if allow_loss is None:
        yield
        return
    before = _counted_annotations(session, volume)
    yield
    session.flush()
    after = _counted_annotations(session, volume)
    if (lost := len(before - after)) > allow_loss:
        message = (
            f"This would take {counted(lost, 'annotation')} out of the counts, the report and "
            "Darwin Core. "
        )
        if gained := len(after - before):
            message += f"Overlapping frames with {counted(gained, 'annotation')} count instead. "
        raise LossError(
            f"{message}Nothing is deleted, and the other exports stay as they are", lost
        )


def _counted_annotations(session: Session, volume: t.Volume) -> set[int]:
    counted_ids = set(counted_image_ids(session, volume))
    annotations = (
        select(t.Region.id, t.Region.image_id)
        .join(t.Image, t.Image.id == t.Region.image_id)
        .where(t.Image.volume_id == volume.id, t.Region.status == Status.ACCEPTED, ~in_a_zone())
    )
    return {row.id for row in session.execute(annotations) if row.image_id in counted_ids}
