"""The background model: a linear autoencoder of small patches, solved in closed form (PCA)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats, Pixels
from benthoscope.images.resample import pad_to_multiple
from benthoscope.serving.lighting import POOL, flatten_lighting
from benthoscope.serving.saved_model import export
from benthoscope_novelty.maps import CELL

_PATCH = 8
_RANK = 4
_WINDOWS, _WINDOW_SIDE, _PATCHES_PER_WINDOW = 6, 128, 48
# Sediment varies in brightness and hardly in hue, so a change of hue counts for more.
_COLOUR_WHITENING = 0.4
_ERROR_FLOOR = 1e-5


@dataclass(frozen=True)
class Background:
    """One cluster's model at one level of the image pyramid."""

    colour: Floats  # (3, 3)
    basis: Floats  # (patch, patch, 3, rank), orthonormal


def sample_patches(pixels: Pixels, rng: np.random.Generator) -> Floats:
    """Random flattened patches. Only a few windows are flattened, however large the image."""
    pixels = pad_to_multiple(pixels, POOL)
    height, width = (min(side, _WINDOW_SIDE) for side in pixels.shape[:2])
    corners = rng.integers(0, np.subtract(pixels.shape[:2], (height, width)) + 1, (_WINDOWS, 2))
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
    """One cluster's models, one a pyramid level, as a SavedModel."""
    colours = np.stack([level.colour[None, None] for level in levels])
    bases = np.stack([level.basis for level in levels])

    def log_error(image: tf.Tensor, level: tf.Tensor) -> dict[str, tf.Tensor]:
        """The log reconstruction error of the patch around each cell."""
        rim = [(_PATCH - CELL) // 2] * 2
        flat = tf.nn.conv2d(flatten_lighting(image), tf.gather(colours, level), 1, "VALID")
        flat = tf.pad(flat, [[0, 0], rim, rim, [0, 0]], "SYMMETRIC")
        # With an orthonormal basis, the error is a patch's energy less that of its code.
        energy = tf.reduce_sum(tf.nn.avg_pool2d(tf.square(flat), _PATCH, CELL, "VALID"), axis=-1)
        code = tf.nn.conv2d(flat, tf.gather(bases, level), CELL, "VALID")
        error = tf.nn.relu(energy - tf.reduce_sum(tf.square(code), axis=-1) / _PATCH**2)
        return {"log_error": tf.math.log(error[0] + _ERROR_FLOOR)}

    image = tf.TensorSpec([1, None, None, 3], tf.uint8, "image")
    return export(log_error, [image, tf.TensorSpec([], tf.int32, "level")])
