"""Deleting one image, with all that lies on it.

Frames and their overlap are worked out anew, and an audit goes on among the other images, just as
if this one had been excluded.
"""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.api.removal import ImageDeletion
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError
from benthoscope_gateway.annotations.sample_points import revise
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock, lock_name
from benthoscope_gateway.removal.obstacles import running_work
from benthoscope_gateway.volumes.adding import deleted_images
from benthoscope_gateway.volumes.deletion import free_later
from benthoscope_gateway.volumes.leftovers import Leftovers


def consequences(session: Session, image: t.Image) -> ImageDeletion:
    annotations = select(func.count(t.Region.id)).filter_by(
        image_id=image.id, status=Status.ACCEPTED
    )
    audited = select(t.AuditUnit.id).filter_by(image_id=image.id)
    labelled = select(func.count(t.SamplePoint.label_id)).filter_by(image_id=image.id)
    return ImageDeletion(
        obstacle=_obstacle(session, image),
        annotations=session.scalars(annotations).one(),
        labelled_points=session.scalars(labelled).one(),
        is_audited=bool(
            session.scalar(audited.where(t.AuditUnit.done_by_id.is_not(None)).limit(1))
        ),
        is_read_in_place=not _is_a_copy(image),
    )


def delete_image(backends: Backends, volume_id: int, image_id: int) -> None:
    with backends.db.writing() as session:
        volume = lock(session, t.Volume, volume_id)
        image = lock(session, t.Image, image_id)
        if obstacle := _obstacle(session, image):
            raise ConflictError(obstacle)
        leftovers = _objects_of(session, image)
        region_ids = session.scalars(select(t.Region.id).filter_by(image_id=image.id)).all()
        deleted_images.remember(session, image)
        _leave_triages(session, image)
        revise(session, select(t.SamplePoint.survey_id).filter_by(image_id=image.id))
        session.execute(delete(t.Image).filter_by(id=image.id))
        # `record_changes` finds the volume through the regions, which are gone.
        lock_name(session, f"changes of volume {volume.id}")
        session.add(t.RegionChange(volume_id=volume.id, region_ids=list(region_ids)))
    cut_here = f"{volume.key}/patches"
    own = f"{cut_here}/{image_id}-"
    leftovers.keys += [key for key in backends.store.keys_under(cut_here) if key.startswith(own)]
    free_later(backends, leftovers)


def _obstacle(session: Session, image: t.Image) -> str | None:
    asked = select(t.Triage.id).join(t.TriageItem).where(t.TriageItem.image_id == image.id)
    if triage_id := session.scalar(asked.where(t.Triage.finished_at.is_(None)).limit(1)):
        return f"Triage {triage_id} is still asking about this image. Finish or discard it first"
    holders = select(t.TestSet.name).join(t.TestImage).where(t.TestImage.image_id == image.id)
    if name := session.scalar(holders.limit(1)):
        return f"This image is in the test set {name}, which is frozen. Delete that first"
    return running_work(session, image.volume)


def _is_a_copy(image: t.Image) -> bool:
    return image.key.startswith(f"{image.volume.key}/")


def _objects_of(session: Session, image: t.Image) -> Leftovers:
    keys = [image.key] if _is_a_copy(image) else []
    for column in (t.Region.patch_key, t.TaskImage.novelty_key):
        named = select(column).filter_by(image_id=image.id).distinct()
        keys += filter(None, session.scalars(named))
    volume = image.volume
    return Leftovers(
        collection=volume.collection, keys=keys, folders=[volume.tiles_key(image.sha256)]
    )


def _leave_triages(session: Session, image: t.Image) -> None:
    """Take the image's items off the counts of finished triages. One without others goes too."""
    item = t.TriageItem
    is_asked = item.known.is_(None) | item.ruled_by_id.is_not(None)  # Gold items are not counted.
    counts = select(item.triage_id, func.count()).where(item.image_id == image.id, is_asked)
    for triage_id, count in session.execute(counts.group_by(item.triage_id)).all():
        triage = lock(session, t.Triage, triage_id)
        triage.item_count -= count
        if triage.item_count <= 0:
            session.delete(triage)
    session.flush()
