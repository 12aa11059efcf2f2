"""The images that a task could not read."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import SkippedFile
from benthoscope.api.fields import Page
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.paging import Paging, page_by_id

_MOST_NAMED = 100


def _skipped(task: t.Task) -> Select[t.TaskImage]:
    entries = select(t.TaskImage).filter_by(task_id=task.id)
    return entries.where(t.TaskImage.skipped_reason.is_not(None))


def skipped_page(session: Session, task: t.Task, paging: Paging) -> Page[SkippedFile]:
    def show(entry: t.TaskImage) -> SkippedFile:
        filename = session.get_one(t.Image, entry.image_id).filename
        return SkippedFile(filename=filename, reason=entry.skipped_reason or "")

    return page_by_id(session, _skipped(task), paging, show)


def skipped_notes(session: Session, task: t.Task) -> list[str]:
    """Return a note that names the skipped images, if there are any."""
    names = _skipped(task).join(t.Image).with_only_columns(t.Image.filename)
    skipped = session.scalars(names.order_by(t.Image.filename)).all()
    if not skipped:
        return []
    total = session.scalar(select(func.count(t.TaskImage.id)).filter_by(task_id=task.id))
    were = "was" if len(skipped) == 1 else "were"
    return [
        f"{len(skipped):,} of {counted(total or 0, 'image')} could not be read, "
        f"and {were} skipped: {listed(skipped, _MOST_NAMED)}"
    ]
