"""Crops and tracing, with a stand-in for the network that finds whatever is bright."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.geometry.shapes import Box, Shape
from benthoscope.images.patches import cut_patch
from benthoscope.models.segmenter import CROP_PX, MASK_STRIDE
from benthoscope_detection.outlining.crops import Framing, shared_crops, square
from benthoscope_detection.outlining.masks import Mask
from benthoscope_detection.outlining.outliner import Click, Outliner, Prompt

sizes = st.tuples(st.integers(1, 3000), st.integers(1, 3000))
shares = st.floats(0, 1)


class Bright:
    def __init__(self, image, crop):
        self.pixels = cut_patch(image, *crop.middle, crop.side, CROP_PX)

    def masks(self, points, roles, prior=None):
        side = CROP_PX // MASK_STRIDE
        small = cv2.resize(self.pixels[..., 0], (side, side), interpolation=cv2.INTER_AREA)
        return [Mask((small.astype(np.float32) - 150) / 5, 0.9)] * 4


def outliner(size, *discs):
    image = np.full((*size, 3), 100, np.uint8)
    for x, y, r in discs:
        cv2.circle(image, (x, y), r, (200, 200, 200), cv2.FILLED)
    return Outliner(size, lambda crop: Bright(image, crop))


@given(sizes, st.lists(st.tuples(shares, shares, st.floats(0, 600)), max_size=12))
def test_every_animal_gets_a_crop_that_holds_it_at_a_fitting_scale(size, animals):
    height, width = size
    boxes = [square(x * width, y * height, r).cut_to(width, height) for x, y, r in animals]
    framings = [Framing.of(box, (2.5, 3, 5.5)) for box in boxes]
    for framing, crop in zip(framings, shared_crops(framings, size), strict=True):
        assert crop.holds(framing.box, size)
        assert min(framing.least, max(size)) <= crop.side <= framing.most + 1


@settings(max_examples=40)
@given(
    st.tuples(st.integers(1, 900), st.integers(1, 900)),
    st.lists(st.tuples(shares, shares, st.booleans()), max_size=3),
    st.sampled_from([0.001, 3, 40, 1e7]),
    st.sampled_from(["box", "radius", "neither"]),
)
def test_any_prompt_gives_a_polygon_within_the_image_or_nothing(size, further, reach, kind):
    height, width = size
    x, y = width // 3, height // 3
    clicks = [Click(x, y), *(Click(a * width, b * height, inside) for a, b, inside in further)]
    box = square(x, y, reach).cut_to(width, height) if kind == "box" else None
    prompt = Prompt(clicks, box, reach if kind == "radius" else None)
    geometry, doubt = outliner(size, (x, y, 30)).outline(prompt)
    assert 0 <= doubt <= 1
    if geometry:
        assert geometry.shape == Shape.POLYGON
        assert geometry.box == geometry.box.cut_to(width, height)


@pytest.mark.parametrize("r", [12, 90, 700])
def test_a_click_without_a_size_finds_small_and_large_animals(r):
    found = outliner((2000, 3000), (1700, 900, r)).outline(Prompt([Click(1705, 903)]))
    assert found.geometry.box == pytest.approx(square(1700.5, 900.5, r + 0.5), abs=1 + r / 30)


def test_a_box_bounds_the_outline_until_a_click_beyond_it_adds_a_part():
    two, box = outliner((600, 900), (100, 100, 30), (500, 300, 30)), Box(70, 70, 115, 131)
    assert two.outline(Prompt(box=box)).geometry.box == pytest.approx(box, abs=1)
    both = two.outline(Prompt([Click(500, 300)], box)).geometry
    assert both.box == pytest.approx((70, 70, 531, 331), abs=4)


def test_an_outline_that_its_crop_cuts_off_is_the_most_doubtful():
    large = outliner((900, 900), (450, 450, 100))
    assert large.outline(Prompt([Click(500, 450)], radius=20)).doubt == 1
    assert large.outline(Prompt([Click(500, 450)], radius=100)).doubt < 0.2
