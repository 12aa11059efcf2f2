"""Outlines teach the mask head, and their labels are found as polygons."""

import cv2
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.geometry.outlines import mask_outline
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.v1.training_pb2 import TrainingSet
from benthoscope_detection.search import search
from benthoscope_training.detectors.crops import COMPACT_CROPS, augmented_crop
from benthoscope_training.detectors.marks import marks_of, mostly_outlined
from benthoscope_training.detectors.maskrcnn.losses import _masks_within
from benthoscope_training.detectors.samples import cut_windows

HOOK = np.array([(0, 0), (80, 0), (80, 24), (24, 24), (24, 56), (0, 56)]) + 200


def marks_with(*outlined_and_plain):
    """Return the marks of an image with so many hooks and circles of each label."""
    samples = TrainingSet()
    image, hook = samples.images.add(), Geometry(Shape.POLYGON, tuple(HOOK.ravel().tolist()))
    for label, (outlined, plain) in enumerate(outlined_and_plain):
        for number in range(outlined + plain):
            if number < outlined:
                geometry = image.geometries[len(image.accepted)]
                geometry.shape, geometry.points[:] = hook.shape, hook.points
            image.accepted.add(**hook.circle._asdict())
            image.classes.append(label)
    return marks_of(samples, store=None)[0]


def test_a_label_is_learnt_as_outlines_if_it_has_enough_and_mostly_those():
    marks = marks_with((10, 9), (9, 0), (12, 12), (0, 30))
    assert mostly_outlined([marks]) == [0]
    assert sorted(marks.outlining([0]).outlines) == list(range(10))


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([1, 0.6]))
def test_the_taught_mask_lies_on_its_animal_in_any_crop_and_region(seed, scale):
    pixels, marks = np.zeros((500, 500, 3), np.uint8), marks_with((1, 0))
    pixels[200:224, 200:280] = pixels[200:256, 200:224] = 255
    ((window, cut),) = cut_windows(pixels, marks, [(marks.accepted[0], 0)], [scale], 88, 176)
    crop = augmented_crop(window, cut, COMPACT_CROPS, np.random.default_rng(seed))
    region = crop.boxes[:1] * np.float32([1, 1, 1.2, 1.1]) + np.float32([3, -2, 0, 0])
    mask = _masks_within(crop.masks[:1], crop.boxes[:1], tf.constant(region)).numpy()[0]
    centre, half = region[0, :2], region[0, 2:] / 2
    outline = mask_outline(mask, np.concatenate([centre - half, centre + half]))
    taught, animal = np.zeros((160, 160), np.uint8), crop.images[..., 0] > 127
    cv2.fillPoly(taught, [np.rint(16 * (outline - 0.5)).astype(np.int32)], 1, shift=4)
    assert (taught & animal).sum() / (taught | animal).sum() > 0.75


def test_each_label_is_found_in_the_shape_that_it_was_taught():
    bar = np.zeros((28, 28), np.float32)
    bar[10:18, 2:26] = 1

    def detect(tile):
        boxes = np.float32([(20, 20, 76, 76), (120, 20, 176, 76)])
        return {"boxes": boxes, "scores": [0.9, 0.8], "classes": [0, 1], "masks": [bar, bar]}

    pixels = np.zeros((128, 256, 3), np.uint8)
    outlined, boxed = search(pixels, detect, [1], 88, [Shape.POLYGON, Shape.RECTANGLE])
    assert (outlined.shape, boxed.shape) == (Shape.POLYGON, Shape.RECTANGLE)
    assert (outlined.x, outlined.y, outlined.r) == pytest.approx((48, 48, 24), abs=0.6)
    assert np.ptp(outlined.outline, axis=0) == pytest.approx((48, 16), abs=1.2)
    assert (boxed.x, boxed.r) == (148, 28)
