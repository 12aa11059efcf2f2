"""The layers of the network, and the path from a tile to its detections."""

import math

import keras
import tensorflow as tf
from keras import layers

from benthoscope.serving.lighting import flatten_lighting
from benthoscope_training.maskrcnn import boxes as box_ops
from benthoscope_training.maskrcnn.backbone import Backbone

MASK_SIZE = 28
_CHANNELS = 96
_BOX_POOL = 7
# The box head sees some seabed around the box, or it could not tell that a box is too small.
_BOX_CONTEXT = (1.0, 1.0, 1.4, 1.4)
_PRIOR = 0.01
_PIXELS_PER_PROPOSAL = 2500
_PIXELS_PER_DETECTION = 6000


def _small_weights() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.005)


class FeaturePyramid(keras.layers.Layer):
    """Levels at strides 8, 16 and 32."""

    def __init__(self) -> None:
        super().__init__(name="pyramid")
        self.laterals = [layers.Conv2D(_CHANNELS, 1) for _ in range(2)]
        self.norms = [layers.LayerNormalization() for _ in range(2)]
        self.pad = layers.ZeroPadding2D(1)
        self.coarsen = layers.Conv2D(_CHANNELS, 3, strides=2)
        self.outputs = [layers.Conv2D(_CHANNELS, 3, padding="same") for _ in range(3)]

    def call(self, stages: list[tf.Tensor]) -> list[tf.Tensor]:
        levels = [
            norm(lateral(stage))
            for stage, lateral, norm in zip(stages, self.laterals, self.norms, strict=True)
        ]
        levels.append(self.coarsen(self.pad(tf.nn.relu(levels[-1]))))
        for fine in (1, 0):
            levels[fine] += tf.image.resize(
                levels[fine + 1], tf.shape(levels[fine])[1:3], "nearest"
            )
        return [tf.nn.relu(conv(level)) for conv, level in zip(self.outputs, levels, strict=True)]


class RegionProposalNetwork(keras.layers.Layer):
    """Objectness logits (batch, anchors) and box deltas (batch, anchors, 4)."""

    def __init__(self) -> None:
        super().__init__(name="rpn")
        self.hidden = layers.Conv2D(_CHANNELS, 3, padding="same", activation="relu")
        self.output_conv = layers.Conv2D(5, 1, kernel_initializer=_small_weights())

    def call(self, pyramid: list[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
        batch = tf.shape(pyramid[0])[0]
        levels = [tf.reshape(self.output_conv(self.hidden(p)), [batch, -1, 5]) for p in pyramid]
        outputs = tf.concat(levels, axis=1)
        return outputs[..., 0] + math.log(_PRIOR / (1 - _PRIOR)), outputs[..., 1:]


class BoxHead(keras.layers.Layer):
    """Class logits, with the background at 0, and box deltas."""

    def __init__(self, class_count: int) -> None:
        super().__init__(name="box_head")
        self.hidden = [layers.Dense(256, activation="relu") for _ in range(2)]
        self.classes = layers.Dense(class_count + 1, kernel_initializer=_small_weights())
        self.deltas = layers.Dense(4, kernel_initializer=_small_weights())

    def call(
        self, pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        pooled = box_ops.roi_align(pyramid, boxes * _BOX_CONTEXT, image_index, _BOX_POOL)
        features = tf.reshape(pooled, [-1, _BOX_POOL**2 * _CHANNELS])
        for dense in self.hidden:
            features = dense(features)
        return self.classes(features), self.deltas(features) / 4


class MaskHead(keras.layers.Layer):
    """Logits of one MASK_SIZE square a box. All classes share it."""

    def __init__(self) -> None:
        super().__init__(name="mask_head")
        self.convs = [
            layers.Conv2D(32, 3, padding="same", activation="relu", kernel_initializer="he_normal")
            for _ in range(3)
        ]
        self.subpixels = layers.Conv2D(16, 1)

    def call(self, pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor) -> tf.Tensor:
        features = box_ops.roi_align(pyramid, boxes, image_index, MASK_SIZE // 4)
        # oneDNN's convolution fails on an empty batch, which bare seabed gives, so add a blank.
        features = tf.pad(features, [[0, 1], [0, 0], [0, 0], [0, 0]])
        for conv in self.convs:
            features = conv(features)
        return tf.nn.depth_to_space(self.subpixels(features), 4)[:-1, ..., 0]


class MaskRCNN(keras.Model):
    """`contrast_gain` lifts the survey's flattened contrast to what the backbone was trained on."""

    def __init__(self, resnet: keras.Model, class_count: int, contrast_gain: float) -> None:
        super().__init__(name="mask_rcnn")
        self.contrast_gain = contrast_gain
        # Corrects the bias of the masks' enclosing circles. It is measured after training.
        self.size_factor = 1.0
        self.backbone = Backbone(resnet)
        self.pyramid = FeaturePyramid()
        self.rpn = RegionProposalNetwork()
        self.box_head = BoxHead(class_count)
        self.mask_head = MaskHead()
        self(tf.zeros([1, 64, 64, 3], tf.uint8), tf.constant(0.0))

    def features(self, images: tf.Tensor, contrast: tf.Tensor | float = 1.0) -> list[tf.Tensor]:
        flat = flatten_lighting(images) * (self.contrast_gain * contrast)
        # Compressing the extremes keeps a white shell from drowning a faint brittle star.
        compressed = flat * tf.math.rsqrt(1 + tf.square(flat / 4))
        pyramid: list[tf.Tensor] = self.pyramid(self.backbone(compressed))
        return pyramid

    def call(self, image: tf.Tensor, min_score: tf.Tensor) -> dict[str, tf.Tensor]:
        """Detect in one (1, height, width, 3) tile whose sides are multiples of 32."""
        area = tf.shape(image)[1] * tf.shape(image)[2]
        pyramid = self.features(image)
        logits, deltas = self.rpn(pyramid)
        proposals, objectness = best_proposals(
            logits[0], deltas[0], box_ops.anchors(pyramid), 16 + area // _PIXELS_PER_PROPOSAL
        )
        class_logits, deltas = self.box_head(
            pyramid, proposals, tf.zeros_like(objectness, tf.int32)
        )
        boxes = box_ops.decode(deltas, proposals)
        # The two stages err differently, so their geometric mean ranks better than either.
        scores = tf.sqrt(objectness * (1 - tf.nn.softmax(class_logits)[:, 0]))
        kept = tf.image.non_max_suppression(
            box_ops.corners(boxes), scores, 8 + area // _PIXELS_PER_DETECTION, 0.4, min_score
        )
        boxes = tf.gather(boxes, kept)
        return {
            "boxes": box_ops.corners(boxes * (1, 1, self.size_factor, self.size_factor)),
            "scores": tf.gather(scores, kept),
            "classes": tf.argmax(
                tf.gather(class_logits, kept)[:, 1:], axis=1, output_type=tf.int32
            ),
            "masks": tf.sigmoid(self.mask_head(pyramid, boxes, tf.zeros_like(kept))),
        }


def best_proposals(
    logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, count: tf.Tensor | int
) -> tuple[tf.Tensor, tf.Tensor]:
    """At most `count` distinct boxes of one image, with their objectness."""
    top_logits, top = tf.math.top_k(logits, tf.minimum(8 * count, tf.size(logits)))
    boxes = box_ops.decode(tf.gather(deltas, top), tf.gather(anchors, top))
    kept = tf.image.non_max_suppression(box_ops.corners(boxes), top_logits, count, 0.6)
    return tf.gather(boxes, kept), tf.sigmoid(tf.gather(top_logits, kept))
