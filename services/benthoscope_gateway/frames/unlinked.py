"""Notes the images whose sightings have to be linked into tracks again. `tracks` does the work."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, exists, insert, literal, select
from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among


def mark_unlinked(session: Session, image_ids: Iterable[int], cuts: bool = False) -> None:
    """Note that these images have new regions or motions.

    With `cuts`, the links that they have were made on false grounds, and are undone first.
    """
    if ids := [*image_ids]:
        _mark(session, among(t.Image.id, ids), cuts)


def mark_volume_unlinked(session: Session, volume_id: int, cuts: bool = False) -> None:
    _mark(session, t.Image.volume_id == volume_id, cuts)


def may_share_animals() -> ColumnElement[bool]:
    """Return the condition that an image is a video's frame, or is known to overlap another."""
    return (
        t.Image.video_time_s.is_not(None)
        | exists().where(t.Overlap.image_id == t.Image.id)
        | exists().where(t.Overlap.earlier_id == t.Image.id)
    )


def _mark(session: Session, which: ColumnElement[bool], cuts: bool) -> None:
    session.flush()
    images = select(t.Image.volume_id, t.Image.id, literal(cuts)).where(which, may_share_animals())
    session.execute(insert(t.UnlinkedImage).from_select(["volume_id", "image_id", "cuts"], images))
