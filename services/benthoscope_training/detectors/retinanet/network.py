"""RetinaNet (Lin et al. 2017): one stage, with a sigmoid for each class and the focal loss."""

import keras
import tensorflow as tf

from benthoscope_training.backbone import Backbone, standardised
from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.anchor_losses import by_centre
from benthoscope_training.detectors.crops import Batch
from benthoscope_training.detectors.maskrcnn.heads import PRIOR_LOGIT, disc_masks
from benthoscope_training.detectors.maskrcnn.layout import RETINANET

_LEVELS = "P3", "P4", "P5"
_HEAD_CONVS = 2
_MOST_ANCHORS = 5000


class RetinaNet(keras.Model):
    """It sees colours and surroundings as they are, since those help to tell species apart."""

    def __init__(self, resnet: keras.Model, class_count: int) -> None:
        # keras-hub's ready-made detector has 256 channels throughout, which costs a CPU several
        # times what the backbone does. These are its parts. They take seconds to import.
        from keras_hub.src.models.retinanet.feature_pyramid import FeaturePyramid
        from keras_hub.src.models.retinanet.prediction_head import PredictionHead

        super().__init__()
        self.class_count = class_count
        self.backbone = Backbone(resnet, stages=4)
        early: list[keras.Layer] = [self.backbone.stem, *self.backbone.stages[0]]
        for layer in early:
            layer.trainable = False
        self.pyramid = FeaturePyramid(3, 5, use_p5=False, num_filters=RETINANET.channels)
        self.norms = [keras.layers.LayerNormalization() for _ in _LEVELS]
        small = keras.initializers.RandomNormal(stddev=0.02)
        self.class_head, self.box_head = (
            PredictionHead(outputs, RETINANET.channels, _HEAD_CONVS, kernel_initializer=small)
            for outputs in (class_count, 4)
        )
        # Corrects the bias of the boxes' sizes. It is measured after training.
        self.size_factor = 1.0

    def naming_variables(self) -> list[keras.Variable]:
        """Those whose last axis ends in one entry for each class."""
        return list(self.class_head.prediction_layer.trainable_variables)

    def create_weights(self) -> None:
        self(tf.zeros([1, 64, 64, 3], tf.uint8), tf.constant(0.0))

    def call(self, image: tf.Tensor, min_score: tf.Tensor) -> dict[str, tf.Tensor]:
        """Detect in one (1, height, width, 3) tile whose sides are multiples of 32."""
        logits, deltas, anchors = self._answers(image, tf.constant(1.0))
        # The chance of any class, so that doubt between two does not lose the animal.
        scores = 1 - tf.exp(-tf.reduce_sum(tf.nn.softplus(logits[0]), axis=1))
        scores, best = tf.math.top_k(scores, tf.minimum(tf.size(scores), _MOST_ANCHORS))
        boxes = tf.gather(box_ops.decode(deltas[0], anchors), best)
        chances = tf.sigmoid(tf.gather(logits[0], best))
        kept = box_ops.distinct(boxes, scores, image, RETINANET, min_score)
        found = tf.gather(boxes, kept)
        # All the anchors that have found an animal have a say in its class.
        votes = tf.matmul(tf.nn.relu(box_ops.iou(found, boxes) - 0.5), tf.square(chances))
        return {
            "boxes": box_ops.corners(box_ops.grown(found, self.size_factor)),
            "scores": tf.gather(scores, kept),
            "classes": tf.argmax(votes, axis=1, output_type=tf.int32),
            "masks": disc_masks(found),
        }

    def batch_loss(self, batch: Batch) -> tf.Tensor:
        logits, deltas, anchors = self._answers(batch.images, batch.contrast)
        return by_centre(logits, deltas, anchors, batch)

    def _answers(self, images: tf.Tensor, contrast: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """Each anchor's class logits and box deltas, and the anchors."""
        stages = self.backbone(standardised(images) * contrast)[1:]
        merged = self.pyramid(dict(zip(_LEVELS, stages, strict=True)))
        levels = [norm(merged[name]) for name, norm in zip(_LEVELS, self.norms, strict=True)]
        logits, deltas = (
            tf.concat([tf.reshape(head(p), [images.shape[0], -1, size]) for p in levels], axis=1)
            for head, size in ((self.class_head, self.class_count), (self.box_head, 4))
        )
        return logits + PRIOR_LOGIT, deltas, box_ops.anchors(levels, RETINANET)
