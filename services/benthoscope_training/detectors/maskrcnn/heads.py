"""The layers that read the feature pyramid."""

import math

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.maskrcnn.layout import Layout

MASK_SIZE = 28
_BOX_POOL = 7
PRIOR_LOGIT = math.log(0.01 / 0.99)
_DISC = np.hypot(*(np.indices((MASK_SIZE, MASK_SIZE)) + 0.5 - MASK_SIZE / 2)) <= MASK_SIZE / 2


def disc_masks(boxes: tf.Tensor) -> tf.Tensor:
    """For a network that has no mask head."""
    return tf.tile(_DISC[None].astype(np.float32), [tf.shape(boxes)[0], 1, 1])


def _small_weights() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.005)


class RegionProposalNetwork(keras.layers.Layer):
    """Objectness logits (batch, anchors) and box deltas (batch, anchors, 4)."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(name="rpn")
        self.hidden = layers.Conv2D(layout.rpn_channels, 3, padding="same", activation="relu")
        outputs = 5 * len(layout.anchor_ratios)
        self.output_conv = layers.Conv2D(outputs, 1, kernel_initializer=_small_weights())

    def call(self, pyramid: list[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        batch = tf.shape(pyramid[0])[0]
        levels = [tf.reshape(self.output_conv(self.hidden(p)), [batch, -1, 5]) for p in pyramid]
        outputs = tf.concat(levels, axis=1)
        return outputs[..., 0] + PRIOR_LOGIT, outputs[..., 1:]


class BoxHead(keras.layers.Layer):
    """Class logits, with the background at 0, and box deltas."""

    def __init__(self, layout: Layout, class_count: int) -> None:
        super().__init__(name="box_head")
        self.layout = layout
        self.hidden = [layers.Dense(layout.box_units, activation="relu") for _ in range(2)]
        self.classes = layers.Dense(class_count + 1, kernel_initializer=_small_weights())
        self.deltas = layers.Dense(4, kernel_initializer=_small_weights())

    def call(
        self, pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        seen = box_ops.grown(boxes, self.layout.box_context)
        pooled = box_ops.roi_align(pyramid, self.layout, seen, image_index, _BOX_POOL)
        features = tf.reshape(pooled, [-1, _BOX_POOL**2 * self.layout.channels])
        for dense in self.hidden:
            features = dense(features)
        return self.classes(features), self.deltas(features) / 4


class MaskHead(keras.layers.Layer):
    """Logits of one MASK_SIZE square a box. All classes share it."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(name="mask_head")
        self.layout = layout
        self.convs = [
            layers.Conv2D(
                layout.mask_channels,
                3,
                padding="same",
                activation="relu",
                kernel_initializer="he_normal",
            )
            for _ in range(layout.mask_convs)
        ]
        self.upscaling = MASK_SIZE // layout.mask_pool
        self.subpixels = layers.Conv2D(self.upscaling**2, 1)

    def call(self, pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor) -> tf.Tensor:
        layout = self.layout
        features = box_ops.roi_align(pyramid, layout, boxes, image_index, layout.mask_pool)
        # oneDNN's convolution fails on an empty batch, which bare seabed gives, so add a blank.
        features = tf.pad(features, [[0, 1], [0, 0], [0, 0], [0, 0]])
        for conv in self.convs:
            features = conv(features)
        return tf.nn.depth_to_space(self.subpixels(features), self.upscaling)[:-1, ..., 0]
