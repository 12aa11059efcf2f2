"""What differs between the trainings: our Mask R-CNN's, the paper's, and RetinaNet's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope.models.detector_folder import Detector
from benthoscope.v1.training_pb2 import PaperTraining, TrainRequest
from benthoscope_training.detectors import samples
from benthoscope_training.detectors.crops import COMPACT_CROPS, WIDE_CROPS, Batch, CropStyle
from benthoscope_training.detectors.maskrcnn import losses
from benthoscope_training.detectors.maskrcnn.network import MaskRCNN, MaskRPN
from benthoscope_training.detectors.maskrcnn.trunks import CompactTrunk, PublishedTrunk, Trunk
from benthoscope_training.detectors.retinanet.network import RetinaNet
from benthoscope_training.detectors.samples import Marks
from benthoscope_training.detectors.trainer import Schedule

Network = MaskRPN | RetinaNet

_WARM_UP_SHARE = 0.06
_MAX_GRADIENT = 5.0
# The defaults of the Mask R-CNN implementation that the paper used.
_PAPER_MOMENTUM, _PAPER_MIN_SCORE = 0.9, 0.7


class Recipe(ABC):
    crops: CropStyle
    # None: images are held out, and they set the threshold and the size of circles.
    min_score: float | None = None
    # Beside the model folder's own files. It names the layout, so a new layout starts anew.
    weights_file = "maskrcnn-1.npz"
    learning_rate = 6e-4

    def taught(self, marks: Marks) -> Marks:
        return replace(marks, rejected=samples.hard_negatives(marks.rejected, marks.accepted))

    def contrast_gain(self, measure: Callable[[], float]) -> float:
        """Only a network that flattens the lighting needs one."""
        return 1.0

    @abstractmethod
    def scales(self, radii: Floats) -> Sequence[float]: ...

    @abstractmethod
    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> Network: ...

    @abstractmethod
    def loss(self, model: Network, batch: Batch) -> tf.Tensor: ...

    def schedule(self, steps: int) -> Schedule:
        warm_up = max(1, round(steps * _WARM_UP_SHARE))
        rate = keras.optimizers.schedules.CosineDecay(
            0.0,
            max(1, steps - warm_up),
            alpha=0.01,
            warmup_target=self.learning_rate,
            warmup_steps=warm_up,
        )
        return Schedule(keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=_MAX_GRADIENT))


class _TwoStages(Recipe):
    lessons: losses.Lessons

    def __init__(self, detector: str) -> None:
        self._detector = detector

    def _on(self, trunk: Trunk, class_count: int) -> MaskRPN:
        return MaskRPN(trunk) if self._detector == Detector.RPN else MaskRCNN(trunk, class_count)

    def loss(self, model: Network, batch: Batch) -> tf.Tensor:
        return losses.total_loss(model, self.lessons, batch)


class _Compact(_TwoStages):
    crops, lessons = COMPACT_CROPS, losses.COMPACT_LESSONS

    def contrast_gain(self, measure: Callable[[], float]) -> float:
        return measure()

    def scales(self, radii: Floats) -> Sequence[float]:
        return samples.search_scales(radii, self.crops.max_radius_px)

    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> Network:
        return self._on(CompactTrunk(resnet, contrast_gain), class_count)


class _Retina(Recipe):
    crops, weights_file, learning_rate = WIDE_CROPS, "retinanet-1.npz", 4e-4

    def scales(self, radii: Floats) -> Sequence[float]:
        """It shrinks images sooner, to see more of an animal's surroundings."""
        return samples.search_scales(radii, self.crops.max_radius_px, smallest=(0.1, 8))

    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> Network:
        return RetinaNet(resnet, class_count)

    def loss(self, model: Network, batch: Batch) -> tf.Tensor:
        return model.batch_loss(batch)


class _Published(_TwoStages):
    lessons, min_score = losses.PUBLISHED_LESSONS, _PAPER_MIN_SCORE

    def __init__(self, detector: str, settings: PaperTraining) -> None:
        super().__init__(detector)
        self._settings = settings
        self.crops = CropStyle(
            size=settings.crop_px,
            accepts=settings.crops_per_step,
            max_radius_px=settings.crop_px / 2,
            blur_odds=1,
            blur_sigmas=(0, settings.max_blur),
        )

    def taught(self, marks: Marks) -> Marks:
        """Samples are circles, and whatever was not accepted is background."""
        return Marks(marks.accepted, marks.classes, np.empty((0, 3)), np.empty((0, 3)))

    def scales(self, radii: Floats) -> Sequence[float]:
        return [1.0]

    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> Network:
        return self._on(PublishedTrunk(resnet), class_count)

    def schedule(self, steps: int) -> Schedule:
        settings = self._settings
        head_steps = round(steps * settings.head_share)
        rate = keras.optimizers.schedules.PiecewiseConstantDecay(
            [head_steps - 1], [settings.head_rate, settings.final_rate]
        )
        optimizer = keras.optimizers.SGD(rate, _PAPER_MOMENTUM, clipnorm=_MAX_GRADIENT)
        return Schedule(optimizer, head_steps)


def recipe_of(request: TrainRequest) -> Recipe:
    if request.HasField("paper"):
        return _Published(request.detector, request.paper)
    return _Retina() if request.detector == Detector.RETINANET else _Compact(request.detector)
