"""Every kind of graph that we export loads elsewhere, and computes there what it does here."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from benthoscope.models.detector_folder import GRAPH
from benthoscope.models.detectors import MOBILENET, RESNET_18, Detector
from benthoscope.models.embedders import Embedder
from benthoscope.models.segmenter import ENCODE, FEATURES, PROMPT
from benthoscope.serving.saved_model import export
from benthoscope.v1.novelty_pb2 import PaperNovelty
from benthoscope.v1.training_pb2 import PaperTraining, TrainRequest
from benthoscope_novelty.default.background import export_background, fit_background, sample_patches
from benthoscope_novelty.paper.autoencoder import Autoencoder
from benthoscope_training.classifier import head
from benthoscope_training.detectors.network import DETECTOR_INPUTS
from benthoscope_training.detectors.registry import recipe_of
from benthoscope_training.embedders.registry import export_embedder
from benthoscope_training.outliner.graph import export_segmenter
from stack.manifests import CHART, ROOT

pytestmark = pytest.mark.long

RNG = np.random.default_rng(0)
IMAGE = RNG.integers(0, 256, (1, 256, 256, 3), np.uint8)
SERVING_VERSIONS = sorted(
    {
        version
        for manifest in (CHART / "values.yaml", ROOT / "docker-compose.yml")
        for version in re.findall(r"tensorflow/serving:([\d.]+)", manifest.read_text())
    }
)


def background():
    graph = export_background([fit_background(sample_patches(IMAGE[0], RNG))])
    return graph, {"image": IMAGE, "level": np.int32(0)}


def autoencoder():
    settings = PaperNovelty(patch_px=9, compression=0.1, stride=2, learning_rate=1e-3)
    return Autoencoder(settings, RNG).export(), {"image": IMAGE}


def embedder(name):
    pixels = RNG.integers(0, 256, (2, *name.spec.input_shape), np.uint8)
    return export_embedder(name, None), {name.spec.input_name: pixels}


def classifier_head():
    features = RNG.standard_normal((30, 8), np.float32)
    fitted = head.fit(features, np.eye(3, dtype=bool)[np.arange(30) % 3], False, 1, RNG)
    return head.export_head(fitted, 1.5, 0.5, False), {
        "features": features,
        "explained": np.int32([2]),
    }


def segmenter_encoding():
    return export_segmenter(None), {"pixels": RNG.integers(0, 256, (448, 448, 3), np.uint8)}, ENCODE


def segmenter_prompting():
    shapes = (112**2, 32), (56**2, 64), (28**2, 256), (2, 2), (112, 112)
    names = *FEATURES, "points", "prior"
    inputs = {
        name: RNG.random(shape, np.float32) for name, shape in zip(names, shapes, strict=True)
    }
    inputs |= {"roles": np.int32([1, 0]), "has_prior": np.float32(1)}
    return export_segmenter(None), inputs, PROMPT


def detector(backbone=RESNET_18, **request):
    recipe = recipe_of(TrainRequest(backbone=backbone, **request))
    model = recipe.network(recipe.pretrained(backbone, None), 2, 1.0)
    model.adapt(IMAGE)
    model.create_weights()
    return export(model.call, DETECTOR_INPUTS), {"image": IMAGE, "min_score": np.float32(0)}


def published_mask_rcnn():
    return detector(detector="maskrcnn", paper=PaperTraining(crop_px=128))


class Exported(NamedTuple):
    graph: bytes
    folder: Path
    inputs: dict
    expected: dict
    signature: str


@pytest.fixture(
    scope="module",
    params=[
        background,
        autoencoder,
        *(pytest.param(partial(embedder, name), id=name) for name in Embedder),
        classifier_head,
        segmenter_encoding,
        segmenter_prompting,
        *(pytest.param(partial(detector, detector=kind), id=kind) for kind in Detector),
        published_mask_rcnn,
        pytest.param(partial(detector, MOBILENET, detector="maskrcnn"), id="mobile"),
    ],
)
def exported(request, tmp_path_factory):
    graph, inputs, *named = request.param()
    signature = named[0] if named else "serving_default"
    path = tmp_path_factory.mktemp("model") / GRAPH
    path.parent.mkdir()
    path.write_bytes(graph)
    here = tf.saved_model.load(str(path.parent)).signatures
    expected = here[signature](**{name: tf.constant(v) for name, v in inputs.items()})
    return Exported(graph, path.parent, inputs, expected, signature)


def assert_alike(served, expected):
    assert served.keys() == expected.keys()
    # An untrained detector's boxes all but tie, so rounding decides which of them it keeps.
    for name in {"scores"} & served.keys() or served:
        best = slice(1) if name == "scores" else slice(None)
        assert served[name].size
        np.testing.assert_allclose(served[name][best], expected[name][best], rtol=0.02, atol=0.02)


def test_the_server_runs_the_graph(host, store, exported):
    store.put(f"model/{GRAPH}", exported.graph)
    assert_alike(host.predict("model", exported.inputs, exported.signature), exported.expected)


@pytest.mark.parametrize("version", SERVING_VERSIONS)
def test_the_cpp_loader_of_the_pinned_tensorflow_serving_runs_the_graph(
    exported, version, tmp_path
):
    library = next(ROOT.glob(f".tools/loader-{version}/tensorflow/libtensorflow_cc.*"), None)
    if library is None:
        lacking = f"`make test-long` installs the C++ library of TensorFlow {version}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lacking)
    (meta_graph,) = SavedModel.FromString(exported.graph).meta_graphs
    signature = meta_graph.signature_def[exported.signature]
    inputs, outputs = tmp_path / "inputs.npz", tmp_path / "outputs.npz"
    np.savez(inputs, **{signature.inputs[name].name: v for name, v in exported.inputs.items()})
    tensors = {name: output.name for name, output in signature.outputs.items()}

    loader = sys.executable, Path(__file__).with_name("cpp_loader.py")
    command = [*loader, library, exported.folder, inputs, outputs, *tensors.values()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout.strip()) == (0, version), result.stderr
    with np.load(outputs) as computed:
        assert_alike(
            {name: computed[tensor] for name, tensor in tensors.items()}, exported.expected
        )
