"""What the network is taught on one batch of crops."""

import tensorflow as tf

from benthoscope_training.crops import BACKGROUND_STRIDE, CROP_SIZE, Batch
from benthoscope_training.maskrcnn import boxes as box_ops
from benthoscope_training.maskrcnn.network import MASK_SIZE, MaskRCNN, best_proposals

_PROPOSALS_PER_CROP = 24
_JITTERED_PER_CROP = 8
_MAX_MASKS = 16
_POSITIVE_IOU, _NEGATIVE_IOU = 0.45, 0.3
_FOCAL_GAMMA = 2.0


def total_loss(model: MaskRCNN, batch: Batch) -> tf.Tensor:
    pyramid = model.features(batch.images, batch.contrast)
    anchors = box_ops.anchors(pyramid)
    logits, deltas = model.rpn(pyramid)
    regions = _training_regions(tf.stop_gradient(logits), tf.stop_gradient(deltas), anchors, batch)
    return _proposal_loss(logits, deltas, anchors, batch) + _head_loss(
        model, pyramid, regions, batch
    )


def _proposal_loss(
    logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch
) -> tf.Tensor:
    """Anchors are matched by centre and size: overlap would leave small animals without any."""
    truth = batch.boxes[:, None]
    anchor_side, radius = box_ops.side(anchors)[None, :, None], box_ops.side(truth) / 2
    apart = tf.norm(anchors[None, :, None, :2] - truth[..., :2], axis=-1)
    misfit = tf.abs(tf.math.log(2 * radius / anchor_side))
    too_small_for_any = (anchor_side == box_ops.ANCHOR_SIDES[0]) & (2 * radius < anchor_side)
    fits = (misfit < 0.6) | too_small_for_any
    present = batch.classes[:, None] > 0
    matches = present & fits & (apart < tf.maximum(0.4 * radius, anchor_side / 5))
    near = present & (misfit < 1.0) & (apart < 0.7 * radius)

    positive = tf.reduce_any(matches, axis=-1)
    everywhere = tf.broadcast_to(anchors, tf.shape(deltas))
    negative = ~positive & ~tf.reduce_any(near, axis=-1) & _is_background(everywhere, batch)
    target = tf.cast(positive, tf.float32)
    count = tf.maximum(tf.reduce_sum(target), 8.0)
    focus = tf.abs(target - tf.sigmoid(logits)) ** _FOCAL_GAMMA
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(target, logits)
    objectness = tf.reduce_sum(focus * entropy * tf.cast(positive | negative, tf.float32))

    owner = tf.argmin(tf.where(matches, apart / radius, 1e6), axis=-1)
    wanted = box_ops.encode(tf.gather(batch.boxes, owner, batch_dims=1), anchors)
    placement = tf.reduce_sum(tf.abs(deltas - wanted) * target[..., None])
    return (objectness + placement / 2) / count


def _training_regions(
    logits: tf.Tensor, deltas: tf.Tensor, anchors: tf.Tensor, batch: Batch
) -> tf.Tensor:
    """(batch, n, 4): proposals, and jittered true boxes so that the heads learn at once."""
    regions = []
    for crop in range(batch.images.shape[0]):
        proposals, _ = best_proposals(logits[crop], deltas[crop], anchors, _PROPOSALS_PER_CROP)
        proposals = tf.gather(proposals, tf.range(_PROPOSALS_PER_CROP) % tf.shape(proposals)[0])
        count = tf.maximum(tf.math.count_nonzero(batch.classes[crop], dtype=tf.int32), 1)
        truth = tf.gather(batch.boxes[crop], tf.range(_JITTERED_PER_CROP) % count)
        noise = tf.gather(batch.jitter[crop, :_JITTERED_PER_CROP], [0, 1, 2, 2], axis=1)
        regions.append(
            tf.concat([box_ops.decode(noise * (0.1, 0.1, 0.2, 0.2), truth), proposals], 0)
        )
    return tf.stack(regions)


def _head_loss(
    model: MaskRCNN, pyramid: list[tf.Tensor], regions: tf.Tensor, batch: Batch
) -> tf.Tensor:
    overlaps = box_ops.iou(regions, batch.boxes) * tf.cast(batch.classes[:, None] > 0, tf.float32)
    best, owner = tf.reduce_max(overlaps, axis=-1), tf.argmax(overlaps, axis=-1)
    positive = best >= _POSITIVE_IOU
    used = tf.where(positive | ((best < _NEGATIVE_IOU) & _is_background(regions, batch)))
    classes = tf.gather_nd(
        tf.where(positive, tf.gather(batch.classes, owner, batch_dims=1), 0), used
    )
    truth = tf.gather_nd(tf.gather(batch.boxes, owner, batch_dims=1), used)
    regions, crop_index = tf.gather_nd(regions, used), tf.cast(used[:, 0], tf.int32)

    logits, deltas = model.box_head(pyramid, regions, crop_index)
    naming = _mean(tf.nn.sparse_softmax_cross_entropy_with_logits(classes, logits))
    hits = tf.where(classes > 0)[:, 0]
    placement = _mean(tf.gather(tf.abs(deltas - box_ops.encode(truth, regions)), hits))

    hits = hits[:: 1 + tf.size(hits, tf.int64) // _MAX_MASKS]
    regions, truth = tf.gather(regions, hits), tf.gather(truth, hits)
    masks = model.mask_head(pyramid, regions, tf.gather(crop_index, hits))
    outlining = _mean(tf.nn.sigmoid_cross_entropy_with_logits(_disc_masks(truth, regions), masks))
    return naming + 2 * placement + outlining / 2


def _disc_masks(truth: tf.Tensor, regions: tf.Tensor) -> tf.Tensor:
    """Each true circle as seen through its region. As in MAIA, the circle is the mask."""
    steps = (tf.range(MASK_SIZE, dtype=tf.float32) + 0.5) / MASK_SIZE - 0.5
    points = regions[:, :2, None] + regions[:, 2:, None] * steps
    squared = tf.square((points - truth[:, :2, None]) / (truth[:, 2:, None] / 2))
    return tf.cast(squared[:, 0, None, :] + squared[:, 1, :, None] <= 1, tf.float32)


def _is_background(boxes: tf.Tensor, batch: Batch) -> tf.Tensor:
    cells = tf.clip_by_value(boxes[..., 1::-1], 0, CROP_SIZE - 1) / BACKGROUND_STRIDE
    return tf.gather_nd(batch.background, tf.cast(cells, tf.int32), batch_dims=1)


def _mean(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values) / tf.maximum(tf.cast(tf.size(values), tf.float32), 1)
