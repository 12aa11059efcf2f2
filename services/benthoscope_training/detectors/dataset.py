"""Reads a training set's images once, and keeps the windows around its circles on disk."""

import io
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import IO, Any

import numpy as np

from benthoscope.arrays import Floats, Pixels, read_npy
from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.evaluation.stretches import touching
from benthoscope.images.parts import Part, Picture, part_spans
from benthoscope.images.quarantine import quarantine
from benthoscope.images.resample import pad_to_multiple
from benthoscope.images.stored import open_image
from benthoscope.parallel import overlapped
from benthoscope.serving.lighting import POOL, flatten_lighting
from benthoscope.storage import ObjectStore
from benthoscope.v1.training_pb2 import TrainingSet
from benthoscope_training.detectors import samples
from benthoscope_training.detectors.marks import marks_of, mostly_boxes, mostly_outlined
from benthoscope_training.detectors.recipe import Recipe

_TARGET_CONTRAST, _CONTRAST_SAMPLES = 0.45, 100
_BARE_WINDOWS, _BARE_AN_IMAGE = 1000, 20


class Dataset:
    """The training windows, and the held-out ones.

    Their pixels go to the `scratch` file, so that memory does not grow with the number of samples.
    `trained_before` holds the hashes of the images that earlier rounds were trained on.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        store: ObjectStore,
        recipe: Recipe[Any],
        scratch: IO[bytes],
        trained_before: Sequence[str],
    ) -> None:
        self._images, self._recipe, self._style = training_set.images, recipe, recipe.crops
        self._store, self._scratch, self._scratch_lock = store, scratch, threading.Lock()
        self._offsets: list[int] = []
        if not any(image.accepted for image in self._images):
            raise InvalidInputError("There are no accepted samples to train on")
        self.has_rejects = any(image.rejected for image in self._images)
        all_marks = marks_of(training_set, store)
        self.outlined = mostly_outlined(all_marks) if recipe.learns_outlines else []
        self.marks = [recipe.targets(marks.outlining(self.outlined)) for marks in all_marks]
        self.radii = np.concatenate([marks.accepted[:, 2] for marks in self.marks])
        self.is_boxed = mostly_boxes(self._images, self.marks)
        self.scales = recipe.scales(self.radii)
        hashes = [image.image.sha256 for image in self._images]
        stretches = np.array([(image.stretch.first, image.stretch.last) for image in self._images])
        self._is_held_out = np.zeros(len(hashes), bool)
        if recipe.min_score is None and not training_set.holds_none_out:
            self._is_held_out = samples.hold_out(hashes, self.marks, set(trained_before), stretches)
        self._is_trained_on = ~touching(stretches, self._is_held_out)
        trained_now = compress(hashes, self._is_trained_on)
        self.trained_images = sorted({*trained_before, *trained_now})
        self.windows: list[samples.Window] = []
        self._held_out: list[tuple[samples.Window, int]] = []

    def prepare(self, seed: int) -> Iterator[None]:
        """Cut the windows, yielding after each image."""
        rates = samples.sampling_rates(self.marks)

        def windows_of(index: int) -> list[tuple[samples.Window, int]]:
            image = self._images[index]
            foci = self._foci(index, rates, np.random.default_rng([seed, index]))
            # An unreadable image is listed by the search that follows.
            with suppress(UnreadableImageError), quarantine.handling(image.image.sha256):
                if foci:
                    picture = open_image(self._store, image.image)
                    cuts = self._cut(picture, self.marks[index], foci, image.zoom or 1)
                    return [self._keep(replace(window, image=index), cut) for window, cut in cuts]
            return []

        used = np.flatnonzero(self._is_trained_on | self._is_held_out).tolist()
        for kept in overlapped(windows_of, used, lambda i: bool(self._images[i].image.tiles_key)):
            for window, offset in kept:
                if self._is_held_out[window.image]:
                    self._held_out.append((window, offset))
                else:
                    self.windows.append(window)
                    self._offsets.append(offset)
            yield
        if all(window.focus_class is None for window in self.windows):
            raise InvalidInputError("None of the images with accepted samples can be read any more")

    def _foci(
        self, index: int, rates: tuple[Floats, float], rng: np.random.Generator
    ) -> list[samples.Focus]:
        foci = samples.choose_foci(self.marks[index], rates, rng)
        if self._recipe.samples_bare_ground and not self.has_rejects and self._is_trained_on[index]:
            image, zoom = self._images[index].image, self._images[index].zoom or 1
            count = min(_BARE_AN_IMAGE, math.ceil(_BARE_WINDOWS / len(self._images)))
            foci += samples.random_places(image.width * zoom, image.height * zoom, count, rng)
        return foci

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

    def _keep(self, window: samples.Window, pixels: Pixels) -> tuple[samples.Window, int]:
        """Write the window's pixels to the scratch file, and return it with their offset."""
        with self._scratch_lock:
            offset = self._scratch.seek(0, io.SEEK_END)
            np.save(self._scratch, np.ascontiguousarray(pixels))
        return window, offset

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

    def some_held_out(self, most: int) -> list[tuple[samples.Window, Pixels]]:
        """Return held-out windows of the first scale, spread evenly over their images."""
        first = [each for each in self._held_out if each[0].scale == self.scales[0]]
        some = first[:: math.ceil(len(first) / most) or 1]
        return [(window, self._read(offset)) for window, offset in some]

    @property
    def held_out_accepts(self) -> int:
        """The accepts of held-out images and of those that overlap them. None is trained on."""
        return sum(len(marks.accepted) for marks in compress(self.marks, ~self._is_trained_on))

    def _read(self, offset: int) -> Pixels:
        with self._scratch_lock:
            self._scratch.seek(offset)
            return read_npy(self._scratch)
