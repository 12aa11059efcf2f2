"""The layers that read the feature pyramid."""

import keras
import tensorflow as tf
from keras import layers

from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.maskrcnn.layout import Layout
from benthoscope_training.detectors.network import MASK_SIZE, PRIOR_LOGIT

_BOX_POOL = 7
_EDGE_CHANNELS = 16


def roi_align(
    pyramid: list[tf.Tensor], layout: Layout, boxes: tf.Tensor, image_index: tf.Tensor, size: int
) -> tf.Tensor:
    """Sample each box bilinearly at the centres of size x size bins, on the level that suits it."""
    ideal = tf.floor(tf.math.log(box_ops.side(boxes) / layout.pooled_side) / tf.math.log(2.0))
    level_of = tf.cast(tf.clip_by_value(ideal, 0, layout.pooled_levels - 1), tf.int32)
    bin_centres = tf.gather(
        box_ops.corners(box_ops.grown(boxes, 1 - 1 / size)), [1, 0, 3, 2], axis=1
    )
    positions, pooled = [], []
    for level, features in enumerate(pyramid[: layout.pooled_levels]):
        chosen = tf.cast(tf.where(level_of == level)[:, 0], tf.int32)
        cells = (tf.gather(bin_centres, chosen) - layout.first_centre_px) / layout.strides[level]
        last_cell = tf.maximum(tf.cast(tf.shape(features)[1:3] - 1, tf.float32), 1)
        windows = cells / tf.tile(last_cell, [2])
        owners = tf.gather(image_index, chosen)
        pooled.append(tf.image.crop_and_resize(features, windows, owners, [size, size]))
        positions.append(chosen)
    return tf.gather(tf.concat(pooled, 0), tf.math.invert_permutation(tf.concat(positions, 0)))


def _small_weights() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.005)


class RegionProposalNetwork(keras.layers.Layer):
    """Predicts objectness logits (batch, anchors) and box deltas (batch, anchors, 4)."""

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
    """Predicts class logits, with the background at 0, and box deltas."""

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
        pooled = roi_align(pyramid, self.layout, seen, image_index, _BOX_POOL)
        features = tf.reshape(pooled, [-1, _BOX_POOL**2 * self.layout.channels])
        for dense in self.hidden:
            features = dense(features)
        return self.classes(features), self.deltas(features) / 4


class MaskHead(keras.layers.Layer):
    """Predicts the logits of a MASK_SIZE square for each box. All classes share the head."""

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
        features = roi_align(pyramid, layout, boxes, image_index, layout.mask_pool)
        # oneDNN's convolution fails on an empty batch, which bare seabed gives, so add a blank.
        features = tf.pad(features, [[0, 1], [0, 0], [0, 0], [0, 0]])
        for conv in self.convs:
            features = conv(features)
        return tf.nn.depth_to_space(self.subpixels(features), self.upscaling)[:-1, ..., 0]


class EdgeHead(keras.layers.Layer):
    """Moves a mask's edge onto the animal's, which features at stride 8 are too coarse to show."""

    def __init__(self) -> None:
        super().__init__(name="edge_head")
        # They work on cells of 2 x 2 pixels, where few layers see far.
        self.convs = [
            layers.Conv2D(
                _EDGE_CHANNELS, 3, padding="same", activation="relu", kernel_initializer="he_normal"
            )
            for _ in range(3)
        ]
        self.subpixels = layers.Conv2D(4, 1, kernel_initializer=_small_weights())

    def call(
        self, logits: tf.Tensor, images: tf.Tensor, boxes: tf.Tensor, image_index: tf.Tensor
    ) -> tf.Tensor:
        bin_centres = box_ops.corners(box_ops.grown(boxes, 1 - 1 / MASK_SIZE))
        last_pixel = tf.cast(tf.shape(images)[1:3] - 1, tf.float32)
        windows = (tf.gather(bin_centres, [1, 0, 3, 2], axis=1) - 0.5) / tf.tile(last_pixel, [2])
        pixels = tf.image.crop_and_resize(images, windows, image_index, [MASK_SIZE, MASK_SIZE])
        # Each colour is measured against the animal's own, so that any light and any animal do.
        inside = tf.sigmoid(logits)[..., None]
        share = tf.stop_gradient(inside)
        own = tf.reduce_mean(pixels * share, [1, 2], True)
        offsets = pixels - own / (tf.reduce_mean(share, [1, 2], True) + 1e-3)
        offsets /= tf.sqrt(tf.reduce_mean(tf.square(offsets), [1, 2, 3], True)) + 2
        # As in the mask head, a blank keeps the batch from being empty.
        features = tf.pad(tf.concat([offsets, 4 * inside - 2], -1), [[0, 1], *[[0, 0]] * 3])
        half = MASK_SIZE // 2
        cells = tf.transpose(tf.reshape(features, [-1, half, 2, half, 8]), [0, 1, 3, 2, 4])
        features = tf.reshape(cells, [-1, half, half, 16])
        for conv in self.convs:
            features = conv(features)
        return logits + 4 * tf.nn.depth_to_space(self.subpixels(features), 2)[:-1, ..., 0]
