"""Turns a volume's verdicts into the training set of a detector."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, RejectKind, Status
from benthoscope.geometry.messages import to_message
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, listed, missing_level_notes
from benthoscope.v1.training_pb2 import TrainingImage, TrainingSet
from benthoscope_gateway.annotations.settling.consensus import consensus
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs.jobs import settings_of, teaching_images
from benthoscope_gateway.labels.main_labels import MainLabelChooser
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.volumes.images import image_ref

_FEW_SAMPLES = 10


def training_set(session: Session, job: t.Job, level: str | None) -> TrainingSet:
    """Collect the reviewed regions of the job's volume, and those of its source volume.

    The source's are rescaled by the ratio of the cameras' heights, as in UnKnoT.
    """
    zooms = {job.volume_id: 1.0}
    if job.source_volume_id:
        zooms[job.source_volume_id] = 1 / job.height_ratio
    taxonomy = taxonomy_of(session, job.volume.project_id)
    names = taxonomy.names_at(level)
    teaching = teaching_images(session, job)
    main_labels = MainLabelChooser(taxonomy, teaching.labels_of_regions().values())
    reviewed = select(t.Region.image_id).where(
        t.Region.status.in_([Status.ACCEPTED, Status.REJECTED])
    )
    images = select(t.Image).where(teaching.condition, t.Image.id.in_(reviewed))
    classes: dict[str, int] = {}
    authors: set[str] = set()
    entries, is_continuous = [], settings_of(job).continuous
    for image in session.scalars(images.order_by(t.Image.volume_id, t.Image.filename)):
        entry = TrainingImage(image=image_ref(image), zoom=zooms[image.volume_id])
        regions = session.scalars(
            select(t.Region).filter_by(image_id=image.id).order_by(t.Region.id)
        ).all()
        verdicts = verdicts_by_region(
            session, [r.id for r in regions if r.status != Status.UNREVIEWED]
        )
        for region in regions:
            standing = consensus(verdicts[region.id], taxonomy).standing
            standing = [verdict for verdict in standing if verdict.origin != Origin.BULK]
            authors.update(f"{verdict.agent.name} ({verdict.agent.kind})" for verdict in standing)
            # A duplicate shows an animal all the same.
            duplicate = any(verdict.reject_kind == RejectKind.DUPLICATE for verdict in standing)
            # What nobody has looked at would teach the detector its own mistakes.
            if region.status == Status.ACCEPTED and not region.is_bulk:
                circles = entry.accepted
                if is_continuous and region.is_unfitted:
                    entry.unfitted.append(len(circles))
                if region.geometry.shape != Shape.CIRCLE:
                    entry.geometries[len(circles)].CopyFrom(to_message(region.geometry))
                is_named = region.label_ids and level != OBJECT
                label = names[main_labels.of(region.label_ids)] if is_named else ""
                entry.classes.append(classes.setdefault(label, len(classes)))
            elif region.status == Status.REJECTED and not duplicate:
                circles = entry.rejected
            else:
                circles = entry.undecided
            circles.add(x=region.x, y=region.y, r=region.r)
        entries.append(entry)
    return TrainingSet(
        labels=classes,
        images=entries,
        volume_name=" and ".join(session.get_one(t.Volume, i).name for i in zooms),
        authors=sorted(authors),
    )


def class_notes(samples: TrainingSet, taxonomy: Taxonomy, level: str | None) -> list[str]:
    """Warn of labels outside the level, and of rare ones. The detector learns them all the same."""
    counts = Counter(samples.labels[index] for image in samples.images for index in image.classes)
    labels = (label for name in counts if (label := taxonomy.find(name)))
    notes = missing_level_notes(taxonomy.outside(labels, level), level)
    if rare := [f"{name} ({n})" for name, n in sorted(counts.items()) if name and n < _FEW_SAMPLES]:
        notes.append(
            f"These classes have too few samples to be learnt well: {listed(rare)}. "
            "Accept more, or train at a coarser level"
        )
    return notes
