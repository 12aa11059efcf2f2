"""A recipe says how one kind of detector is built and trained."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import keras
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope.serving.weights import load_backbone
from benthoscope_training.detectors import samples
from benthoscope_training.detectors.crops import COMPACT_CROPS, Batch, CropStyle
from benthoscope_training.detectors.network import Network
from benthoscope_training.detectors.samples import Marks
from benthoscope_training.detectors.trainer import Adam, Schedule

N = TypeVar("N", bound=Network)

MAX_GRADIENT_NORM = 5.0
_WARM_UP_SHARE = 0.06


class Recipe(ABC, Generic[N]):
    """A detector must define `network` and `loss`. Everything else has a working default."""

    crops: CropStyle = COMPACT_CROPS
    learning_rate = 6e-4
    # Without a fixed threshold, some images are held out. They set the threshold, and correct the
    # size of detections.
    min_score: float | None = None
    # The file in the model's folder that the next round starts from. Change the name when the
    # layers change, so that weights which no longer fit are not loaded.
    weights_file = "weights-1.npz"
    # Recorded in the manifest as `paper`, so that the detection service searches as the paper did.
    follows_paper = False
    # The search shrinks images by the last of these factors that held-out images allow. With
    # any, it also skips bare ground after a first look, if they allow that.
    shrinkings: Sequence[float] = ()
    # Whether an image without rejects gives a few crops at random places in their stead.
    samples_bare_ground = False
    # Only a network with a mask head can. Any other is taught an outline as its circle.
    learns_outlines = False

    def pretrained(self, name: str, weights_dir: Path | None) -> Any:
        """Return what `network` is built on."""
        return load_backbone(name, weights_dir)

    @abstractmethod
    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float, /) -> N:
        """Build the untrained network on the pretrained ResNet."""

    @abstractmethod
    def loss(self, network: N, batch: Batch) -> tf.Tensor:
        """Return the loss on one batch of crops."""

    def targets(self, marks: Marks) -> Marks:
        """Return those of an image's reviewed regions that the network is trained on."""
        return replace(marks, rejected=samples.hard_negatives(marks.rejected, marks.accepted))

    def contrast_gain(self, measure: Callable[[], float]) -> float:
        """Return the gain for `network`. One that flattens the lighting returns `measure()`."""
        return 1.0

    def scales(self, radii: Floats) -> Sequence[float]:
        """Return the image scales, largest first, at which animals of these radii are sought."""
        return samples.search_scales(radii, self.crops.max_radius_px)

    def schedule(self, network: N, steps: int) -> Schedule:
        """Return the optimiser: Adam, with a short warm-up and a cosine decay."""
        warm_up = max(1, round(steps * _WARM_UP_SHARE))
        rate = keras.optimizers.schedules.CosineDecay(
            0.0,
            max(1, steps - warm_up),
            alpha=0.01,
            warmup_target=self.learning_rate,
            warmup_steps=warm_up,
        )
        return Schedule(Adam(rate, beta_2=0.99, global_clipnorm=MAX_GRADIENT_NORM))
