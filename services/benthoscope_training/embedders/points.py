"""The sample points' embedder: DINOv2's tokens near the middle of a view, at three depths.

The early layers know texture, and the last knows what a thing is. The class token is left out,
since it describes the whole view and not the place under the point.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope.models.embedders import Spec
from benthoscope.serving.weights import load_weights
from benthoscope_training.backbones import standardised
from benthoscope_training.embedders import Network
from benthoscope_training.outliner.layers import Conv, Linear, Norm, Weights, attend

_CELL_PX, _HEADS, _CHANNELS = 14, 6, 384
_POOLED_LAYERS = 4, 8, 12
# Tokens are weighed by the sum of two Gaussians around the point, of these widths in cells.
_WIDTHS = 0.5, 1.2


def dino_at_the_middle(spec: Spec, weights_dir: Path | None) -> Network:
    weights, cells = Weights(load_weights(spec.weights, weights_dir)), spec.side_px // _CELL_PX
    stem = Conv(weights / "embeddings.patch_embeddings.projection", _CELL_PX)
    blocks = [_Block(weights / f"encoder.layer.{n}", 1 + cells**2) for n in range(12)]
    norm, start = Norm(weights / "layernorm"), _start_of_tokens(weights / "embeddings", cells)

    def embed(views: tf.Tensor) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        patches = tf.reshape(stem(standardised(views[:, 0])), [-1, cells**2, _CHANNELS])
        tokens = tf.reshape(tf.pad(patches, [[0, 0], [1, 0], [0, 0]]) + start, [-1, _CHANNELS])
        pooled = []
        for number, block in enumerate(blocks, start=1):
            tokens = block(tokens)
            if number in _POOLED_LAYERS:
                normed = tf.reshape(norm(tokens), [-1, 1 + cells**2, _CHANNELS])
                pooled.append(tf.reduce_sum(normed[:, 1:] * _nearness(cells), axis=1))
        return tf.concat(pooled, axis=1), {}

    return embed


class _Block:
    """One layer of the transformer, on the tokens of all views as the rows of one matrix."""

    def __init__(self, weights: Weights, tokens_a_view: int) -> None:
        self._by_head = [-1, tokens_a_view, _HEADS, _CHANNELS // _HEADS]
        self._norms = [Norm(weights / name) for name in ("norm1", "norm2")]
        self._inputs = [
            Linear(weights / "attention.attention" / name) for name in ("query", "key", "value")
        ]
        self._mix = Linear(weights / "attention.output.dense")
        self._widen, self._narrow = (Linear(weights / "mlp" / name) for name in ("fc1", "fc2"))
        self._gains = [weights[f"layer_scale{number}.lambda1"] for number in (1, 2)]

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        normed, swap = self._norms[0](tokens), [0, 2, 1, 3]
        parts = (
            tf.transpose(tf.reshape(each(normed), self._by_head), swap) for each in self._inputs
        )
        attended = tf.reshape(tf.transpose(attend(*parts), swap), [-1, _CHANNELS])
        tokens += self._mix(attended) * self._gains[0]
        hidden = tf.nn.gelu(self._widen(self._norms[1](tokens)))
        return tokens + self._narrow(hidden) * self._gains[1]


def _start_of_tokens(weights: Weights, cells: int) -> Floats:
    """Return the class token and the position of each cell, as (1 + cells x cells, channels)."""
    positions = weights["position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    grid = tf.image.resize(positions[1:].reshape(side, side, -1), (cells, cells), "bicubic")
    return np.concatenate(
        [weights["cls_token"][0] + positions[0], grid.numpy().reshape(cells**2, -1)]
    )


def _nearness(cells: int) -> Floats:
    """Return each cell's weight, as a column whose sum is 1."""
    offsets = np.arange(cells, dtype=np.float32) - (cells - 1) / 2
    squares = (offsets[:, None] ** 2 + offsets**2).reshape(-1, 1)
    bells = [np.exp(-squares / (2 * width**2)) for width in _WIDTHS]
    return np.asarray(np.mean([bell / bell.sum() for bell in bells], axis=0))
