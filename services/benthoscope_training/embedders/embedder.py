"""The model that says what a patch looks like: pretrained features, pooled in rings."""

import keras
import numpy as np
import tensorflow as tf

from benthoscope.images.patches import EMBEDDED_PX
from benthoscope.serving.saved_model import export
from benthoscope_training.backbone import Backbone

# Embeddings compare only within one key, so any change to this file needs a new one.
EMBEDDER_KEY = "embedders/resnet18-2"
# The backbone's stage, and the radius and width of a ring as shares of the patch. The middle says
# what a thing is, and the rim how far it reaches.
_RINGS = ((1, 0.0, 0.2), (2, 0.0, 0.25), (1, 0.4, 0.1))
_NOISE_LEVEL = 2.0


def export_embedder(resnet: keras.Model) -> bytes:
    backbone = Backbone(resnet, stages=3)

    def embed(patches: tf.Tensor) -> dict[str, tf.Tensor]:
        # Each patch is brought to one contrast, so that lighting does not tell animals apart.
        pixels = tf.cast(patches, tf.float32)
        centred = pixels - tf.reduce_mean(pixels, axis=(1, 2), keepdims=True)
        spread = tf.sqrt(tf.reduce_mean(tf.square(centred), axis=(1, 2, 3), keepdims=True))
        stages = backbone(centred / (spread + _NOISE_LEVEL))
        pooled = [_pool(stages[stage], radius, sigma) for stage, radius, sigma in _RINGS]
        return {"embeddings": tf.concat(pooled, axis=1)}

    return export(embed, [tf.TensorSpec([None, EMBEDDED_PX, EMBEDDED_PX, 3], tf.uint8, "patches")])


def _pool(features: tf.Tensor, radius: float, sigma: float) -> tf.Tensor:
    offsets = np.linspace(-0.5, 0.5, features.shape[1], endpoint=False, dtype=np.float32)
    weights = np.exp(-((np.hypot(offsets[:, None], offsets) - radius) ** 2) / (2 * sigma**2))
    return tf.reduce_sum(features * (weights / weights.sum())[..., None], axis=(1, 2))
