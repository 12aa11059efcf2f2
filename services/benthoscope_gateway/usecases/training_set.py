"""A volume's verdicts as what a detector is taught."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import RejectKind, Status
from benthoscope.v1.training_pb2 import TrainingImage, TrainingSet
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.consensus import consensus
from benthoscope_gateway.usecases.images import image_ref
from benthoscope_gateway.usecases.labels import label_names
from benthoscope_gateway.usecases.verdicts import verdicts_by_region


def training_set(session: Session, job: t.Job, single_class: bool) -> TrainingSet:
    """Another volume's samples are rescaled by the cameras' heights, as in UnKnoT."""
    zooms = {job.volume_id: 1.0}
    if job.source_volume_id:
        zooms[job.source_volume_id] = 1 / job.height_ratio
    names = label_names(session, job.volume.project_id)
    reviewed = select(t.Region.image_id).where(
        t.Region.status.in_([Status.ACCEPTED, Status.REJECTED])
    )
    images = (
        select(t.Image)
        .filter_by(unusable=False)
        .where(t.Image.volume_id.in_(zooms), t.Image.id.in_(reviewed))
    )
    classes: dict[str, int] = {}
    authors: set[str] = set()
    entries = []
    for image in session.scalars(images.order_by(t.Image.volume_id, t.Image.filename)):
        entry = TrainingImage(image=image_ref(image), zoom=zooms[image.volume_id])
        regions = session.scalars(
            select(t.Region).filter_by(image_id=image.id).order_by(t.Region.id)
        ).all()
        verdicts = verdicts_by_region(
            session, [r.id for r in regions if r.status != Status.UNREVIEWED]
        )
        for region in regions:
            standing = consensus(verdicts[region.id]).standing
            authors.update(f"{verdict.agent.name} ({verdict.agent.kind})" for verdict in standing)
            # A duplicate shows an animal all the same.
            duplicate = any(verdict.reject_kind == RejectKind.DUPLICATE for verdict in standing)
            if region.status == Status.ACCEPTED:
                circles = entry.accepted
                label = names[region.label_ids[0]] if region.label_ids and not single_class else ""
                entry.classes.append(classes.setdefault(label, len(classes)))
            else:
                circles = (
                    entry.rejected
                    if region.status == Status.REJECTED and not duplicate
                    else entry.undecided
                )
            circles.add(x=region.x, y=region.y, r=region.r)
        entries.append(entry)
    return TrainingSet(
        labels=classes,
        images=entries,
        volume_name=" and ".join(session.get_one(t.Volume, i).name for i in zooms),
        authors=sorted(authors),
    )
