"""Laser dots, on frames whose truth is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope import synthetic
from benthoscope.ecology import scale
from benthoscope.ecology.lasers import choose_pairs
from benthoscope.ecology.spots import Spot, find_spots
from benthoscope.formats.marks import Mark
from benthoscope.synthetic.survey import LABELS, draw_animal

HEIGHT, WIDTH = 320, 448
SIZE, CENTRE = (WIDTH, HEIGHT), complex(WIDTH, HEIGHT) / 2
SEABED = synthetic.sediment(HEIGHT, WIDTH, np.random.default_rng(0))
# Four lasers below the lens of a tilted camera: the far pair, then the near pair.
RECTANGLE = np.array([-0.5 + 0.3j, 0.5 + 0.3j, -0.5 + 1.6j, 0.5 + 1.6j])


def spots_of(dots, channel, rng):
    """On mud, with two animals of the lasers' colour."""
    pixels = SEABED[:HEIGHT, :WIDTH].copy()
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    for dot in [*dots, *rng.uniform(20, 300, (2, 2)) @ [1, 1j]]:
        pixels[..., channel] += 150 * np.exp(-(abs(x + 0.5 + 1j * (y + 0.5) - dot) ** 2) / 12)
    return find_spots(pixels.clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("channel", [0, 1])
@pytest.mark.parametrize("pattern", [(-1, 1), (-1, 1, -0.5j), (-1, 1, 0), (-1j, 1j)])
def test_the_outer_dots_count_and_one_that_is_missing_gives_no_scale(pattern, channel):
    rng = np.random.default_rng(1)
    truth = [220 + 160j + half * np.array(pattern) for half in rng.uniform(50, 80, 12)]
    spots = [spots_of(dots[index < 2 :], channel, rng) for index, dots in enumerate(truth)]
    pairs = choose_pairs(spots, (WIDTH, HEIGHT))
    assert pairs[:2] == [None, None]
    assert pairs.count(None) <= 3
    for pair, dots in zip(pairs, truth, strict=True):
        assert not pair or scale.length_px(pair) == pytest.approx(abs(dots[1] - dots[0]), rel=0.01)


@pytest.mark.parametrize("frames", [0, 1, 10, 300])
def test_red_animals_alone_give_no_scale(frames):
    places = np.random.default_rng(frames).uniform(0, WIDTH, (frames, 3, 2)).tolist()
    spots = [[Spot(x, y, 0, 30, 10, 1) for x, y in own] for own in places]
    assert choose_pairs(spots, (WIDTH, HEIGHT)) == [None] * frames


@pytest.mark.parametrize("size_hw", [(1, 1), (2, 900), (900, 2), (40, 40), (300, 300)])
def test_blank_and_tiny_images_have_no_spots(size_hw):
    assert find_spots(np.zeros((*size_hw, 3), np.uint8)) == []


def distinct(places):
    return [Spot(place.real, place.imag, 0, 30, 10, 1) for place in places]


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.integers(3, 20), st.integers(2, 4))
def test_a_few_frames_with_red_animals_give_no_scale_by_chance(seed, frames, animals):
    places = np.random.default_rng(seed).uniform(0, SIZE, (frames, animals, 2)) @ [1, 1j]
    assert choose_pairs([*map(distinct, places)], SIZE) == [None] * frames


def test_of_four_lasers_a_side_across_the_image_counts_and_not_a_diagonal():
    rng, spacings = np.random.default_rng(2), np.linspace(50, 80, 10)
    spots = [spots_of(CENTRE + spacing * RECTANGLE, 0, rng) for spacing in spacings]
    pairs = choose_pairs([*spots, [], []], SIZE)
    assert [scale.length_px(pair) for pair in pairs[:10]] == pytest.approx(spacings, rel=0.02)
    assert pairs[10:] == [None, None]


def test_the_other_frames_follow_the_dots_that_were_marked_once():
    spacings = [50, 60, 70, 80]
    spots = [distinct(CENTRE + spacing * RECTANGLE) for spacing in spacings] + [[]] * 60
    assert choose_pairs(spots, SIZE) == [None] * 64
    left_side = (CENTRE + 50 * RECTANGLE[[0, 2]] + [1, -1j]).view(float).tolist()
    pairs = choose_pairs(spots, SIZE, {0: left_side})
    assert [scale.length_px(pair) for pair in pairs[:4]] == pytest.approx([65, 78, 91, 104])
    assert pairs[4:] == [None] * 60


def test_marked_dots_on_bare_seabed_are_followed_by_nothing():
    spots = [distinct(CENTRE + 60 * RECTANGLE)] * 5
    assert choose_pairs(spots, SIZE, {0: [20, 20, 80, 30]}) == [None] * 5


def test_red_strings_and_their_knots_are_no_lasers():
    pixels = SEABED.astype(np.uint8)
    for start, end in (((60, 40), (390, 280)), ((60, 280), (390, 40))):
        cv2.line(pixels, start, end, (230, 90, 70), 2)
        for knot in (start, end):
            cv2.circle(pixels, knot, 4, (230, 90, 70), cv2.FILLED)
    assert choose_pairs([find_spots(pixels)] * 12, SIZE) == [None] * 12


def test_a_bed_of_red_animals_under_a_still_camera_gives_no_scale():
    rng = np.random.default_rng(3)
    animals = rng.uniform(30, 290, (20, 2)) @ [1, 1j]
    assert choose_pairs([spots_of(animals, 0, rng)] * 12, SIZE) == [None] * 12


def test_a_dot_on_a_pale_animal_is_found():
    rng, spots = np.random.default_rng(4), []
    spacings = rng.uniform(80, 100, 40)
    for index, spacing in enumerate(spacings):
        scene = SEABED.copy()
        if index % 2:
            x, y = rng.uniform(-8, 8, 2) + np.array([CENTRE.real + spacing / 2, CENTRE.imag])
            draw_animal(scene, Mark("", x, y, 26, label=LABELS[0]), rng)
        spots.append(find_spots(synthetic.photograph(scene, "", rng, spacing)))
    pairs = choose_pairs(spots, SIZE)
    assert None not in pairs
    found = np.array([*map(scale.length_px, pairs)])
    assert found == pytest.approx(spacings, rel=0.06)
    assert found[1::2].mean() == pytest.approx(spacings[1::2].mean(), rel=0.01)
