"""The loss of a Mask R-CNN on one batch of crops."""

from collections.abc import Callable
from dataclasses import dataclass

import tensorflow as tf

from benthoscope_training.detectors import anchor_losses
from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.crops import Batch
from benthoscope_training.detectors.maskrcnn.network import MaskRCNN, MaskRPN, best_proposals
from benthoscope_training.detectors.network import MASK_SIZE

JITTERED_PER_CROP = 8
_MAX_MASKS = 16
# A disc follows from its box, while an outline must shape the features.
_DISC_WEIGHT, _OUTLINE_WEIGHT = 0.5, 4.0


@dataclass(frozen=True)
class LossConfig:
    anchor_loss: Callable[[tf.Tensor, tf.Tensor, tf.Tensor, Batch], tf.Tensor]
    # These choose the regions that the box and mask heads are trained on.
    proposals_per_crop: int
    positive_iou: float
    negative_iou: float


def total_loss(model: MaskRPN, config: LossConfig, batch: Batch) -> tf.Tensor:
    pyramid = model.trunk(batch.images, batch.contrast)
    anchors = box_ops.anchors(pyramid, model.layout)
    logits, deltas = model.rpn(pyramid)
    loss = config.anchor_loss(logits[..., None], deltas, anchors, batch)
    if not isinstance(model, MaskRCNN):
        return loss
    regions = _training_regions(
        tf.stop_gradient(logits), tf.stop_gradient(deltas), anchors, batch, config
    )
    return loss + _head_loss(model, pyramid, regions, batch, config)


def _training_regions(
    logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch, config: LossConfig
) -> tf.Tensor:
    """Return (batch, n, 4) proposals, with jittered true boxes so that the heads learn at once."""
    regions, most = [], config.proposals_per_crop
    for crop in range(batch.images.shape[0]):
        proposals, _ = best_proposals(logits[crop], deltas[crop], anchors, most)
        proposals = tf.gather(proposals, tf.range(most) % tf.shape(proposals)[0])
        count = tf.maximum(tf.math.count_nonzero(batch.classes[crop], dtype=tf.int32), 1)
        truth = tf.gather(batch.boxes[crop], tf.range(JITTERED_PER_CROP) % count)
        noise = tf.gather(batch.jitter[crop, :JITTERED_PER_CROP], [0, 1, 2, 2], axis=1)
        regions.append(
            tf.concat([box_ops.decode(noise * (0.1, 0.1, 0.2, 0.2), truth), proposals], 0)
        )
    return tf.stack(regions)


def _head_loss(
    model: MaskRCNN, pyramid: list[tf.Tensor], regions: tf.Tensor, batch: Batch, config: LossConfig
) -> tf.Tensor:
    overlaps = anchor_losses.true_overlaps(regions, batch)
    best, matched = tf.reduce_max(overlaps, axis=-1), tf.argmax(overlaps, axis=-1)
    positive = best >= config.positive_iou
    negative = (best < config.negative_iou) & anchor_losses.is_background(regions, batch)
    used = tf.where(positive | negative)
    classes = tf.gather_nd(
        tf.where(positive, tf.gather(batch.classes, matched, batch_dims=1), 0), used
    )
    truth = tf.gather_nd(tf.gather(batch.boxes, matched, batch_dims=1), used)
    weights = tf.gather_nd(anchor_losses.delta_weights(batch, matched), used)
    regions, crop_index = tf.gather_nd(regions, used), tf.cast(used[:, 0], tf.int32)

    logits, deltas = model.box_head(pyramid, regions, crop_index)
    class_loss = _mean(tf.nn.sparse_softmax_cross_entropy_with_logits(classes, logits))
    hits = tf.where(classes > 0)[:, 0]
    box_loss = _mean(tf.gather(tf.abs(deltas - box_ops.encode(truth, regions)) * weights, hits))

    hits = hits[:: 1 + tf.size(hits, tf.int64) // _MAX_MASKS]
    regions, truth = tf.gather(regions, hits), tf.gather(truth, hits)
    crop_index, animals = tf.gather(crop_index, hits), tf.gather(tf.gather_nd(matched, used), hits)
    true_masks = tf.gather_nd(batch.masks, tf.stack([tf.cast(crop_index, tf.int64), animals], 1))
    masks = model.mask_logits(batch.images, pyramid, regions, crop_index)
    targets = _masks_within(true_masks, truth, regions)
    mask_loss = _mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, masks))
    mask_weight = _OUTLINE_WEIGHT if model.edge_head else _DISC_WEIGHT
    return class_loss + 2 * box_loss + mask_weight * mask_loss


def _masks_within(masks: tf.Tensor, truth: tf.Tensor, regions: tf.Tensor) -> tf.Tensor:
    """Return what each region shows of a mask that is stretched over its true box."""
    side = tf.cast(tf.shape(masks)[-1], tf.float32)
    bin_centres = box_ops.corners(box_ops.grown(regions, 1 - 1 / MASK_SIZE))
    shares = (bin_centres - tf.tile(truth[:, :2], [1, 2])) / tf.tile(truth[:, 2:], [1, 2])
    windows = tf.gather(shares, [1, 0, 3, 2], axis=1) * side / (side - 1) + 0.5
    rows = tf.range(tf.shape(masks)[0])
    shown = tf.image.crop_and_resize(masks[..., None], windows, rows, [MASK_SIZE, MASK_SIZE])
    return tf.stop_gradient(tf.cast(shown[..., 0] > 127, tf.float32))


def _mean(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values) / tf.maximum(tf.cast(tf.size(values), tf.float32), 1)
