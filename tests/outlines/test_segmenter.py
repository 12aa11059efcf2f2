"""The real network behind a model server, and the service's use of it."""

import hashlib
import json

import cv2
import numpy as np
import pytest

from benthoscope.errors import InvalidInputError
from benthoscope.geometry.messages import from_message, to_message
from benthoscope.geometry.shapes import Geometry
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.mosaic import cut_mosaic
from benthoscope.images.reading.raster import Raster
from benthoscope.models.detector_folder import GRAPH
from benthoscope.models.segmenter import ENCODE, SEGMENTER_KEY
from benthoscope.rpc.servers import start_server
from benthoscope.serving.host import ModelHost
from benthoscope.storage.folder import FolderStore
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.outlines_pb2 import Click, Prompt, ShapesInImage
from benthoscope_detection.outlining.masks import Mask
from benthoscope_detection.outlining.served import EncodedCrop, Outlining
from benthoscope_modelserver.servicer import endpoints
from benthoscope_training.outliner.graph import export_segmenter
from outlines import reference
from support.processes import free_port
from support.scenes.models import SECURITY

ELLIPSE, DISC = (110, 170, 290, 290), (255, 255, 345, 345)


class CountingHost(ModelHost):
    encoded = 0

    def predict(self, model_key, inputs, signature=""):
        self.encoded += signature == ENCODE
        return super().predict(model_key, inputs, signature)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = FolderStore(tmp_path_factory.mktemp("store"))
    folder.put(f"{SEGMENTER_KEY}/{GRAPH}", export_segmenter(None))
    return folder


@pytest.fixture(scope="module")
def host(store, tmp_path_factory):
    server = start_server(address := f"127.0.0.1:{free_port()}", endpoints(), SECURITY)
    yield (models := CountingHost(store, address, tmp_path_factory.mktemp("serving"), SECURITY))
    models.unload_idle(0)
    server.stop(None).wait()


@pytest.fixture
def outlining(store, host):
    host.encoded = 0
    return Outlining(store, host)


def stored(store, pixels):
    data, (height, width, _) = encode_jpeg(pixels), pixels.shape
    store.put(key := hashlib.sha256(data).hexdigest(), data)
    return ImageRef(key=key, sha256=key, width=width, height=height)


def covers(outline, x, y):
    vertices = from_message(outline.geometry).vertices.astype(np.float32)
    return cv2.pointPolygonTest(vertices, (x, y), False) > 0


def test_the_network_computes_what_the_reference_implementation_does(host):
    crop, prior = EncodedCrop(host, reference.crop()), Mask(reference.prior(), 1)
    for name, expected in json.loads(reference.VALUES.read_text()).items():
        points, roles, has_prior = reference.PROMPTS[name]
        masks = crop.masks(np.array(points), roles, prior if has_prior else None)
        logits = np.stack([mask.logits for mask in masks])
        np.testing.assert_allclose(reference.sampled(logits), expected["logits"], atol=0.05)
        np.testing.assert_allclose((logits > 0).sum(axis=(1, 2)), expected["areas"], atol=3)
        np.testing.assert_allclose([mask.score for mask in masks], expected["scores"], atol=0.005)


def test_further_clicks_add_and_remove_parts_without_encoding_again(outlining, store, host):
    image = stored(store, reference.crop())
    prompt = Prompt(clicks=[Click(x=200, y=230, inside=True)], radius=80)
    first = outlining.one(image, prompt)
    assert from_message(first.geometry).box == pytest.approx(ELLIPSE, abs=5)
    prompt.clicks.add(x=310, y=310, inside=True)
    both = outlining.one(image, prompt)
    assert (covers(both, 200, 230), covers(both, 310, 310)) == (True, True)

    around_both = Prompt(box=ELLIPSE[:2] + DISC[2:], clicks=[Click(x=310, y=310, inside=True)])
    around_both.clicks.add(x=200, y=230, inside=False)
    less = outlining.one(image, around_both)
    assert (covers(less, 200, 230), covers(less, 310, 310)) == (False, True)
    assert host.encoded == 1


@pytest.mark.parametrize("radius", [0, 27, 75], ids=["no size", "too small", "too large"])
def test_the_animal_decides_the_size_and_not_the_guess(outlining, store, radius):
    prompt = Prompt(clicks=[Click(x=305, y=305, inside=True)], radius=radius)
    found = outlining.one(stored(store, reference.crop()), prompt)
    assert from_message(found.geometry).box == pytest.approx(DISC, abs=5)


def test_neighbours_in_a_mosaic_share_a_pass_and_only_their_tiles_are_read(outlining, store, host):
    pixels = np.full((2048, 2048, 3), 100, np.uint8)
    pixels[1200:1648, 1300:1748] = reference.crop()
    cut_mosaic([Raster(pixels)], (2048, 2048), store, "tiles")
    store.delete("tiles/0/0-0.jpg")
    image = ImageRef(tiles_key="tiles", width=2048, height=2048)
    boxes = [Geometry.of_box(*box).transformed(1, 1300, 1200) for box in (DISC, ELLIPSE)]
    reply = outlining.group(ShapesInImage(image=image, shapes=map(to_message, boxes), radii=[0, 0]))
    for box, found in zip(boxes, reply.outlines, strict=True):
        outline = from_message(found.geometry)
        assert outline.box == pytest.approx(box.box, abs=4)
        area = cv2.contourArea(outline.vertices.astype(np.float32))
        assert area / (box.box.width * box.box.height) == pytest.approx(np.pi / 4, abs=0.06)
    assert host.encoded == 1
    with pytest.raises(InvalidInputError, match="The image cannot be read: its tiles are gone"):
        outlining.one(image, Prompt(box=(10, 10, 50, 50)))
