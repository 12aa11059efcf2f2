"""Losses for a head that scores anchors. All take (logits, deltas, anchors, batch)."""

import tensorflow as tf

from benthoscope_training.detectors import boxes as box_ops
from benthoscope_training.detectors.crops import BACKGROUND_STRIDE, Batch

_FOCAL_GAMMA = 2.0
_POSITIVE_IOU, _NEGATIVE_IOU, _ANCHORS_PER_CROP = 0.7, 0.3, 256
# An animal's peak is this share of its box wide, as a sigma, and never too narrow to reach a cell.
_PEAK_SHARE, _NARROWEST_PEAK_PX = 0.15, 4.0
# The top of a peak is cut off at this height, since the centre of a faint animal is vague.
_PLATEAU = 0.6
# A guessed size teaches only this much, so that the sizes that were drawn decide.
_GUESSED_SIZE_WEIGHT = 0.1


def by_peak(logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Return the focal loss and box loss of a dense head with one anchor in each cell.

    Each animal is a Gaussian peak in the map of scores (Zhou et al. 2019), and every cell under the
    peak learns its box.
    """
    truth, present = batch.boxes[:, None], tf.cast(batch.classes[:, None] > 0, tf.float32)
    sigmas = tf.maximum(_PEAK_SHARE * truth[..., 2:], _NARROWEST_PEAK_PX)
    offsets = (anchors[None, :, None, :2] - truth[..., :2]) / sigmas
    peaks = tf.exp(-tf.reduce_sum(tf.square(offsets), axis=-1) / 2) * present
    # An animal between two cells gets as high a peak as any other.
    heights = tf.maximum(tf.reduce_max(peaks, axis=1, keepdims=True), 0.3)
    peaks = tf.minimum(peaks / (_PLATEAU * heights), 1)
    target, matched = tf.reduce_max(peaks, axis=-1), tf.argmax(peaks, axis=-1)

    is_known = (target > 0.3) | is_background(tf.broadcast_to(anchors, tf.shape(deltas)), batch)
    focus = tf.abs(target - tf.sigmoid(logits[..., 0])) ** _FOCAL_GAMMA
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(target, logits[..., 0])
    objectness = tf.reduce_sum(focus * entropy * tf.cast(is_known, tf.float32))
    areas = tf.gather(tf.maximum(tf.reduce_sum(peaks, axis=1), 1), matched, batch_dims=1)
    box_loss = _box_loss(deltas, anchors, batch, matched, target / areas)
    return (objectness + box_loss / 2) / tf.maximum(tf.reduce_sum(present), 4)


def by_centre(logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Return the focal loss and box loss, with anchors matched to animals by centre and size.

    Matching by overlap would leave small animals without any anchor.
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
    matched = tf.argmin(tf.where(matches, apart / radius, 1e6), axis=-1)
    classes = tf.minimum(tf.gather(batch.classes, matched, batch_dims=1), logits.shape[-1])
    wanted = target[..., None] * tf.one_hot(classes - 1, logits.shape[-1])
    focus = tf.abs(wanted - tf.sigmoid(logits)) ** _FOCAL_GAMMA
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logits)
    in_loss = tf.cast(positive | negative, tf.float32)[..., None]
    objectness = tf.reduce_sum(focus * entropy * in_loss)
    return (objectness + _box_loss(deltas, anchors, batch, matched, target) / 2) / count


def by_overlap(logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Return the loss of Ren et al. 2015, with anchors matched to animals by overlap.

    They train on a random sample of anchors, half of them positive. Here each anchor is weighted by
    its probability of being in that sample.
    """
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
    matched = tf.argmax(tf.where(matches, overlaps, -1), axis=-1)
    box_loss = _box_loss(deltas, anchors, batch, matched, sampled)
    objectness = tf.reduce_sum(weights * entropy) / tf.maximum(tf.reduce_sum(weights), 1)
    return objectness + box_loss / tf.maximum(tf.reduce_sum(sampled), 1)


def true_overlaps(boxes: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Return the IoU as (batch, boxes, true boxes). It is 0 where a true box is only padding."""
    return box_ops.iou(boxes, batch.boxes) * tf.cast(batch.classes[:, None] > 0, tf.float32)


def is_background(boxes: tf.Tensor, batch: Batch) -> tf.Tensor:
    """Return whether each box is centred on a place that is known to show no other animal."""
    last_cell = batch.background.shape[1] - 1
    cells = tf.clip_by_value(boxes[..., 1::-1] / BACKGROUND_STRIDE, 0, last_cell)
    return tf.gather_nd(batch.background, tf.cast(cells, tf.int32), batch_dims=1)


def delta_weights(batch: Batch, matched: tf.Tensor) -> tf.Tensor:
    """Return how much the centre and the size of each matched true box teach, as (..., 4)."""
    of_size = tf.where(
        tf.gather(batch.is_guessed, matched, batch_dims=1), _GUESSED_SIZE_WEIGHT, 1.0
    )
    return tf.stack([tf.ones_like(of_size)] * 2 + [of_size] * 2, axis=-1)


def _sampled(chosen: tf.Tensor, most: tf.Tensor | float) -> tf.Tensor:
    """Return each anchor's probability of being in a sample of at most `most` from its crop."""
    return chosen * most / tf.maximum(tf.reduce_sum(chosen, axis=1, keepdims=True), most)


def _box_loss(
    deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch, matched: tf.Tensor, weights: tf.Tensor
) -> tf.Tensor:
    wanted = box_ops.encode(tf.gather(batch.boxes, matched, batch_dims=1), anchors)
    return tf.reduce_sum(
        tf.abs(deltas - wanted) * delta_weights(batch, matched) * weights[..., None]
    )
