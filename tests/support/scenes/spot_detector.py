"""A served detector that needs no training, and images for it."""

import json
from functools import cache

import cv2
import numpy as np
import tensorflow as tf

from benthoscope import synthetic
from benthoscope.images.decoding import encode_jpeg
from benthoscope.models.detector_folder import GRAPH, MANIFEST, pack
from benthoscope.serving.saved_model import export

SPOT = {"x": 64, "y": 48, "r": 10}
SCORE = 0.6
PROVENANCE = {
    **dict.fromkeys(("benthoscope_version", "tensorflow_version"), "0"),
    **dict.fromkeys(("images", "hard_negatives", "held_out", "steps", "seed"), 0),
    "created_at": "2026-01-01T00:00:00Z",
    "pretrained_weights": "none",
    "volume": "spots",
    "authors": [],
    "accepted": {},
    "warm_started": False,
}


def write_images(folder, spots):
    """One image of different sediment for each entry, with a white spot where that is true."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, has_spot in enumerate(spots):
        ground = synthetic.survey.sediment(192, 256, np.random.default_rng(number))
        pixels = (60 + 80 * (ground - ground.min()) / np.ptp(ground)).astype(np.uint8)
        pixels = np.broadcast_to(np.atleast_3d(pixels), (192, 256, 3)).copy()
        if has_spot:
            cv2.circle(pixels, (SPOT["x"], SPOT["y"]), SPOT["r"], (255, 255, 255), -1)
        (folder / f"{number:02}.jpg").write_bytes(encode_jpeg(pixels))


@cache
def _graph():
    def detect(image, min_score):
        x, y, r = SPOT.values()
        box = tf.constant([[x - r, y - r, x + r, y + r]], tf.float32)
        brightness = tf.cast(image, tf.float32)[:1, y, x, 0] / 255
        kept = tf.image.non_max_suppression(box, brightness, 1, score_threshold=0.9)
        outputs = {"boxes": box, "scores": [SCORE], "classes": [0.0], "masks": tf.ones([1, 8, 8])}
        return {name: tf.gather(values, kept) for name, values in outputs.items()}

    inputs = [tf.TensorSpec([1, None, None, 3], tf.uint8, "image")]
    return export(detect, [*inputs, tf.TensorSpec([], tf.float32, "min_score")])


@cache
def _lattice_graph(last_class):
    def detect(image, min_score):
        rows, columns = (tf.range(10, tf.shape(image)[axis] - 9, 20) for axis in (1, 2))
        at = tf.reshape(tf.stack(tf.meshgrid(rows, columns), -1), [-1, 2])
        centres = tf.cast(at[:, ::-1], tf.float32)
        brightness = tf.cast(
            tf.reshape(tf.transpose(image[0, 10:-9:20, 10:-9:20, 0]), [-1]), tf.float32
        )
        noise = 0.618 * brightness + 0.0137 * centres[:, 0] + 0.0291 * centres[:, 1]
        noise -= tf.cast(tf.cast(noise, tf.int32), tf.float32)
        return {
            "boxes": tf.concat([centres - 6, centres + 6], 1),
            "scores": 0.55 + 0.44 * noise + 0 * min_score,
            "classes": last_class * tf.maximum(11 - centres[:, 0], 0),
            "masks": tf.ones([tf.size(noise), 8, 8]),
        }

    inputs = [tf.TensorSpec([1, None, None, 3], tf.uint8, "image")]
    return export(detect, [*inputs, tf.TensorSpec([], tf.float32, "min_score")])


def spot_detector(*labels):
    """Return the archive of a model that was taught those labels, and calls a spot the first."""
    return _archive(_graph(), labels)


def lattice_detector(*labels):
    """Return the archive of a model that finds something every 20 px, with scores from 0.55.

    The leftmost finds have the last label, and the others the first.
    """
    return _archive(_lattice_graph(len(labels) - 1), labels)


def _archive(graph, labels):
    manifest = {"detector": "maskrcnn", "labels": labels, "scales": [1], "provenance": PROVENANCE}
    manifest |= {"max_radius_px": 50, "min_score": 0.5}
    return pack({GRAPH: graph, MANIFEST: json.dumps(manifest).encode()})
