"""The segmenter's export as a graph with two signatures."""

from pathlib import Path

import tensorflow as tf

from benthoscope.models.segmenter import (
    CROP_PX,
    ENCODE,
    FEATURES,
    MASK_STRIDE,
    PROMPT,
    SAM_2_TINY,
)
from benthoscope.serving.saved_model import export_signatures
from benthoscope.serving.weights import load_weights
from benthoscope_training.outliner.decoder import MaskDecoder
from benthoscope_training.outliner.encoder import ImageEncoder
from benthoscope_training.outliner.layers import Weights

# The stride and the channels of each of the features.
_LEVELS = ((4, 32), (8, 64), (16, 256))


def export_segmenter(weights_dir: Path | None, side: int = CROP_PX) -> bytes:
    """Return the graph that `benthoscope.models.segmenter` describes."""
    weights = Weights(load_weights(SAM_2_TINY, weights_dir))
    encoder, decoder = ImageEncoder(weights, side), MaskDecoder(weights, side)

    def encode(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        return dict(zip(FEATURES, encoder(pixels), strict=True))

    def prompt(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        masks, scores = decoder([*inputs[: len(FEATURES)]], [*inputs[len(FEATURES) :]])
        return {"masks": masks, "scores": scores}

    features = [
        tf.TensorSpec([(side // stride) ** 2, channels], tf.float32, name)
        for name, (stride, channels) in zip(FEATURES, _LEVELS, strict=True)
    ]
    asked = [
        tf.TensorSpec([None, 2], tf.float32, "points"),
        tf.TensorSpec([None], tf.int32, "roles"),
        tf.TensorSpec([side // MASK_STRIDE] * 2, tf.float32, "prior"),
        tf.TensorSpec([], tf.float32, "has_prior"),
    ]
    pixels = tf.TensorSpec([side, side, 3], tf.uint8, "pixels")
    return export_signatures({ENCODE: (encode, [pixels]), PROMPT: (prompt, features + asked)})
