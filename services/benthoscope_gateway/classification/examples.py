"""Turns a volume's labels into a classifier's training examples."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.naming import Learning
from benthoscope.api.review import Decision
from benthoscope.errors import ConflictError, InvalidInputError, TooLargeError
from benthoscope.images.decoding import is_mosaic
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, listed, missing_level_notes
from benthoscope.models.classifier_folder import MAX_CLASSES
from benthoscope.v1.common_pb2 import Crop
from benthoscope.v1.training_pb2 import Example, Examples
from benthoscope_gateway.classification import class_counts
from benthoscope_gateway.classification.crops import crop_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.labels.main_labels import MainLabelChooser
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.models.teaching import TeachingImages

MIN_EXAMPLES, _MAX_EXAMPLES = 5, 20_000
# Crops in one such square of a mosaic are held out together.
_SQUARE_PX = 4096


def plan_examples(session: Session, volume: t.Volume, learning: Learning) -> Examples:
    """Choose the classes and their examples. The examples have no embeddings yet."""
    taxonomy = taxonomy_of(session, volume.project_id)
    if (level := learning.level and taxonomy.level(learning.level)) == OBJECT:
        raise InvalidInputError("At the level object there is one class, and nothing to tell apart")
    at_level = {key: taxonomy.at_level(key, level) or key for key in taxonomy.nodes}
    teaching = TeachingImages(session, volume.project_id, [volume.id])
    if learning.whole_images:
        given = _labels_of_images(session, teaching, taxonomy)
    else:
        given = teaching.labels_of_regions()
        main_labels = MainLabelChooser(taxonomy, given.values())
        given = {key: {main_labels.of(labels)} for key, labels in given.items()}
    labelled = {key: {at_level[label] for label in labels} for key, labels in given.items()}
    counts = Counter(label for labels in labelled.values() for label in labels)
    class_of = class_counts.rolled_up(counts, taxonomy, MIN_EXAMPLES)
    notes = missing_level_notes(taxonomy.outside(counts, level), level)
    notes += _rare_notes(counts, class_of, taxonomy) + teaching.notes()
    classes = sorted({label for label in class_of.values() if label}, key=taxonomy.name)
    if len(classes) < 2:
        what = "images" if learning.whole_images else "annotations"
        need = f"A classifier needs two labels with {MIN_EXAMPLES} {what} each"
        raise ConflictError(". ".join([need, *notes]))
    if len(classes) > MAX_CLASSES:
        raise TooLargeError(
            f"That is {len(classes):,} classes, and the limit is {MAX_CLASSES}. Choose a level"
        )
    numbers = {label: number for number, label in enumerate(classes)}
    targets = []
    for key, labels in sorted(labelled.items()):
        own_classes = filter(None, (class_of[label] for label in labels))
        if own := sorted({numbers[each] for each in own_classes}):
            targets.append((key, own))
    drawn = class_counts.draw_examples(
        [own for _, own in targets], learning.per_class, _MAX_EXAMPLES, learning.seed
    )
    if len(drawn) < len(targets) and not learning.per_class:
        notes.append(
            f"Learnt from {len(drawn):,} of {len(targets):,}, with fewer of the common labels"
        )
    examples = _examples(session, dict(targets[i] for i in drawn), learning.whole_images)
    having = Counter(number for example in examples for number in example.classes)
    if everywhere := [taxonomy.name(classes[n]) for n in having if having[n] == len(examples)]:
        unlearnt = f"No example is without {listed(everywhere)}, so that cannot be learnt"
        if len(everywhere) == len(classes):
            raise ConflictError(unlearnt)
        notes.append(unlearnt)
    if len({example.group for example in examples}) == 1:
        raise ConflictError("A classifier needs examples from two images or more")
    return Examples(
        labels=map(taxonomy.name, classes),
        examples=examples,
        volume_name=volume.name,
        authors=_authors(session, volume, learning.whole_images),
        level=level or "",
        notes=notes,
    )


def readable_part(plan: Examples) -> Examples:
    """Return the examples that could be embedded, and the classes that still have some."""
    kept = [example for example in plan.examples if example.crop.embedding]
    classes = sorted({number for example in kept for number in example.classes})
    if len(classes) < 2:
        raise InvalidInputError("Too few of the examples' images can be read any more")
    lost = [name for number, name in enumerate(plan.labels) if number not in classes]
    notes = list(plan.notes)
    if missing := len(plan.examples) - len(kept):
        with_them = f", and with them {listed(lost)}" if lost else ""
        notes.append(f"Left out {missing:,} examples whose images cannot be read{with_them}")
    for example in kept:
        example.classes[:] = map(classes.index, list(example.classes))
    return Examples(
        labels=[plan.labels[number] for number in classes],
        examples=kept,
        volume_name=plan.volume_name,
        authors=plan.authors,
        level=plan.level,
        notes=notes,
    )


def _labels_of_images(
    session: Session, teaching: TeachingImages, taxonomy: Taxonomy
) -> dict[int, set[int]]:
    """Return each image's labels: its own, and those of its annotations."""
    queries = (
        select(t.Image.id, t.RegionLabel.label_id).join_from(t.RegionLabel, t.Region).join(t.Image),
        select(t.Image.id, t.ImageLabel.label_id).join_from(t.ImageLabel, t.Image),
    )
    given = defaultdict(set)
    for query in queries:
        for image_id, label_id in session.execute(query.where(teaching.condition)):
            if label_id not in taxonomy.tags:
                given[image_id].add(label_id)
    return given


def _rare_notes(
    counts: Mapping[int, int], class_of: Mapping[int, int | None], taxonomy: Taxonomy
) -> list[str]:
    rolled, dropped = [], []
    for label in sorted(counts, key=taxonomy.name):
        name = f"{taxonomy.name(label)} ({counts[label]})"
        if not (coarser := class_of[label]):
            dropped.append(name)
        elif coarser != label:
            rolled.append(f"{name} as {taxonomy.name(coarser)}")
    start = f"With fewer than {MIN_EXAMPLES} examples, these are"
    fates = (("learnt at a coarser level", rolled), ("left out", dropped))
    return [f"{start} {fate}: {listed(names, MAX_CLASSES)}" for fate, names in fates if names]


def _examples(
    session: Session, classes: Mapping[int, Sequence[int]], whole_images: bool
) -> list[Example]:
    return [
        Example(crop=crop, classes=classes[key], group=_group(image, crop))
        for ids in in_chunks(classes)
        for key, crop, image in _crops(session, ids, whole_images)
    ]


def _group(image: t.Image, crop: Crop) -> str:
    if is_mosaic(image.width, image.height):
        return f"{image.id} {crop.circle.x // _SQUARE_PX} {crop.circle.y // _SQUARE_PX}"
    return str(image.id)


def _crops(
    session: Session, ids: Collection[int], whole_images: bool
) -> list[tuple[int, Crop, t.Image]]:
    if whole_images:
        images = session.scalars(select(t.Image).where(t.Image.id.in_(ids)).order_by(t.Image.id))
        return [(image.id, Crop(image_id=image.id), image) for image in images]
    regions = session.scalars(select(t.Region).where(t.Region.id.in_(ids)).order_by(t.Region.id))
    return [(region.id, crop_of(region), region.image) for region in regions]


def _authors(session: Session, volume: t.Volume, whole_images: bool) -> list[str]:
    ids = select(t.Verdict.agent_id).filter_by(volume_id=volume.id, decision=Decision.ACCEPT)
    taggers = select(t.ImageLabel.agent_id).join(t.Image).where(t.Image.volume_id == volume.id)
    agents = select(t.Agent).where(t.Agent.id.in_(ids.union(taggers) if whole_images else ids))
    return sorted(f"{agent.name} ({agent.kind})" for agent in session.scalars(agents))
