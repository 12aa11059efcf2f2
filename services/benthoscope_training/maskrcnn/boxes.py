"""Boxes as (..., 4) tensors of centre x, centre y, width and height, in pixels."""

import tensorflow as tf

STRIDES = (8, 16, 32)
# One square anchor a cell: animals lie at any angle, and their circles have no aspect ratio.
ANCHOR_SIDES = (32.0, 72.0, 160.0)
_MAX_LOG_GROWTH = 2.0


def anchors(pyramid: list[tf.Tensor]) -> tf.Tensor:
    """(n, 4), in the order of the flattened levels."""
    levels = []
    for features, stride, side in zip(pyramid, STRIDES, ANCHOR_SIDES, strict=True):
        rows, columns = (tf.range(tf.shape(features)[axis]) * stride for axis in (1, 2))
        # The backbone's padding centres each cell on its first pixel.
        x, y = (tf.cast(grid, tf.float32) + 0.5 for grid in tf.meshgrid(columns, rows))
        sides = tf.fill(tf.shape(x), side)
        levels.append(tf.reshape(tf.stack([x, y, sides, sides], axis=-1), [-1, 4]))
    return tf.concat(levels, axis=0)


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
    shared = tf.reduce_prod(tf.nn.relu(high - low), axis=-1)
    return shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared)


def roi_align(
    pyramid: list[tf.Tensor], boxes: tf.Tensor, image_index: tf.Tensor, size: int
) -> tf.Tensor:
    """Sample each box bilinearly at the centres of size x size bins, on the level that suits it."""
    ideal = tf.math.log(side(boxes) / ANCHOR_SIDES[0]) / tf.math.log(2.0)
    level_of = tf.cast(tf.clip_by_value(tf.floor(ideal - 0.25), 0, len(pyramid) - 1), tf.int32)
    bin_centres = corners(tf.concat([boxes[:, :2], boxes[:, 2:] * (1 - 1 / size)], axis=1))
    positions, pooled = [], []
    for level, features in enumerate(pyramid):
        chosen = tf.cast(tf.where(level_of == level)[:, 0], tf.int32)
        cells = (tf.gather(tf.gather(bin_centres, chosen), [1, 0, 3, 2], axis=1) - 0.5) / STRIDES[
            level
        ]
        last_cell = tf.maximum(tf.cast(tf.shape(features)[1:3] - 1, tf.float32), 1)
        windows = cells / tf.tile(last_cell, [2])
        owners = tf.gather(image_index, chosen)
        pooled.append(tf.image.crop_and_resize(features, windows, owners, [size, size]))
        positions.append(chosen)
    return tf.gather(tf.concat(pooled, 0), tf.math.invert_permutation(tf.concat(positions, 0)))
