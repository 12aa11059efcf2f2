"""The background model: a linear autoencoder of small patches, solved in closed form (PCA)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats, Pixels
from benthoscope.images.resample import pad_to_multiple
from benthoscope.serving.lighting import POOL, flatten_lighting, lighting
from benthoscope.serving.saved_model import export
from benthoscope_novelty.default.maps import CELL

_PATCH = 2 * CELL
_RANK = 4
_MIN_WINDOWS, _PIXELS_PER_WINDOW = 6, 500_000
_WINDOW_SIDE, _PATCHES_PER_WINDOW = 128, 48
# Sediment varies in brightness and hardly in hue, so a change of hue counts for more.
_COLOUR_WHITENING = 0.4
_ERROR_FLOOR = 1e-5


@dataclass(frozen=True)
class Background:
    """One cluster's model at one level of the image pyramid."""

    colour: Floats  # (3, 3)
    basis: Floats  # (patch, patch, 3, rank), orthonormal


def sample_patches(pixels: Pixels, rng: np.random.Generator) -> Floats:
    """Return random patches with flattened lighting.

    Only a few windows are flattened, which spares a pass over the whole image.
    """
    pixels = pad_to_multiple(pixels, POOL)
    height, width = (min(side, _WINDOW_SIDE) for side in pixels.shape[:2])
    count = max(_MIN_WINDOWS, pixels[..., 0].size // _PIXELS_PER_WINDOW)
    corners = rng.integers(0, np.subtract(pixels.shape[:2], (height, width)) + 1, (count, 2))
    windows = flatten_lighting(
        np.stack([pixels[y : y + height, x : x + width] for y, x in corners])
    )
    limits = (height - _PATCH + 1, width - _PATCH + 1)
    return np.stack(
        [
            window[y : y + _PATCH, x : x + _PATCH]
            for window in windows.numpy()
            for y, x in rng.integers(0, limits, (_PATCHES_PER_WINDOW, 2))
        ]
    )


def fit_background(patches: Floats) -> Background:
    # The busiest patches hold the very things that the model should fail to reconstruct.
    energy = np.square(patches).sum(axis=(1, 2, 3))
    plain = patches[energy <= np.quantile(energy, 0.9)].astype(np.float64)
    colours = plain.reshape(-1, 3)
    variances, axes = np.linalg.eigh(colours.T @ colours)
    shares = np.maximum(variances, 0) / max(variances[-1], 1e-12)
    colour = axes * (shares + 1e-3) ** (-_COLOUR_WHITENING / 2)
    rows = (plain @ colour).reshape(len(plain), -1)
    basis = np.linalg.eigh(rows.T @ rows)[1][:, -_RANK:]
    return Background(
        colour.astype(np.float32), basis.reshape(_PATCH, _PATCH, 3, _RANK).astype(np.float32)
    )


def export_background(levels: Sequence[Background]) -> bytes:
    """Return one cluster's models, one for each level of the pyramid, as a SavedModel.

    A patch is 2 x 2 cells, and a cell's pixels are one vector. With the lighting taken as even
    within a cell, all the work is on long rows, which vectorise where three channels do not.
    """
    pixels = CELL**2
    # From a cell to its whitened colours, from those to its mean, and from a mean to those.
    whiten = np.stack([np.kron(np.eye(pixels), level.colour) for level in levels])
    average = np.stack([np.tile(np.linalg.inv(level.colour), (pixels, 1)) for level in levels])
    spread = np.stack([np.tile(level.colour, pixels) for level in levels])
    # What a cell adds to the code of a patch, as each of its four quarters.
    quarters = np.stack([level.basis for level in levels]).reshape(-1, 2, CELL, 2, CELL, 3, _RANK)
    encode = quarters.transpose(0, 2, 4, 5, 1, 3, 6).reshape(-1, 3 * pixels, 4 * _RANK)
    add_quarters = (
        np.eye(4 * _RANK, dtype=np.float32).reshape(-1, 2, 2, _RANK).transpose(1, 2, 0, 3)
    )

    def log_error(image: tf.Tensor, level: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return the log reconstruction error of the patch around each cell."""

        def apply(matrices: Floats, values: tf.Tensor) -> tf.Tensor:
            matrix = tf.gather(matrices.astype(np.float32), level)
            return tf.nn.conv2d(values, matrix[None, None], 1, "VALID")

        def patch_means(values: tf.Tensor) -> tf.Tensor:
            return tf.nn.avg_pool2d(values, 2, 1, "VALID")

        rim = CELL // 2
        image = tf.concat([image[:, :rim], image, image[:, -rim:]], axis=1)
        image = tf.concat([image[:, :, :rim], image, image[:, :, -rim:]], axis=2)
        rows = tf.reshape(tf.cast(image, tf.float32), [1, tf.shape(image)[1], -1, 3 * CELL])
        kernels = whiten.astype(np.float32).reshape(-1, CELL, 1, 3 * CELL, 3 * pixels)
        cells = tf.nn.conv2d(rows, tf.gather(kernels, level), [CELL, 1], "VALID")
        coarse = tf.nn.avg_pool2d(patch_means(apply(average / pixels, cells)), 2, 2, "VALID")
        light, gain = lighting(coarse, tf.shape(cells)[1:3])
        lit = apply(spread, light)
        # With an orthonormal basis, the error is a patch's energy less that of its code.
        energy = tf.reduce_mean(tf.math.squared_difference(cells, lit), axis=-1, keepdims=True)
        energy = 3 * patch_means(energy * tf.square(gain))[0, ..., 0]
        code = tf.nn.conv2d(apply(encode, cells - lit) * gain, add_quarters, 1, "VALID")[0]
        error = tf.nn.relu(energy - tf.reduce_sum(tf.square(code), axis=-1) / _PATCH**2)
        return {"log_error": tf.math.log(error + _ERROR_FLOOR)}

    image = tf.TensorSpec([1, None, None, 3], tf.uint8, "image")
    return export(log_error, [image, tf.TensorSpec([], tf.int32, "level")])
