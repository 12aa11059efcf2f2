"""How much processor time it takes to describe a sample point, without the services around it.

    python benchmarks/point_embedder.py FOLDER POINTS.csv [--save FILE.npz]

It decodes each image, cuts the views and runs the exported graph on one thread.
"""

import argparse
import json
import tempfile
import time
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from benthoscope.images.decoding import decode
from benthoscope.models.embedders import Embedder
from benthoscope.serving.environment import prepare
from benthoscope.v1.common_pb2 import Circle, Crop
from benthoscope_cli.marked_files import read_sample_points
from benthoscope_detection.views import views_of

BATCH = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("points", type=Path)
    parser.add_argument("--save", type=Path, help="Keep the embeddings and the labels.")
    options = parser.parse_args()
    points = read_sample_points(options.points, options.folder).sample_points
    embed = load_graph()
    embed(np.zeros((BATCH, *Embedder.POINTS.spec.input_shape), np.uint8))
    started, batches = time.process_time(), []
    for filename, own in groupby(points, lambda point: point.filename):
        pixels = decode((options.folder / filename).read_bytes())
        crops = [Crop(circle=Circle(x=point.x, y=point.y)) for point in own]
        views = np.stack([views_of(pixels, crop, Embedder.POINTS) for crop in crops])
        batches += [embed(views[at : at + BATCH]) for at in range(0, len(views), BATCH)]
    spent_ms = 1000 * (time.process_time() - started) / len(points)
    print(json.dumps({"points": len(points), "cpu_ms_a_point": round(spent_ms, 1)}))
    if options.save:
        np.savez(options.save, vectors=np.concatenate(batches), labels=[p.label for p in points])


def load_graph():
    prepare()
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    cv2.setNumThreads(1)
    from benthoscope_training.embedders.registry import export_embedder

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "saved_model.pb").write_bytes(export_embedder(Embedder.POINTS, None))
        graph = tf.saved_model.load(folder).signatures["serving_default"]
    return lambda views: graph(views=tf.constant(views))["features"].numpy()


if __name__ == "__main__":
    main()
