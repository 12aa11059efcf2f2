"""The full-size feature pyramid and heads that the paper's Mask R-CNN has."""

import keras
import tensorflow as tf
from keras import layers

from benthoscope_training.backbones import standardised
from benthoscope_training.backbones.resnet import ResNet
from benthoscope_training.detectors.maskrcnn.layout import Layout, Scoring
from benthoscope_training.detectors.maskrcnn.trunks import Trunk, top_down

PAPER = Layout(
    channels=256,
    strides=(4, 8, 16, 32, 64),
    anchor_sides=(32.0, 64.0, 128.0, 256.0, 512.0),
    anchor_ratios=(0.5, 1.0, 2.0),
    pooled_side=56.0,
    pooled_levels=4,
    rpn_channels=512,
    box_units=1024,
    box_context=1.0,
    mask_convs=4,
    mask_channels=256,
    mask_pool=14,
    pixels_per_proposal=1000,
    pixels_per_detection=10_000,
    max_overlap=0.3,
    scoring=Scoring.SECOND_STAGE,
    trims_masks=False,
)


class PaperTrunk(Trunk):
    """The whole ResNet, and the pyramid of Lin et al. 2017."""

    layout = PAPER

    def __init__(self, resnet: keras.Model) -> None:
        super().__init__(name="trunk")
        self.backbone = ResNet(resnet, stages=4)
        self.laterals = [layers.Conv2D(PAPER.channels, 1) for _ in range(4)]
        self.outputs = [layers.Conv2D(PAPER.channels, 3, padding="same") for _ in range(4)]

    def call(self, images: tf.Tensor, contrast: tf.Tensor) -> list[tf.Tensor]:
        stages = self.backbone(standardised(images) * contrast)
        merged = top_down([conv(stage) for conv, stage in zip(self.laterals, stages, strict=True)])
        levels = [conv(level) for conv, level in zip(self.outputs, merged, strict=True)]
        return [*levels, levels[-1][:, ::2, ::2]]
