"""Remembers a volume's deleted images, so that reading their folder again does not bring them back.

They are listed among its skipped files. Taking them off that list lets them in again.
"""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import SkipKind
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.volumes.adding.intake import distinct_name

REASON = "it was deleted from this volume"


class DeletedImages:
    """The deleted images of one volume, as a session sees them."""

    def __init__(self, session: Session, volume_id: int) -> None:
        self.hashes: set[str] = set()
        self.stamps: dict[str, str] = {}  # each file's size and time, by its name
        listed = select(t.SkippedFile.filename, t.SkippedFile.stamp)
        for row in session.execute(listed.filter_by(volume_id=volume_id, kind=SkipKind.DELETED)):
            sha256, _, self.stamps[row.filename] = (row.stamp or "").partition(" ")
            self.hashes.add(sha256)


def remember(session: Session, image: t.Image) -> None:
    namesake = {"volume_id": image.volume_id, "filename": image.filename}
    session.execute(
        delete(t.SkippedFile).filter_by(**namesake).where(t.SkippedFile.kind != SkipKind.DELETED)
    )
    if session.scalar(select(t.SkippedFile.id).filter_by(**namesake)):
        namesake["filename"] = distinct_name(image.filename, image.sha256)
    stamp = f"{image.sha256} {image.origin or ''}"
    entry = namesake | {"reason": REASON, "kind": SkipKind.DELETED, "stamp": stamp}
    insert_missing(session, t.SkippedFile, [entry])


def reopen_videos(session: Session, volume_id: int) -> None:
    """Have the videos that lack a deleted frame read again, when they are next offered."""
    origins = {*DeletedImages(session, volume_id).stamps.values()}
    for video in session.scalars(select(t.Video).filter_by(volume_id=volume_id)):
        if video.origin in origins:
            video.stamp = None
