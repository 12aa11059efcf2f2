"""SAM 2's image encoder: a tiny Hiera under a feature pyramid."""

import cv2
import keras
import numpy as np
import tensorflow as tf

from benthoscope.arrays import Floats
from benthoscope_training.backbones import standardised
from benthoscope_training.outliner.layers import (
    Conv,
    FeedForward,
    Linear,
    Norm,
    Weights,
    as_maps,
    as_tokens,
    attend,
)

# Each stage has its number of heads, and the side of each block's windows. None is the whole crop.
_STAGES = (
    (1, (8,)),
    (2, (8, 4)),
    (4, (4, 14, None, 14, None, 14, None)),
    (8, (14, 7)),
)


class Block(keras.layers.Layer):
    """Attention within windows, which must fill the crop. One that widens also halves the side."""

    def __init__(self, weights: Weights, heads: int, window: int | None) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.norms = [Norm(weights / "layer_norm1"), Norm(weights / "layer_norm2")]
        self.qkv, self.merge = Linear(weights / "attn.qkv"), Linear(weights / "attn.proj")
        self.widen = Linear(weights / "proj") if "proj.weight" in weights else None
        self.mlp = FeedForward(weights / "mlp", tf.nn.gelu)

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        normed = self.norms[0](tokens)
        qkv = as_maps(self.qkv(normed))
        width = qkv.shape[-1] // 3
        queries, keys, values = (qkv[..., at : at + width] for at in range(0, 3 * width, width))
        across = qkv.shape[1] // self.window if self.window else 1
        if self.widen is not None:
            tokens, queries = as_tokens(_halved(as_maps(self.widen(normed)))), _halved(queries)
        attended = attend(*(self._windows(maps, across) for maps in (queries, keys, values)))
        side = queries.shape[1] // across
        attended = tf.reshape(attended, [across, across, self.heads, side, side, -1])
        tokens += self.merge(tf.reshape(tf.transpose(attended, [0, 3, 1, 4, 2, 5]), [-1, width]))
        return tokens + self.mlp(self.norms[1](tokens))

    def _windows(self, maps: tf.Tensor, across: int) -> tf.Tensor:
        """Return (windows x heads, tokens, channels), with `across` windows a side."""
        side = maps.shape[1] // across
        cut = tf.reshape(maps, [across, side, across, side, self.heads, -1])
        by_head = tf.transpose(cut, [0, 2, 4, 1, 3, 5])
        return tf.reshape(by_head, [across**2 * self.heads, side**2, -1])


class ImageEncoder(keras.layers.Layer):
    """Returns the tokens of a square crop at the strides 4, 8 and 16. Its side is n x 224 px."""

    def __init__(self, weights: Weights, side: int) -> None:
        super().__init__()
        backbone = weights / "vision_encoder.backbone"
        self.stem = Conv(backbone / "patch_embed.projection", stride=4, pad=3)
        self.places = _places(backbone, side // 4)
        parts = (backbone / f"blocks.{n}" for n in range(sum(len(w) for _, w in _STAGES)))
        self.stages = [
            [Block(next(parts), heads, window) for window in windows] for heads, windows in _STAGES
        ]
        self.neck = [Linear(weights / f"vision_encoder.neck.convs.{n}") for n in (3, 2, 1, 0)]
        self.narrow = [Linear(weights / f"mask_decoder.conv_s{n}") for n in (0, 1)]
        self.no_memory = weights["no_memory_embedding"].ravel()

    def call(self, pixels: tf.Tensor) -> list[tf.Tensor]:
        tokens = as_tokens(self.stem(standardised(pixels[None]))) + self.places
        levels = []
        for stage, lateral in zip(self.stages, self.neck, strict=True):
            for block in stage:
                tokens = block(tokens)
            levels.append(lateral(tokens))
        top = as_maps(levels[3])
        from_above = tf.image.resize(top, [2 * top.shape[1]] * 2, "nearest")
        coarse = levels[2] + as_tokens(from_above) + self.no_memory
        return [self.narrow[0](levels[0]), self.narrow[1](levels[1]), coarse]


def _halved(maps: tf.Tensor) -> tf.Tensor:
    return tf.nn.max_pool2d(maps, 2, 2, "VALID")


def _places(backbone: Weights, side: int) -> Floats:
    """Return what each token is told of its place: a stretched pattern, and a repeated one."""
    # OpenCV's cubic is PyTorch's, and TensorFlow's is not.
    stretched = [
        cv2.resize(channel, (side, side), interpolation=cv2.INTER_CUBIC)
        for channel in backbone["pos_embed"][0]
    ]
    window = backbone["pos_embed_window"][0]
    repeats = side // window.shape[-1]
    places: Floats = np.stack(stretched) + np.tile(window, (1, repeats, repeats))
    return places.reshape(len(places), -1).T
