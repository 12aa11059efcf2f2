"""Overlap, laser dots and scale, on frames whose truth is known."""

import cmath
from itertools import combinations, pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope import synthetic
from benthoscope.ecology import scale
from benthoscope.ecology.lasers import choose_pairs, find_spots
from benthoscope.ecology.overlap import Follower, features_of, register
from benthoscope.ecology.track import SLIVER, STILL, Motion, Step, overlapped, shared_part
from benthoscope.images.decoding import decode

HEIGHT, WIDTH = 320, 448
SEABED = synthetic.sediment(1200, 800, np.random.default_rng(0))
turns = st.builds(cmath.rect, st.floats(0.7, 1.4), st.floats(-3.2, 3.2))
motions = st.builds(Motion, turns, st.complex_numbers(max_magnitude=1.5))
aspects = st.floats(0.4, 2)


@given(motions, aspects, aspects)
def test_the_shared_part_is_what_counting_points_gives(motion, earlier, later):
    across, down = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 40_000))
    before = (across + 1j * later * down - motion.shift) / motion.turn
    area = later * np.mean((abs(before.real) < 0.5) & (abs(before.imag) < earlier / 2))
    smaller = min(later, earlier * abs(motion.turn) ** 2)
    assert shared_part(motion, earlier, later) == pytest.approx(area / smaller, abs=0.04)


@given(st.lists(st.tuples(st.floats(-0.1, 0.9), st.booleans()), min_size=1, max_size=40))
def test_counted_frames_share_nothing_and_no_other_could_be_added(moves):
    steps = [Step(i, 1, ok, [(i - 1, Motion(1, -1j * by))]) for i, (by, ok) in enumerate(moves)]
    places, found = np.cumsum([by for by, _ in moves]), list(overlapped(steps))
    counted = [step.id for step in steps if step.is_usable and found[step.id] is None]
    for a, b in combinations(counted, 2):
        assert abs(places[a] - places[b]) > 1 - SLIVER - 1e-4
    for index, other in enumerate(found):
        assert other is None or (other in counted and abs(places[index] - places[other]) < 1)


def test_a_camera_that_stands_still_counts_once():
    steps = [Step(i, 0.75, i > 0, [(i - 1, STILL)]) for i in range(500)]
    assert list(overlapped(steps)) == [None, None] + [1] * 498


def test_scales():
    assert scale.by_lasers([0, 0, 30, 40], 0.5) == 0.01
    assert scale.by_footprint(12, 400, 300) == 0.01
    assert scale.by_height(2, 90, 400) == pytest.approx(0.01)


def frame(y, turn=1, seed=0, cloud=0.0):
    """With its centre at y of the seabed, and a part of the vehicle in view."""
    shift = complex(400, y) - turn * complex(WIDTH - 1, HEIGHT - 1) / 2
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    view = cv2.warpAffine(SEABED, matrix, (WIDTH, HEIGHT), flags=cv2.WARP_INVERSE_MAP | 1)
    view[:, : round(cloud * WIDTH)] = 150
    view[-70:, -130:] = (
        np.random.default_rng(0).integers(0, 255, (7, 13, 1)).repeat(10, 0).repeat(10, 1)
    )
    return features_of(synthetic.photograph(view, "DIVE 7 12:00", np.random.default_rng(seed), 90))


@pytest.mark.parametrize(
    ("down", "turn", "cloud"),
    [
        (0, 1, 0),
        (5, 1, 0),
        (270, 1, 0),
        (-150, 1, 0.4),
        (120, cmath.rect(1.2, 0), 0),
        (120, cmath.rect(0.9, 0.2), 0),
    ],
)
def test_the_motion_is_the_seabeds(down, turn, cloud):
    motion = register(frame(500), frame(500 + down, turn, seed=1, cloud=cloud))
    assert motion.turn == pytest.approx(1 / turn, abs=0.01)
    assert motion.shift == pytest.approx(-1j * down / turn / WIDTH, abs=0.01)


def test_what_is_fixed_to_the_camera_is_no_overlap(survey):
    assert register(frame(200), frame(900, seed=1)) is None
    paths = sorted((survey / "images").iterdir())
    features = [features_of(decode(path.read_bytes())) for path in paths]
    assert not any(register(*pair) for pair in pairwise(features))


def test_a_cloud_does_not_break_the_chain():
    follower = Follower()
    frames = frame(300), frame(350, cloud=1), None, frame(450), frame(500)
    assert [[*follower.follow(*each)] for each in enumerate(frames)] == [[], [], [], [0], [3]]


@pytest.mark.parametrize("size_hw", [(1, 1), (2, 900), (900, 2), (40, 40), (300, 300)])
def test_blank_and_tiny_images_show_nothing(size_hw):
    pixels = np.zeros((*size_hw, 3), np.uint8)
    assert register(features_of(pixels), features_of(pixels)) is None
    assert register(features_of(pixels), frame(300)) is None
    assert find_spots(pixels) == []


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
    pairs = choose_pairs(spots, WIDTH)
    assert pairs[:2] == [None, None]
    assert pairs.count(None) <= 3
    for pair, dots in zip(pairs, truth, strict=True):
        assert not pair or scale.length_px(pair) == pytest.approx(abs(dots[1] - dots[0]), rel=0.01)


@pytest.mark.parametrize("frames", [0, 1, 10, 300])
def test_red_animals_alone_give_no_scale(frames):
    places = np.random.default_rng(frames).uniform(0, WIDTH, (frames, 3, 2)).tolist()
    spots = [[[x, y, 30, 0] for x, y in own] for own in places]
    assert choose_pairs(spots, WIDTH) == [None] * frames
