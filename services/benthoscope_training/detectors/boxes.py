"""Boxes as (..., 4) tensors of centre x, centre y, width and height, in pixels."""

import tensorflow as tf

from benthoscope_training.detectors.maskrcnn.layout import Layout, Pyramid

_MAX_LOG_GROWTH = 2.0


def anchors(pyramid: list[tf.Tensor], layout: Pyramid) -> tf.Tensor:
    """(n, 4), in the order of the flattened levels, with a cell's aspect ratios side by side."""
    levels = []
    for features, stride, side in zip(pyramid, layout.strides, layout.anchor_sides, strict=True):
        rows, columns = (tf.range(tf.shape(features)[axis]) * stride for axis in (1, 2))
        # The backbone's padding centres each cell on its first pixel.
        x, y = (tf.cast(grid, tf.float32) + 0.5 for grid in tf.meshgrid(columns, rows))
        centres = tf.stack([x, y, tf.zeros_like(x), tf.zeros_like(x)], axis=-1)
        shapes = [(0, 0, side * ratio**0.5, side / ratio**0.5) for ratio in layout.anchor_ratios]
        levels.append(tf.reshape(centres[:, :, None] + tf.constant(shapes), [-1, 4]))
    return tf.concat(levels, axis=0)


def grown(boxes: tf.Tensor, factor: float) -> tf.Tensor:
    return boxes * (1.0, 1.0, factor, factor)


def encode(boxes: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    shift = (boxes[..., :2] - references[..., :2]) / references[..., 2:]
    return tf.concat([shift, tf.math.log(boxes[..., 2:] / references[..., 2:])], axis=-1)


def decode(deltas: tf.Tensor, references: tf.Tensor) -> tf.Tensor:
    growth = tf.exp(tf.clip_by_value(deltas[..., 2:], -_MAX_LOG_GROWTH, _MAX_LOG_GROWTH))
    centres = references[..., :2] + deltas[..., :2] * references[..., 2:]
    return tf.concat([centres, references[..., 2:] * growth], axis=-1)


def corners(boxes: tf.Tensor) -> tf.Tensor:
    """Left, top, right, bottom."""
    half = boxes[..., 2:] / 2
    return tf.concat([boxes[..., :2] - half, boxes[..., :2] + half], axis=-1)


def side(boxes: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(boxes[..., 2] * boxes[..., 3])


def iou(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Intersection over union of each of (..., n, 4) with each of (..., m, 4)."""
    a, b = a[..., :, None, :], b[..., None, :, :]
    low = tf.maximum(corners(a)[..., :2], corners(b)[..., :2])
    high = tf.minimum(corners(a)[..., 2:], corners(b)[..., 2:])
    sides = tf.nn.relu(high - low)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared)


def distinct(
    boxes: tf.Tensor, scores: tf.Tensor, image: tf.Tensor, layout: Pyramid, min_score: tf.Tensor
) -> tf.Tensor:
    """The indices of the boxes that count as an image's detections, best first."""
    most = 8 + tf.shape(image)[1] * tf.shape(image)[2] // layout.pixels_per_detection
    return tf.image.non_max_suppression(corners(boxes), scores, most, layout.max_overlap, min_score)


def roi_align(
    pyramid: list[tf.Tensor], layout: Layout, boxes: tf.Tensor, image_index: tf.Tensor, size: int
) -> tf.Tensor:
    """Sample each box bilinearly at the centres of size x size bins, on the level that suits it."""
    ideal = tf.floor(tf.math.log(side(boxes) / layout.pooled_side) / tf.math.log(2.0))
    level_of = tf.cast(tf.clip_by_value(ideal, 0, layout.pooled_levels - 1), tf.int32)
    bin_centres = tf.gather(corners(grown(boxes, 1 - 1 / size)), [1, 0, 3, 2], axis=1)
    positions, pooled = [], []
    for level, features in enumerate(pyramid[: layout.pooled_levels]):
        chosen = tf.cast(tf.where(level_of == level)[:, 0], tf.int32)
        cells = (tf.gather(bin_centres, chosen) - 0.5) / layout.strides[level]
        last_cell = tf.maximum(tf.cast(tf.shape(features)[1:3] - 1, tf.float32), 1)
        windows = cells / tf.tile(last_cell, [2])
        owners = tf.gather(image_index, chosen)
        pooled.append(tf.image.crop_and_resize(features, windows, owners, [size, size]))
        positions.append(chosen)
    return tf.gather(tf.concat(pooled, 0), tf.math.invert_permutation(tf.concat(positions, 0)))
