"""What a head is taught about its anchors. Both losses take (logits, deltas, anchors, batch)."""

import tensorflow as tf

from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.crops import BACKGROUND_STRIDE, Batch

_FOCAL_GAMMA = 2.0
_POSITIVE_IOU, _NEGATIVE_IOU, _ANCHORS_PER_CROP = 0.7, 0.3, 256


def by_centre(logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Anchors are matched by centre and size: overlap would leave small animals without any.

    `logits` is (batch, anchors, classes). A single class stands for any animal.
    """
    truth = batch.boxes[:, None]
    anchor_side, radius = box_ops.side(anchors)[None, :, None], box_ops.side(truth) / 2
    apart = tf.norm(anchors[None, :, None, :2] - truth[..., :2], axis=-1)
    misfit = tf.abs(tf.math.log(2 * radius / anchor_side))
    too_small_for_any = (anchor_side == tf.reduce_min(anchor_side)) & (2 * radius < anchor_side)
    fits = (misfit < 0.6) | too_small_for_any
    present = batch.classes[:, None] > 0
    matches = present & fits & (apart < tf.maximum(0.4 * radius, anchor_side / 5))
    near = present & (misfit < 1.0) & (apart < 0.7 * radius)

    positive = tf.reduce_any(matches, axis=-1)
    everywhere = tf.broadcast_to(anchors, tf.shape(deltas))
    negative = ~positive & ~tf.reduce_any(near, axis=-1) & is_background(everywhere, batch)
    target = tf.cast(positive, tf.float32)
    count = tf.maximum(tf.reduce_sum(target), 8.0)
    owner = tf.argmin(tf.where(matches, apart / radius, 1e6), axis=-1)
    classes = tf.minimum(tf.gather(batch.classes, owner, batch_dims=1), logits.shape[-1])
    wanted = target[..., None] * tf.one_hot(classes - 1, logits.shape[-1])
    focus = tf.abs(wanted - tf.sigmoid(logits)) ** _FOCAL_GAMMA
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logits)
    taught = tf.cast(positive | negative, tf.float32)[..., None]
    objectness = tf.reduce_sum(focus * entropy * taught)
    return (objectness + _misplacement(deltas, anchors, batch, owner, target) / 2) / count


def by_overlap(logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch) -> tf.Tensor:
    """As in Ren et al. 2015. Anchors are weighted as a sample of them, half positive, would be."""
    everywhere = tf.broadcast_to(anchors, tf.shape(deltas))
    overlaps = true_overlaps(everywhere, batch)
    best_for_box = (overlaps > 0) & (overlaps == tf.reduce_max(overlaps, axis=1, keepdims=True))
    matches = (overlaps >= _POSITIVE_IOU) | best_for_box
    positive = tf.reduce_any(matches, axis=-1)
    apart = tf.reduce_max(overlaps, axis=-1) < _NEGATIVE_IOU
    negative = ~positive & apart & is_background(everywhere, batch)

    target = tf.cast(positive, tf.float32)
    sampled = _sampled(target, _ANCHORS_PER_CROP / 2)
    rest = _ANCHORS_PER_CROP - tf.reduce_sum(sampled, axis=1, keepdims=True)
    weights = sampled + _sampled(tf.cast(negative, tf.float32), rest)
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(target, logits[..., 0])
    owner = tf.argmax(tf.where(matches, overlaps, -1), axis=-1)
    misplacement = _misplacement(deltas, anchors, batch, owner, sampled)
    objectness = tf.reduce_sum(weights * entropy) / tf.maximum(tf.reduce_sum(weights), 1)
    return objectness + misplacement / tf.maximum(tf.reduce_sum(sampled), 1)


def true_overlaps(boxes: tf.Tensor, batch: Batch) -> tf.Tensor:
    """(batch, boxes, true boxes), and 0 for the padding among the latter."""
    return box_ops.iou(boxes, batch.boxes) * tf.cast(batch.classes[:, None] > 0, tf.float32)


def is_background(boxes: tf.Tensor, batch: Batch) -> tf.Tensor:
    last_cell = batch.background.shape[1] - 1
    cells = tf.clip_by_value(boxes[..., 1::-1] / BACKGROUND_STRIDE, 0, last_cell)
    return tf.gather_nd(batch.background, tf.cast(cells, tf.int32), batch_dims=1)


def _sampled(chosen: tf.Tensor, most: tf.Tensor | float) -> tf.Tensor:
    """Each anchor's chance of being among a crop's sample of at most that many."""
    return chosen * most / tf.maximum(tf.reduce_sum(chosen, axis=1, keepdims=True), most)


def _misplacement(
    deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch, owner: tf.Tensor, weights: tf.Tensor
) -> tf.Tensor:
    wanted = box_ops.encode(tf.gather(batch.boxes, owner, batch_dims=1), anchors)
    return tf.reduce_sum(tf.abs(deltas - wanted) * weights[..., None])
