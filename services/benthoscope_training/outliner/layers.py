"""Frozen layers that take their weights from a PyTorch checkpoint.

Tokens are the rows of a matrix, so that a product, its bias and its activation fuse into one op.
"""

from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats


class Weights:
    """The weights of one module of a checkpoint. `weights / "name"` gives those of a part."""

    def __init__(self, arrays: Mapping[str, Floats], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def __truediv__(self, part: str) -> "Weights":
        return Weights(self._arrays, f"{self._prefix}{part}.")

    def __getitem__(self, name: str) -> Floats:
        return self._arrays[self._prefix + name]

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays


class Linear(keras.layers.Layer):
    """A dense layer, or a convolution of one pixel."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.bias = weights["bias"]
        self.kernel = weights["weight"].reshape(len(self.bias), -1).T

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return tf.nn.bias_add(tf.matmul(tokens, self.kernel), self.bias)


class Conv(keras.layers.Layer):
    def __init__(self, weights: Weights, stride: int, pad: int = 0) -> None:
        super().__init__()
        self.kernel, self.bias = weights["weight"].transpose(2, 3, 1, 0), weights["bias"]
        self.stride, self.pad = stride, pad

    def call(self, maps: tf.Tensor) -> tf.Tensor:
        padding = [[0, 0], [self.pad] * 2, [self.pad] * 2, [0, 0]]
        return tf.nn.bias_add(tf.nn.conv2d(maps, self.kernel, self.stride, padding), self.bias)


class Doubling(keras.layers.Layer):
    """A transposed convolution that makes four tokens of each."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        kernel = weights["weight"].transpose(0, 2, 3, 1)
        self.kernel, self.bias = kernel.reshape(len(kernel), -1), np.tile(weights["bias"], 4)

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        fours = tf.nn.bias_add(tf.matmul(tokens, self.kernel), self.bias)
        return as_tokens(tf.nn.depth_to_space(as_maps(fours), 2))


class Norm(keras.layers.Layer):
    """Layer normalisation."""

    def __init__(self, weights: Weights, epsilon: float = 1e-6) -> None:
        super().__init__()
        self.gain, self.bias, self.epsilon = weights["weight"], weights["bias"], epsilon

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        centred = tokens - tf.reduce_mean(tokens, axis=-1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
        return tf.nn.bias_add(
            centred * tf.math.rsqrt(variance + self.epsilon) * self.gain, self.bias
        )


class FeedForward(keras.layers.Layer):
    """Two or three dense layers, as many as the weights have."""

    def __init__(
        self, weights: Weights, activation: Callable[[tf.Tensor], tf.Tensor] = tf.nn.relu
    ) -> None:
        super().__init__()
        names = [name for name in ("proj_in", "layers.0") if f"{name}.weight" in weights]
        self.hidden = [Linear(weights / name) for name in names]
        self.last, self.activation = Linear(weights / "proj_out"), activation

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        for layer in self.hidden:
            tokens = self.activation(layer(tokens))
        return self.last(tokens)


def attend(queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Return the attention of (..., tokens, channels) within each head and window."""
    scores = tf.matmul(queries * queries.shape[-1] ** -0.5, keys, transpose_b=True)
    return tf.matmul(tf.nn.softmax(scores), values)


def as_maps(tokens: tf.Tensor) -> tf.Tensor:
    """Return the tokens of a square as a batch of one picture."""
    side = round(tokens.shape[0] ** 0.5)
    return tf.reshape(tokens, [1, side, side, tokens.shape[1]])


def as_tokens(maps: tf.Tensor) -> tf.Tensor:
    return tf.reshape(maps, [-1, maps.shape[-1]])
