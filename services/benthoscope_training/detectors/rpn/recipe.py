"""Mask RPN is trained as Mask R-CNN is, without the box and mask heads."""

from benthoscope_training.detectors.maskrcnn.network import MaskRPN
from benthoscope_training.detectors.maskrcnn.recipe import MaskRCNNRecipe
from benthoscope_training.detectors.maskrcnn.trunks import Trunk


class MaskRPNRecipe(MaskRCNNRecipe):
    learns_outlines = False

    def with_heads(self, trunk: Trunk, class_count: int) -> MaskRPN:
        return MaskRPN(trunk)


RECIPE = MaskRPNRecipe()
