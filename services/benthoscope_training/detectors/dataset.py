"""Reads a training set's images once, and keeps the windows around its circles on disk."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import IO, Any

import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.evaluation.stretches import touching
from benthoscope.geometry.circles import as_array
from benthoscope.geometry.messages import from_message
from benthoscope.geometry.shapes import Shape
from benthoscope.images.parts import Part, Picture, part_spans
from benthoscope.images.quarantine import quarantine
from benthoscope.images.resample import pad_to_multiple
from benthoscope.images.stored import open_image
from benthoscope.serving.lighting import POOL, flatten_lighting
from benthoscope.storage import ObjectStore
from benthoscope.v1.training_pb2 import TrainingImage, TrainingSet
from benthoscope_training.detectors import samples
from benthoscope_training.detectors.recipe import Recipe

_TARGET_CONTRAST, _CONTRAST_SAMPLES = 0.45, 100
_THINNEST = 0.15


class Dataset:
    """The training windows, and the held-out ones.

    Their pixels go to the `scratch` file, so that memory does not grow with the number of samples.
    `trained_before` holds the hashes of the images that earlier rounds were trained on.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        recipe: Recipe[Any],
        scratch: IO[bytes],
        trained_before: Sequence[str],
    ) -> None:
        self._images, self._style = training_set.images, recipe.crops
        self._scratch = scratch
        self._offsets: list[int] = []
        self.marks = [recipe.targets(_marks(image)) for image in training_set.images]
        radii = [r for marks in self.marks for r in marks.accepted[:, 2]]
        if not radii:
            raise InvalidInputError("There are no accepted samples to train on")
        pairs = zip(self._images, self.marks, strict=True)
        boxes = sum(len(_box_sizes(image)) for image, marks in pairs if marks.aspects is not None)
        self.is_boxed = boxes > len(radii) / 2
        self.scales = recipe.scales(np.array(radii))
        hashes = [image.image.sha256 for image in self._images]
        stretches = np.array([(image.stretch.first, image.stretch.last) for image in self._images])
        self._is_held_out = np.zeros(len(hashes), bool)
        if recipe.min_score is None:
            self._is_held_out = samples.hold_out(hashes, self.marks, set(trained_before), stretches)
        self._is_trained_on = ~touching(stretches, self._is_held_out)
        trained_now = compress(hashes, self._is_trained_on)
        self.trained_images = sorted({*trained_before, *trained_now})
        self.windows: list[samples.Window] = []
        self._held_out: list[tuple[samples.Window, int]] = []

    def prepare(self, store: ObjectStore, seed: int) -> Iterator[None]:
        """Cut the windows, yielding after each image."""
        rng = np.random.default_rng(seed)
        rates = samples.sampling_rates(self.marks)
        for index, (image, marks) in enumerate(zip(self._images, self.marks, strict=True)):
            if not (self._is_trained_on[index] or self._is_held_out[index]):
                continue
            if not (foci := samples.choose_foci(marks, rates, rng)):
                continue
            # An unreadable image is listed by the search that follows.
            with suppress(UnreadableImageError), quarantine.handling(image.image.sha256):
                picture = open_image(store, image.image)
                for window, cut in self._cut(picture, marks, foci, image.zoom or 1):
                    self._keep(window, cut, self._is_held_out[index])
            yield
        if all(window.focus_class is None for window in self.windows):
            raise InvalidInputError("None of the images with accepted samples can be read any more")

    def _cut(
        self, picture: Picture, marks: samples.Marks, foci: Sequence[samples.Focus], zoom: float
    ) -> Iterator[tuple[samples.Window, Pixels]]:
        for rows, columns in part_spans(picture):
            part, corner = Part(picture, rows, columns), (columns.start * zoom, rows.start * zoom)
            own = [
                (circle - (*corner, 0), label)
                for circle, label in foci
                if part.owns(*circle[:2] / zoom)
            ]
            if own:
                yield from samples.cut_windows(
                    part.pixels,
                    marks.moved(1, *corner, zoom * max(part.pixels.shape)),
                    own,
                    self.scales,
                    self._style.max_radius_px,
                    self._style.reach,
                    zoom,
                )

    def _keep(self, window: samples.Window, pixels: Pixels, held_out: bool) -> None:
        offset = self._scratch.seek(0, io.SEEK_END)
        np.save(self._scratch, pixels)
        if held_out:
            self._held_out.append((window, offset))
        else:
            self.windows.append(window)
            self._offsets.append(offset)

    def pixels(self, window_index: int) -> Pixels:
        return self._read(self._offsets[window_index])

    def contrast_gain(self) -> float:
        """Return the factor that lifts the survey's typical contrast to the backbone's range."""
        some = range(0, len(self.windows), 1 + len(self.windows) // _CONTRAST_SAMPLES)
        flattened = (flatten_lighting(pad_to_multiple(self.pixels(i), POOL)[None]) for i in some)
        typical = np.median([np.abs(flat.numpy()).mean() for flat in flattened])
        return _TARGET_CONTRAST / max(float(typical), 0.005)

    def held_out(self) -> Iterator[tuple[samples.Window, Pixels]]:
        """Yield the windows of the images that are kept from training."""
        return ((window, self._read(offset)) for window, offset in self._held_out)

    @property
    def held_out_accepts(self) -> int:
        """The accepts of held-out images and of those that overlap them. None is trained on."""
        return sum(len(marks.accepted) for marks in compress(self.marks, ~self._is_trained_on))

    def _read(self, offset: int) -> Pixels:
        self._scratch.seek(offset)
        window: Pixels = np.load(self._scratch)
        return window


def _marks(image: TrainingImage) -> samples.Marks:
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
    classes = np.array(image.classes, np.intp)
    return samples.Marks(accepted, classes, rejected, undecided, aspects if box_sizes else None)


def _box_sizes(image: TrainingImage) -> dict[int, tuple[float, float]]:
    """Return the width and height of each accept that is a box, by its index.

    A detector predicts circles or boxes, so an accept of any other shape counts as its circle.
    """
    # An unfinished training goes on with the samples that it stored, which may be those of 0.4.0.
    sizes = {index: (box.width, box.height) for index, box in image.boxes.items()}
    for index, message in image.geometries.items():
        geometry = from_message(message)
        if geometry.shape == Shape.RECTANGLE:
            sizes[index] = geometry.box.width, geometry.box.height
    return sizes
