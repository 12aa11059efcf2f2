"""The paper's background model: one softplus layer and a linear decoder, on raw RGB patches."""

import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Pixels
from benthoscope.serving.saved_model import export
from benthoscope.v1.novelty_pb2 import PaperNovelty


def sample_patches(pixels: Pixels, side: int, count: int, rng: np.random.Generator) -> Pixels:
    """Return random patches, one in each row. The image must be as large as a patch."""
    corners = rng.integers(0, np.subtract(pixels.shape[:2], side) + 1, (count, 2))
    patches = [pixels[y : y + side, x : x + side] for y, x in corners]
    return np.array(patches, np.uint8).reshape(count, side * side * 3)


class Autoencoder:
    def __init__(self, settings: PaperNovelty, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        inputs = 3 * settings.patch_px**2

        def layer(units: int, activation: str | None) -> keras.Layer:
            xavier = keras.initializers.GlorotUniform(seed=int(rng.integers(2**31)))
            return keras.layers.Dense(units, activation, kernel_initializer=xavier)

        latent = max(1, round(settings.compression * inputs))
        self.network = keras.Sequential(
            [keras.Input([inputs]), layer(latent, "softplus"), layer(inputs, None)]
        )
        self.network.compile(keras.optimizers.Adam(settings.learning_rate), "mean_squared_error")

    def train_epoch(self, patches: Pixels) -> None:
        order, size = self._rng.permutation(len(patches)), self._settings.batch_size
        for start in range(0, len(order), size):
            batch = patches[order[start : start + size]].astype(np.float32)
            self.network.train_on_batch(batch, batch)

    def export(self) -> bytes:
        side, stride = self._settings.patch_px, self._settings.stride

        def squared_error(image: tf.Tensor) -> dict[str, tf.Tensor]:
            """Return the reconstruction error of the patch at every `stride` pixels."""
            patches = tf.image.extract_patches(
                tf.cast(image, tf.float32),
                [1, side, side, 1],
                [1, stride, stride, 1],
                [1, 1, 1, 1],
                "VALID",
            )
            rows = tf.reshape(patches, [-1, 3 * side**2])
            errors = tf.reduce_sum(tf.math.squared_difference(self.network(rows), rows), axis=1)
            return {"error": tf.reshape(errors, tf.shape(patches)[1:3])}

        return export(squared_error, [tf.TensorSpec([1, None, None, 3], tf.uint8, "image")])
