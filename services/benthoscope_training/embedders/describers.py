"""The pretrained networks that turn pixels into a classifier's features."""

from collections.abc import Callable
from pathlib import Path

import keras
import tensorflow as tf

from benthoscope.models.classifier_folder import Embedder
from benthoscope.serving.saved_model import export
from benthoscope.serving.weights import load_backbone
from benthoscope_training.backbone import Backbone, standardised

Describe = Callable[[tf.Tensor], dict[str, tf.Tensor]]


def export_pretrained_embedder(embedder: Embedder, weights_dir: Path | None) -> bytes:
    weights, side = embedder.spec.weights, embedder.spec.side_px
    if embedder == Embedder.REGIONS:
        describe = _two_views(load_backbone(weights, weights_dir, image_shape=(side, side, 3)))
    else:
        describe = _pooled(load_backbone(weights, weights_dir), embedder == Embedder.IMAGES)
    views = 2 if embedder == Embedder.REGIONS else 1
    return export(describe, [tf.TensorSpec([None, views, side, side, 3], tf.uint8, "views")])


def _two_views(dino: keras.Model) -> Describe:
    """Of the box alone: its class token and its middle. Of the wider view: class token and all."""
    side, cells = dino.image_shape[0], dino.image_shape[0] // dino.patch_size
    middle = slice(cells // 4, cells - cells // 4)

    def describe(views: tf.Tensor) -> dict[str, tf.Tensor]:
        tokens = dino({"images": standardised(tf.reshape(views, [-1, side, side, 3]))})
        tokens = tf.reshape(tokens, [-1, 2, 1 + cells**2, dino.hidden_dim])
        box = tf.reshape(tokens[:, 0, 1:], [-1, cells, cells, dino.hidden_dim])
        parts = [
            tokens[:, 0, 0],
            tf.reduce_mean(box[:, middle, middle], axis=(1, 2)),
            tokens[:, 1, 0],
            tf.reduce_mean(tokens[:, 1, 1:], axis=1),
        ]
        return {"features": tf.concat(parts, axis=1)}

    return describe


def _pooled(resnet: keras.Model, with_maps: bool) -> Describe:
    backbone = Backbone(resnet, stages=4)

    def describe(views: tf.Tensor) -> dict[str, tf.Tensor]:
        maps = backbone(standardised(views[:, 0]))[-1]
        return {"features": tf.reduce_mean(maps, axis=(1, 2))} | (
            {"maps": maps} if with_maps else {}
        )

    return describe
