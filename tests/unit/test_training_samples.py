import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from benthoscope.serving.weights import RESNET_18, load_backbone
from benthoscope_training import samples
from benthoscope_training.crops import BACKGROUND_STRIDE, CROP_SIZE, augmented_crop
from benthoscope_training.maskrcnn import boxes
from benthoscope_training.maskrcnn.backbone import Backbone

NONE = np.empty((0, 3))


def test_a_reject_that_overlaps_an_accept_is_no_negative():
    rejected = np.array([(125, 100, 10), (131, 100, 10), (100, 100, 90)])
    assert samples.hard_negatives(rejected, np.array([(100, 100, 20)])).tolist() == [[131, 100, 10]]


@pytest.mark.parametrize(
    ("radii", "scales"), [([10, 40], [1]), ([10, 200], [1, 1 / 3]), ([70, 300], [1 / 4])]
)
def test_scales_suit_the_sizes_of_the_samples(radii, scales):
    assert samples.search_scales(np.repeat(radii, 50)) == pytest.approx(scales)


@given(st.integers(0, 10_000))
def test_augmentation_moves_pixels_circles_and_ignored_places_alike(seed):
    pixels = np.zeros((500, 500, 3), np.uint8)
    cv2.circle(pixels, (250, 250), 15, (255, 0, 0), cv2.FILLED)
    cv2.circle(pixels, (290, 250), 10, (0, 255, 0), cv2.FILLED)
    accepted = np.array([(250.5, 250.5, 15)])
    marks = samples.Marks(accepted, np.array([1]), NONE, np.array([(290.5, 250.5, 14)]))
    ((window, cut),) = samples.cut_windows(pixels, marks, [(accepted[0], 1)], [1])
    crop = augmented_crop(window, cut, np.random.default_rng(seed))

    rows, columns = np.nonzero(crop.images[..., 0] > 127)
    assert crop.classes.tolist()[:2] == [2, 0]
    assert crop.boxes[0, :2] == pytest.approx((columns.mean() + 0.5, rows.mean() + 0.5), abs=0.4)
    assert crop.boxes[0, 2] / 2 == pytest.approx(np.sqrt(len(rows) / np.pi), rel=0.06)
    middle = BACKGROUND_STRIDE // 2
    undecided = crop.images[middle::BACKGROUND_STRIDE, middle::BACKGROUND_STRIDE, 1] > 127
    assert not crop.background[undecided].any()
    assert crop.background.sum() > (CROP_SIZE / BACKGROUND_STRIDE) ** 2 / 2


def test_roi_align_samples_bin_centres_on_every_level():
    def coordinates(stride):
        return (
            np.stack(np.indices((640 // stride,) * 2)[::-1], -1)[None].astype(np.float32) * stride
            + 0.5
        )

    wanted = tf.constant(
        [(300, 200, 400, 200), (100.3, 50, 20, 40), (200, 300, 100, 100)], tf.float32
    )
    pooled = boxes.roi_align(
        [coordinates(s) for s in boxes.STRIDES], wanted, tf.zeros(3, tf.int32), 2
    )
    for (x, y, width, height), bins in zip(wanted.numpy(), pooled.numpy(), strict=True):
        assert bins[0, 0] == pytest.approx((x - width / 4, y - height / 4), abs=0.01)
        assert bins[1, 1] == pytest.approx((x + width / 4, y + height / 4), abs=0.01)


def test_the_folded_backbone_computes_what_the_pretrained_one_does():
    resnet = load_backbone(RESNET_18, None)
    images = np.random.default_rng(0).normal(size=(1, 64, 96, 3)).astype(np.float32)
    expected = keras.Model(resnet.inputs[0], [resnet.pyramid_outputs[p] for p in ("P3", "P4")])(
        images
    )
    for ours, theirs in zip(Backbone(resnet)(images), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)
