"""Which network each embedder has, and its export as a graph."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf

from benthoscope.models.embedders import Embedder, Spec
from benthoscope.serving.saved_model import export
from benthoscope_training.embedders import Network, crops, patches, points

_NETWORKS: dict[Embedder, Callable[[Spec, Path | None], Network]] = {
    Embedder.PATCHES: patches.mobilenet_in_rings,
    Embedder.REGIONS: crops.dino_on_two_views,
    Embedder.REGIONS_AS_PUBLISHED: crops.pooled_resnet,
    Embedder.IMAGES: partial(crops.pooled_resnet, with_maps=True),
    Embedder.POINTS: points.dino_at_the_middle,
}


def export_embedder(embedder: Embedder, weights_dir: Path | None) -> bytes:
    """Return the embedder's graph, with the input and the output that its spec names."""
    spec = embedder.spec
    network = _NETWORKS[embedder](spec, weights_dir)

    def embed(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        embeddings, others = network(pixels)
        return {spec.output_name: embeddings, **others}

    return export(embed, [tf.TensorSpec([None, *spec.input_shape], tf.uint8, spec.input_name)])
