"""A served classifier that needs no training."""

import json

import tensorflow as tf

from benthoscope.models import classifier_folder as folder
from benthoscope.models.detector_folder import GRAPH, pack
from benthoscope.models.embedders import Embedder
from benthoscope.serving.saved_model import export
from support.scenes.spot_detector import PROVENANCE


def spot_classifier(bright, dull, embedder=Embedder.REGIONS):
    """Return the archive of a model that says `bright` if it is shown any white, or else `dull`."""

    def embed(views):
        brightest = tf.reduce_max(tf.cast(views, tf.float32), [1, 2, 3, 4])
        return {"features": brightest[:, None] / 255 + tf.zeros([embedder.spec.dimensions])}

    def classify(features, explained):
        chance = tf.sigmoid(10 * (features[:, 0] - 0.8))
        return {"chances": tf.stack([chance, 1 - chance], 1), "strangeness": 0 * chance}

    views = tf.TensorSpec([None, *embedder.spec.input_shape], tf.uint8, "views")
    features = tf.TensorSpec([None, embedder.spec.dimensions], tf.float32, "features")
    manifest = {"describer": embedder, "labels": [bright, dull], "provenance": PROVENANCE}
    manifest |= {"level": None, "report": None, "notes": []}
    manifest["is_multiple"] = embedder == Embedder.IMAGES
    files = {
        f"{folder.EMBEDDER_FOLDER}/{GRAPH}": export(embed, [views]),
        GRAPH: export(classify, [features, tf.TensorSpec([None], tf.int32, "explained")]),
        folder.MANIFEST: json.dumps(manifest).encode(),
    }
    return pack(files)
