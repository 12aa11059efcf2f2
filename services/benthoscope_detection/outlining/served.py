"""The served segmenter at work on stored images."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from cachetools import LRUCache, cachedmethod

from benthoscope.arrays import Floats, Pixels
from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.geometry.messages import from_message, to_message
from benthoscope.geometry.shapes import Box
from benthoscope.images.decoding import MAX_DECODED_PIXELS
from benthoscope.images.parts import Picture
from benthoscope.images.patches import cut_patch
from benthoscope.images.pyramid import Tiles
from benthoscope.images.stored import open_image, working_on
from benthoscope.models.segmenter import CROP_PX, ENCODE, MASK_STRIDE, PROMPT, SEGMENTER_KEY, Role
from benthoscope.serving.host import ModelHost
from benthoscope.storage import ObjectStore
from benthoscope.v1 import outlines_pb2 as messages
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope_detection.outlining.crops import Crop
from benthoscope_detection.outlining.masks import Mask
from benthoscope_detection.outlining.outliner import Click, Outline, Outliner, Prompt

# An encoded crop takes 6 MB with its answers. One animal needs at most three.
_CACHED_CROPS, _CACHED_ANSWERS, _CROPS_AN_ANIMAL = 16, 10, 3
# That holds the largest image, or four smaller ones.
_CACHED_BYTES, _CACHED_IMAGES = 3 * MAX_DECODED_PIXELS, 4
_NO_PRIOR = np.zeros([CROP_PX // MASK_STRIDE] * 2, np.float32)


class EncodedCrop:
    def __init__(self, models: ModelHost, pixels: Pixels) -> None:
        self._models, self.pixels = models, pixels
        self._features = models.predict(SEGMENTER_KEY, {"pixels": pixels}, ENCODE)
        # Each further click begins with the prompts of the first.
        self._answers: LRUCache[Any, list[Mask]] = LRUCache(_CACHED_ANSWERS)
        self._lock = threading.Lock()

    @cachedmethod(
        lambda self: self._answers,
        key=lambda _, points, roles, prior=None: (
            (points.tobytes(), *roles, prior and prior.logits.tobytes())
        ),
        lock=lambda self: self._lock,
    )
    def masks(self, points: Floats, roles: Sequence[Role], prior: Mask | None = None) -> list[Mask]:
        asked = {
            "points": points.astype(np.float32),
            "roles": np.array(roles, np.int32),
            "prior": _NO_PRIOR if prior is None else prior.logits,
            "has_prior": np.float32(prior is not None),
        }
        outputs = self._models.predict(SEGMENTER_KEY, {**self._features, **asked}, PROMPT)
        return [*map(Mask, outputs["masks"], outputs["scores"].tolist())]


class Outlining:
    """It remembers the images and crops of the last clicks. That only saves time."""

    def __init__(self, store: ObjectStore, models: ModelHost) -> None:
        self._store, self._models = store, models
        self._pictures: LRUCache[Any, Picture] = LRUCache(_CACHED_BYTES, _bytes_of)
        self._crops: LRUCache[Any, EncodedCrop] = LRUCache(_CACHED_CROPS)
        # A quick second click waits for the first one's crop, and does not encode it again.
        self._cached = threading.Condition()

    def prepare(self) -> None:
        """Load the graph and run it once, since a first run takes seconds."""
        self._models.require_server()
        if not self._models.is_loaded(SEGMENTER_KEY):
            blank = EncodedCrop(self._models, np.zeros((CROP_PX, CROP_PX, 3), np.uint8))
            blank.masks(np.zeros((1, 2)), [Role.INSIDE])

    def one(self, image: ImageRef, asked: messages.Prompt) -> messages.Outline:
        clicks = [Click(click.x, click.y, click.inside) for click in asked.clicks]
        prompt = Prompt(clicks, Box(*asked.box) if asked.box else None, asked.radius or None)
        outliner = Outliner((image.height, image.width), partial(self._encoded, image))
        try:
            return _message(outliner.outline(_on_image(prompt, image)))
        except UnreadableImageError as error:
            raise InvalidInputError(f"The image cannot be read: {error}") from error

    def group(self, group: messages.ShapesInImage) -> messages.OutlineAllResponse:
        image = group.image
        prompts = [
            _on_image(Prompt.of_shape(from_message(shape), radius or None), image)
            for shape, radius in zip(group.shapes, group.radii, strict=True)
        ]
        try:
            with working_on(self._store, image) as picture:
                look: Callable[[Crop], EncodedCrop] = partial(self._encode, picture)
                outliner = Outliner((image.height, image.width), lru_cache(_CROPS_AN_ANIMAL)(look))
                outlines = outliner.outline_all(prompts)
        except UnreadableImageError as error:
            return messages.OutlineAllResponse(skipped_reason=str(error))
        return messages.OutlineAllResponse(outlines=map(_message, outlines))

    @cachedmethod(
        lambda self: self._crops,
        key=lambda _, image, crop: (*_identity(image), crop),
        condition=lambda self: self._cached,
    )
    def _encoded(self, image: ImageRef, crop: Crop) -> EncodedCrop:
        return self._encode(self._picture(image), crop)

    @cachedmethod(
        lambda self: self._pictures,
        key=lambda _, image: _identity(image),
        condition=lambda self: self._cached,
    )
    def _picture(self, image: ImageRef) -> Picture:
        return open_image(self._store, image)

    def _encode(self, picture: Picture, crop: Crop) -> EncodedCrop:
        return EncodedCrop(self._models, cut_patch(picture, *crop.middle, crop.side, CROP_PX))


def _identity(image: ImageRef) -> tuple[str, str, str, float]:
    return image.key, image.sha256, image.tiles_key, image.white_level


def _bytes_of(picture: Picture) -> int:
    held = picture.nbytes if isinstance(picture, Tiles) else int(np.prod(picture.shape))
    return max(held, _CACHED_BYTES // _CACHED_IMAGES)


def _on_image(prompt: Prompt, image: ImageRef) -> Prompt:
    """Move onto the image what lies beyond it, as a part of an annotation may."""
    clicks = [
        Click(min(max(x, 0), image.width), min(max(y, 0), image.height), inside)
        for x, y, inside in prompt.clicks
    ]
    box = prompt.box.cut_to(image.width, image.height) if prompt.box else None
    return replace(prompt, clicks=clicks, box=box)


def _message(outline: Outline) -> messages.Outline:
    geometry = to_message(outline.geometry) if outline.geometry else None
    return messages.Outline(geometry=geometry, doubt=outline.doubt)
