"""SAM 2's prompt encoder and mask decoder, for one prompt at a time."""

import math

import keras
import numpy as np
import tensorflow as tf

from benthoscope_training.outliner.layers import (
    Conv,
    Doubling,
    FeedForward,
    Linear,
    Norm,
    Weights,
    as_tokens,
    attend,
)

_HEADS, _BLOCKS, _MASKS = 8, 2, 4
_EPSILON = 1e-5
_STRIDE = 16


class Attention(keras.layers.Layer):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.inputs = [Linear(weights / f"{name}_proj") for name in "qkv"]
        self.merge = Linear(weights / "o_proj")

    def call(self, queries: tf.Tensor, keys: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        width = len(self.inputs[0].bias)
        by_head = (
            tf.transpose(tf.reshape(layer(tokens), [-1, _HEADS, width // _HEADS]), [1, 0, 2])
            for layer, tokens in zip(self.inputs, (queries, keys, values), strict=True)
        )
        return self.merge(tf.reshape(tf.transpose(attend(*by_head), [1, 0, 2]), [-1, width]))


class TwoWayBlock(keras.layers.Layer):
    """The prompt's tokens attend to each other and to the image, and then the image to them."""

    def __init__(self, weights: Weights, is_first: bool) -> None:
        super().__init__()
        self.is_first = is_first
        self.within = Attention(weights / "self_attn")
        self.to_image = Attention(weights / "cross_attn_token_to_image")
        self.to_prompt = Attention(weights / "cross_attn_image_to_token")
        self.mlp = FeedForward(weights / "mlp")
        self.norms = [Norm(weights / f"layer_norm{n}", _EPSILON) for n in (1, 2, 3, 4)]

    def call(
        self, tokens: tf.Tensor, image: tf.Tensor, prompt: tf.Tensor, places: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        if self.is_first:
            tokens = self.within(tokens, tokens, tokens)
        else:
            tokens += self.within(tokens + prompt, tokens + prompt, tokens)
        tokens, placed = self.norms[0](tokens), image + places
        tokens = self.norms[1](tokens + self.to_image(tokens + prompt, placed, image))
        tokens = self.norms[2](tokens + self.mlp(tokens))
        return tokens, self.norms[3](image + self.to_prompt(placed, tokens + prompt, tokens))


class PromptEncoder(keras.layers.Layer):
    """Returns tokens for the points, and what an earlier mask adds to each token of the image."""

    def __init__(self, weights: Weights, side: int) -> None:
        super().__init__()
        self.side, self.waves = side, weights["shared_embedding.positional_embedding"]
        self.roles, self.end = weights["point_embed.weight"], weights["not_a_point_embed.weight"]
        self.no_prior = weights["no_mask_embed.weight"]
        self.convs = [Conv(weights / f"mask_embed.conv{n}", stride=2) for n in (1, 2)]
        self.norms = [Norm(weights / f"mask_embed.layer_norm{n}") for n in (1, 2)]
        self.widen = Linear(weights / "mask_embed.conv3")

    def call(
        self, points: tf.Tensor, roles: tf.Tensor, prior: tf.Tensor, has_prior: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        tokens = self.places(points) + tf.gather(self.roles, roles)
        maps = prior[None, :, :, None]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            maps = tf.nn.gelu(norm(conv(maps)))
        dense = has_prior * self.widen(as_tokens(maps)) + (1 - has_prior) * self.no_prior
        return tf.concat([tokens, self.end], axis=0), dense

    def places(self, points: tf.Tensor) -> tf.Tensor:
        """Return the waves that stand for these places. A pixel's centre is at a half."""
        phases = math.tau * tf.matmul(2 * points / self.side - 1, self.waves)
        return tf.concat([tf.sin(phases), tf.cos(phases)], axis=1)


class MaskDecoder(keras.layers.Layer):
    """Returns the logits of four masks at stride 4, and the IoU that it expects of each."""

    def __init__(self, checkpoint: Weights, side: int) -> None:
        super().__init__()
        weights, self.side = checkpoint / "mask_decoder", side
        self.prompt_encoder = PromptEncoder(checkpoint / "prompt_encoder", side)
        names = "obj_score_token", "iou_token", "mask_tokens"
        self.questions = np.concatenate([weights[f"{name}.weight"] for name in names])
        self.blocks = [
            TwoWayBlock(weights / f"transformer.layers.{n}", is_first=not n) for n in range(_BLOCKS)
        ]
        self.to_image = Attention(weights / "transformer.final_attn_token_to_image")
        self.norm = Norm(weights / "transformer.layer_norm_final_attn", _EPSILON)
        self.doublings = [Doubling(weights / f"upscale_conv{n}") for n in (1, 2)]
        self.doubled_norm = Norm(weights / "upscale_layer_norm")
        self.mask_heads = [
            FeedForward(weights / f"output_hypernetworks_mlps.{n}") for n in range(_MASKS)
        ]
        self.score_head = FeedForward(weights / "iou_prediction_head")

    def call(self, features: list[tf.Tensor], prompt: list[tf.Tensor]) -> list[tf.Tensor]:
        fine, middle, coarse = features
        points, prior = self.prompt_encoder(*prompt)
        tokens = asked = tf.concat([self.questions, points], axis=0)
        centres = np.arange(_STRIDE / 2, self.side, _STRIDE, dtype=np.float32)
        grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
        image, places = coarse + prior, self.prompt_encoder.places(grid)
        for block in self.blocks:
            tokens, image = block(tokens, image, asked, places)
        tokens = self.norm(tokens + self.to_image(tokens + asked, image + places, image))
        image = tf.nn.gelu(self.doubled_norm(self.doublings[0](image) + middle))
        image = tf.nn.gelu(self.doublings[1](image) + fine)
        kernels = [head(tokens[2 + n : 3 + n]) for n, head in enumerate(self.mask_heads)]
        masks = tf.matmul(tf.concat(kernels, axis=0), image, transpose_b=True)
        scores = tf.sigmoid(self.score_head(tokens[1:2]))[0]
        return [tf.reshape(masks, [_MASKS, self.side // 4, self.side // 4]), scores]
