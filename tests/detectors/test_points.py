"""A point is taught with the size of its kind, and never as the 10 px circle that shows it."""

import hashlib

import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import encode_jpeg
from benthoscope.settings import Settings
from benthoscope.storage import open_store
from benthoscope.v1.training_pb2 import TrainingSet
from benthoscope_training.detectors.crops import COMPACT_CROPS, augmented_crop
from benthoscope_training.detectors.marks import marks_of, mostly_boxes
from benthoscope_training.detectors.samples import cut_windows


def add(image, x, y, label, r=None):
    """Accept a point, or a box if there is a radius."""
    corners = [x - r, y - r, x + r, y - r, x + r, y + r, x - r, y + r] if r else [x, y]
    geometry = image.geometries[len(image.accepted)]
    geometry.shape, geometry.points[:] = "rectangle" if r else "point", corners
    image.accepted.add(x=x, y=y, r=r or 10)
    image.classes.append(label)


def test_a_point_takes_the_usual_size_of_its_label_or_else_of_all():
    samples = TrainingSet(labels=["star", "pen", "crab"])
    image = samples.images.add()
    for label, r in ((0, 30), (0, 40), (0, 44), (1, 70), (1, 80), (1, 85), (1, 90)):
        add(image, 100, 100, label, r)
    for label in (0, 1, 2) * 5:
        add(image, 300, 300, label)
    (marks,) = marks_of(samples, store=None)
    assert marks.accepted[7:10, 2].tolist() == [40, 82.5, 70]
    assert mostly_boxes(samples.images, [marks])

    pixels = np.zeros((500, 500, 3), np.uint8)
    ((window, cut),) = cut_windows(pixels, marks, [(marks.accepted[7], 0)], [1], 88, 100)
    crop = augmented_crop(window, cut, COMPACT_CROPS, np.random.default_rng(0))
    assert window.is_guessed
    assert crop.is_guessed.sum() == (crop.classes > 0).sum() > 0


@pytest.mark.parametrize("radii", [(18, 60), (90, 30)])
def test_without_any_size_the_pixels_tell_it(tmp_path, radii):
    store, rng = open_store(Settings(data_dir=tmp_path)), np.random.default_rng(0)
    samples = TrainingSet(labels=synthetic.LABELS[:2])
    for number in range(12):
        scene, image = synthetic.sediment(480, 1000, rng), samples.images.add()
        for label, x in enumerate((250, 750)):
            animal = Mark("", x, 240, radii[label], label=synthetic.LABELS[label])
            synthetic.draw_animal(scene, animal, rng)
            add(image, x, 240, label)
        jpeg = encode_jpeg(np.clip(scene, 0, 255).astype(np.uint8))
        image.image.key, image.image.sha256 = f"{number}.jpg", hashlib.sha256(jpeg).hexdigest()
        store.put(image.image.key, jpeg)
    taught = marks_of(samples, store)[0].accepted[:, 2]
    assert taught == pytest.approx(radii, rel=0.35)
