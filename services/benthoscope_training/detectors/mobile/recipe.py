"""How the detector on MobileNetV3 is built and trained."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope.serving.weights import load_weights
from benthoscope_training.backbones.mobilenet import Weights
from benthoscope_training.detectors import anchor_losses, samples
from benthoscope_training.detectors.crops import COMPACT_CROPS, Batch
from benthoscope_training.detectors.maskrcnn.losses import LossConfig, total_loss
from benthoscope_training.detectors.maskrcnn.network import MaskRPN
from benthoscope_training.detectors.maskrcnn.trunks import Trunk
from benthoscope_training.detectors.mobile.trunk import MobileTrunk
from benthoscope_training.detectors.recipe import Recipe

_LOSS_CONFIG = LossConfig(
    anchor_losses.by_peak, proposals_per_crop=16, positive_iou=0.45, negative_iou=0.3
)
# Images are shrunk until the median animal has this radius, unless one in twenty would then fall
# below the second. Beyond that, more pixels cost time and tell the network nothing new.
_MEDIAN_RADIUS_PX, _SMALL_RADIUS_PX = 21, 8


class MobileRecipe(Recipe[MaskRPN]):
    crops = replace(COMPACT_CROPS, zoom=(-0.4, 0.3), blur_odds=0, upright_odds=0.5)
    learning_rate = 5e-4
    weights_file = "mobile-1.npz"
    shrinkings = (0.8, 0.64)
    samples_bare_ground = True

    def __init__(self, with_heads: Callable[[Trunk, int], MaskRPN], learns_outlines: bool) -> None:
        self._with_heads, self.learns_outlines = with_heads, learns_outlines

    def pretrained(self, name: str, weights_dir: Path | None) -> Weights:
        return load_weights(name, weights_dir)

    def network(self, weights: Weights, class_count: int, contrast_gain: float) -> MaskRPN:
        return self._with_heads(MobileTrunk(weights), class_count)

    def loss(self, network: MaskRPN, batch: Batch) -> tf.Tensor:
        return total_loss(network, _LOSS_CONFIG, batch)

    def scales(self, radii: Floats) -> Sequence[float]:
        small, median = np.quantile(radii, [0.05, 0.5])
        first = min(max(_MEDIAN_RADIUS_PX / median, _SMALL_RADIUS_PX / small), 1)
        return samples.scales_from(round(float(first), 3), radii, self.crops.max_radius_px)
