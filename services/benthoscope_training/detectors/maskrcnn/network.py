"""Mask R-CNN: the path from a tile to its detections."""

import keras
import tensorflow as tf

from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.maskrcnn.heads import (
    BoxHead,
    EdgeHead,
    MaskHead,
    RegionProposalNetwork,
)
from benthoscope_training.detectors.maskrcnn.layout import Scoring
from benthoscope_training.detectors.maskrcnn.trunks import Trunk
from benthoscope_training.detectors.network import Network, disc_masks


class MaskRPN(Network):
    """A Mask R-CNN cut off after its region proposals. It knows one class, and masks are discs."""

    def __init__(self, trunk: Trunk) -> None:
        super().__init__()
        self.trunk, self.layout = trunk, trunk.layout
        self.rpn = RegionProposalNetwork(trunk.layout)

    def adapt(self, images: tf.Tensor) -> None:
        self.trunk.adapt(images)

    def call(self, image: tf.Tensor, min_score: tf.Tensor) -> dict[str, tf.Tensor]:
        layout, area = self.layout, tf.shape(image)[1] * tf.shape(image)[2]
        pyramid = self.trunk(image, tf.constant(1.0))
        logits, deltas = self.rpn(pyramid)
        anchors = box_ops.anchors(pyramid, layout)
        count = 16 + area // layout.pixels_per_proposal
        # The second stage is spared the proposals whose score could not reach `min_score`.
        least = min_score if layout.scoring == Scoring.PRODUCT else -1.0
        boxes, scores, classes = self.classify(
            pyramid, *best_proposals(logits[0], deltas[0], anchors, count, least)
        )
        kept = box_ops.non_max_suppression(boxes, scores, image, layout, min_score)
        boxes = tf.gather(boxes, kept)
        return {
            "boxes": box_ops.corners(box_ops.grown(boxes, self.size_factor)),
            "scores": tf.gather(scores, kept),
            "classes": tf.gather(classes, kept),
            "masks": self.masks(image, pyramid, boxes),
        }

    def classify(
        self, pyramid: list[tf.Tensor], proposals: tf.Tensor, objectness: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return the final box, the score and the class of each proposal."""
        return proposals, objectness, tf.zeros_like(objectness, tf.int32)

    def masks(self, image: tf.Tensor, pyramid: list[tf.Tensor], boxes: tf.Tensor) -> tf.Tensor:
        return disc_masks(boxes)


class MaskRCNN(MaskRPN):
    def __init__(self, trunk: Trunk, class_count: int) -> None:
        super().__init__(trunk)
        self.box_head = BoxHead(trunk.layout, class_count)
        self.mask_head = MaskHead(trunk.layout)
        self.edge_head: EdgeHead | None = None

    def prepare_for_outlines(self) -> None:
        self.edge_head = EdgeHead()

    def lasting_variables(self) -> list[keras.Variable]:
        of_edges = set(map(id, self.edge_head.trainable_variables if self.edge_head else ()))
        return [variable for variable in self.trainable_variables if id(variable) not in of_edges]

    def class_variables(self) -> list[keras.Variable]:
        return list(self.box_head.classes.trainable_variables)

    def classify(
        self, pyramid: list[tf.Tensor], proposals: tf.Tensor, objectness: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        logits, deltas = self.box_head(pyramid, proposals, tf.zeros_like(objectness, tf.int32))
        scores = 1 - tf.nn.softmax(logits)[:, 0]
        if self.layout.scoring != Scoring.SECOND_STAGE:
            scores *= objectness
        return (
            box_ops.decode(deltas, proposals),
            tf.sqrt(scores) if self.layout.scoring == Scoring.GEOMETRIC_MEAN else scores,
            tf.argmax(logits[:, 1:], axis=1, output_type=tf.int32),
        )

    def masks(self, image: tf.Tensor, pyramid: list[tf.Tensor], boxes: tf.Tensor) -> tf.Tensor:
        image_index = tf.zeros_like(boxes[:, 0], tf.int32)
        masks = tf.sigmoid(self.mask_logits(image, pyramid, boxes, image_index))
        is_trimmed = self.layout.trims_masks and not self.edge_head
        return masks * disc_masks(boxes) if is_trimmed else masks

    def mask_logits(
        self, images: tf.Tensor, pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor
    ) -> tf.Tensor:
        logits = self.mask_head(pyramid, boxes, image_index)
        return self.edge_head(logits, images, boxes, image_index) if self.edge_head else logits


def best_proposals(
    logits: tf.Tensor,
    deltas: tf.Tensor,
    anchors: tf.Tensor,
    count: tf.Tensor | int,
    least: tf.Tensor | float = -1.0,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return at most `count` distinct boxes of one image, with their objectness above `least`."""
    top_logits, top = tf.math.top_k(logits, tf.minimum(8 * count, tf.size(logits)))
    boxes = box_ops.decode(tf.gather(deltas, top), tf.gather(anchors, top))
    objectness = tf.sigmoid(top_logits)
    kept = tf.image.non_max_suppression(box_ops.corners(boxes), objectness, count, 0.6, least)
    return tf.gather(boxes, kept), tf.gather(objectness, kept)
