"""What differs between our training and the paper's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import keras
import numpy as np

from benthoscope.arrays import Floats
from benthoscope.v1.training_pb2 import PaperTraining, TrainRequest
from benthoscope_training import samples
from benthoscope_training.crops import COMPACT_CROPS, CropStyle
from benthoscope_training.maskrcnn import losses
from benthoscope_training.maskrcnn.trunks import CompactTrunk, PublishedTrunk, Trunk
from benthoscope_training.samples import Marks
from benthoscope_training.trainer import Schedule

_LEARNING_RATE, _WARM_UP_SHARE = 6e-4, 0.06
_MAX_GRADIENT = 5.0
# The defaults of the Mask R-CNN implementation that the paper used.
_PAPER_MOMENTUM, _PAPER_MIN_SCORE = 0.9, 0.7


class Recipe(ABC):
    crops: CropStyle
    lessons: losses.Lessons
    # None: images are held out, and they set the threshold and the size of circles.
    min_score: float | None = None

    @abstractmethod
    def taught(self, marks: Marks) -> Marks: ...

    @abstractmethod
    def scales(self, radii: Floats) -> Sequence[float]: ...

    @abstractmethod
    def trunk(self, resnet: keras.Model, contrast_gain: Callable[[], float]) -> Trunk: ...

    @abstractmethod
    def schedule(self, steps: int) -> Schedule: ...


class _Compact(Recipe):
    crops, lessons = COMPACT_CROPS, losses.COMPACT_LESSONS

    def taught(self, marks: Marks) -> Marks:
        return replace(marks, rejected=samples.hard_negatives(marks.rejected, marks.accepted))

    def scales(self, radii: Floats) -> Sequence[float]:
        return samples.search_scales(radii, self.crops.max_radius_px)

    def trunk(self, resnet: keras.Model, contrast_gain: Callable[[], float]) -> Trunk:
        return CompactTrunk(resnet, contrast_gain())

    def schedule(self, steps: int) -> Schedule:
        warm_up = max(1, round(steps * _WARM_UP_SHARE))
        rate = keras.optimizers.schedules.CosineDecay(
            0.0,
            max(1, steps - warm_up),
            alpha=0.01,
            warmup_target=_LEARNING_RATE,
            warmup_steps=warm_up,
        )
        return Schedule(keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=_MAX_GRADIENT))


class _Published(Recipe):
    lessons, min_score = losses.PUBLISHED_LESSONS, _PAPER_MIN_SCORE

    def __init__(self, settings: PaperTraining) -> None:
        self._settings = settings
        self.crops = CropStyle(
            size=settings.crop_px,
            accepts=settings.crops_per_step,
            max_radius_px=settings.crop_px / 2,
            blur_odds=1,
            blur_sigmas=(0, settings.max_blur),
        )

    def taught(self, marks: Marks) -> Marks:
        """Whatever was not accepted is background."""
        return replace(marks, rejected=np.empty((0, 3)), undecided=np.empty((0, 3)))

    def scales(self, radii: Floats) -> Sequence[float]:
        return [1.0]

    def trunk(self, resnet: keras.Model, contrast_gain: Callable[[], float]) -> Trunk:
        return PublishedTrunk(resnet)

    def schedule(self, steps: int) -> Schedule:
        settings = self._settings
        head_steps = round(steps * settings.head_share)
        rate = keras.optimizers.schedules.PiecewiseConstantDecay(
            [head_steps - 1], [settings.head_rate, settings.final_rate]
        )
        optimizer = keras.optimizers.SGD(rate, _PAPER_MOMENTUM, clipnorm=_MAX_GRADIENT)
        return Schedule(optimizer, head_steps)


def recipe_of(request: TrainRequest) -> Recipe:
    return _Published(request.paper) if request.HasField("paper") else _Compact()
