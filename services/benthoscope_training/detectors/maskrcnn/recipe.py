"""How the compact Mask R-CNN is built and trained."""

from collections.abc import Callable

import keras
import tensorflow as tf

from benthoscope_training.detectors import anchor_losses
from benthoscope_training.detectors.crops import Batch
from benthoscope_training.detectors.maskrcnn.losses import LossConfig, total_loss
from benthoscope_training.detectors.maskrcnn.network import MaskRCNN, MaskRPN
from benthoscope_training.detectors.maskrcnn.trunks import CompactTrunk, Trunk
from benthoscope_training.detectors.recipe import Recipe

_LOSS_CONFIG = LossConfig(
    anchor_losses.by_centre, proposals_per_crop=24, positive_iou=0.45, negative_iou=0.3
)


class MaskRCNNRecipe(Recipe[MaskRPN]):
    weights_file = "maskrcnn-1.npz"

    learns_outlines = True

    def with_heads(self, trunk: Trunk, class_count: int) -> MaskRPN:
        """Complete the network. The paper's recipe calls this with a trunk of its own."""
        return MaskRCNN(trunk, class_count)

    def network(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> MaskRPN:
        return self.with_heads(CompactTrunk(resnet, contrast_gain), class_count)

    def loss(self, network: MaskRPN, batch: Batch) -> tf.Tensor:
        return total_loss(network, _LOSS_CONFIG, batch)

    def contrast_gain(self, measure: Callable[[], float]) -> float:
        return measure()


RECIPE = MaskRCNNRecipe()
