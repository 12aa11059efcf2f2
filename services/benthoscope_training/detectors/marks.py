"""Reads what a training set says of each image as `Marks`, with a size for each point."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.errors import UnreadableImageError
from benthoscope.geometry.circles import as_array
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.shapes import MIN_RADIUS_PX, Shape
from benthoscope.images.quarantine import quarantine
from benthoscope.images.stored import open_image
from benthoscope.storage import ObjectStore
from benthoscope.v1.training_pb2 import TrainingImage, TrainingSet
from benthoscope_training.detectors import points
from benthoscope_training.detectors.samples import Marks

_THINNEST = 0.15
# So many images, and points in each, tell the size of animals that nobody has given one.
_MEASURED_IMAGES, _MEASURED_AN_IMAGE = 24, 12
_FEWEST_PROFILES = _FEWEST_OUTLINES = _FEWEST_FITTED = 10


def marks_of(training_set: TrainingSet, store: ObjectStore) -> list[Marks]:
    """Return each image's marks, in its pixels after its zoom."""
    all_marks = [_marks(image) for image in training_set.images]
    if any(marks.is_guessed is not None for marks in all_marks):
        radii = _radii_for_points(training_set, all_marks, store)
        for marks in all_marks:
            if marks.is_guessed is not None:
                marks.accepted[marks.is_guessed, 2] = radii[marks.classes[marks.is_guessed]]
    unfitted = [image.unfitted for image in training_set.images]
    # Guessed sizes give way to fitted ones, but are better than none.
    if sum(len(marks.accepted) for marks in all_marks) - sum(map(len, unfitted)) < _FEWEST_FITTED:
        return all_marks
    return [*map(_with_guesses, all_marks, unfitted)]


def _with_guesses(marks: Marks, indices: Sequence[int]) -> Marks:
    if not indices:
        return marks
    is_guessed = np.isin(np.arange(len(marks.accepted)), indices)
    if marks.is_guessed is not None:
        is_guessed |= marks.is_guessed
    return replace(marks, is_guessed=is_guessed)


def mostly_boxes(images: Sequence[TrainingImage], all_marks: Sequence[Marks]) -> bool:
    """Return whether most of the accepts that have a size are taught as boxes."""
    pairs = zip(images, all_marks, strict=True)
    boxes = sum(len(_box_sizes(image)) for image, marks in pairs if marks.aspects is not None)
    return boxes > sum(len(image.accepted) - len(_points(image)) for image in images) / 2


def mostly_outlined(all_marks: Sequence[Marks]) -> list[int]:
    """Return the classes whose masks are learnt from enough outlines, and mostly from those."""
    accepts = Counter(index for marks in all_marks for index in marks.classes.tolist())
    outlined = Counter(int(marks.classes[key]) for marks in all_marks for key in marks.outlines)
    return sorted(
        index
        for index, count in outlined.items()
        if count >= _FEWEST_OUTLINES and count > accepts[index] / 2
    )


def _marks(image: TrainingImage) -> Marks:
    accepted, rejected, undecided = (
        as_array(circles) * (image.zoom or 1)
        for circles in (image.accepted, image.rejected, image.undecided)
    )
    aspects = np.ones((len(accepted), 2))
    box_sizes = _box_sizes(image)
    for index, size in box_sizes.items():
        # A tiny box is grown, as its circle is.
        halves = np.array(size) / 2 / image.accepted[index].r
        aspects[index] = np.maximum(halves / min(halves.max(), 1), _THINNEST)
    is_guessed = np.isin(np.arange(len(accepted)), _points(image))
    return Marks(
        accepted,
        np.array(image.classes, np.intp),
        rejected,
        undecided,
        aspects if box_sizes else None,
        is_guessed if is_guessed.any() else None,
        _outlines(image),
    )


def _outlines(image: TrainingImage) -> dict[int, Floats]:
    """Return the vertices of each polygon or ellipse, in radii from its circle's centre."""
    return {
        index: (from_message(message).vertices - (circle.x, circle.y)) / circle.r
        for index, message in image.geometries.items()
        if message.shape in (Shape.POLYGON, Shape.ELLIPSE) and (circle := image.accepted[index])
    }


def _points(image: TrainingImage) -> list[int]:
    return [index for index, geometry in image.geometries.items() if geometry.shape == Shape.POINT]


def _box_sizes(image: TrainingImage) -> dict[int, tuple[float, float]]:
    """Return the width and height of each accept that is a box, by its index."""
    # An unfinished training goes on with the samples that it stored, which may be those of 0.4.0.
    sizes = {index: (box.width, box.height) for index, box in image.boxes.items()}
    for index, message in image.geometries.items():
        geometry = from_message(message)
        if geometry.shape == Shape.RECTANGLE:
            sizes[index] = geometry.box.width, geometry.box.height
    return sizes


def _radii_for_points(
    training_set: TrainingSet, all_marks: Sequence[Marks], store: ObjectStore
) -> Floats:
    """Return the radius that each class's points are taught with."""
    radii, classes = [], []
    for marks in all_marks:
        is_sized = slice(None) if marks.is_guessed is None else ~marks.is_guessed
        radii += marks.accepted[is_sized, 2].tolist()
        classes += marks.classes[is_sized].tolist()
    class_count = len(training_set.labels)
    if len(radii) >= points.FEWEST_SIZES:
        return points.usual_radii(np.array(radii), np.array(classes), class_count)
    return _measured_radii(training_set.images, class_count, store)


def _measured_radii(
    images: Sequence[TrainingImage], class_count: int, store: ObjectStore
) -> Floats:
    """Return each class's radius, as the pixels around its points show it."""
    profiles, zooms = defaultdict(list), []
    pointed = [image for image in images if _points(image)]
    for image in pointed[:: 1 + len(pointed) // _MEASURED_IMAGES]:
        with suppress(UnreadableImageError), quarantine.handling(image.image.sha256):
            picture = open_image(store, image.image)
            for index in sorted(_points(image))[:_MEASURED_AN_IMAGE]:
                place = image.accepted[index]
                profiles[image.classes[index]].append(
                    points.edge_profile(picture, place.x, place.y)
                )
                zooms.append(image.zoom or 1)
    if not zooms:
        return np.full(class_count, MIN_RADIUS_PX)  # Training goes on to say that none can be read.
    of_all = [profile for own in profiles.values() for profile in own]
    by_class = (profiles[index] for index in range(class_count))
    enough = (own if len(own) >= _FEWEST_PROFILES else of_all for own in by_class)
    return np.array([points.radius_from_profiles(np.array(e)) * np.median(zooms) for e in enough])
