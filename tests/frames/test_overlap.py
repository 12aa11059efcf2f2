"""Overlap and scale, on frames whose truth is known."""

import cmath
from itertools import combinations, pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benthoscope import synthetic
from benthoscope.ecology import scale
from benthoscope.ecology.overlap import MotionFinder, features_of, register
from benthoscope.ecology.path import Motion
from benthoscope.ecology.registration import Registration
from benthoscope.geometry.homographies import carry_points
from benthoscope.images.decoding import decode
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip

HEIGHT, WIDTH = 320, 448
SEABED = synthetic.sediment(1200, 800, np.random.default_rng(0))
turns = st.builds(cmath.rect, st.floats(0.7, 1.4), st.floats(-3.2, 3.2))
motions = st.builds(Motion, turns, st.complex_numbers(max_magnitude=1.5))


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
        (240, 1, 0),
        (262, 1, 0),
        (-150, 1, 0.4),
        (120, cmath.rect(1.2, 0), 0),
        (120, cmath.rect(0.9, 0.2), 0),
        (20, cmath.rect(1, 1.2), 0),
        (60, cmath.rect(1.1, 3), 0),
    ],
)
def test_the_motion_is_the_seabeds(down, turn, cloud):
    motion = register(frame(500), frame(500 + down, turn, seed=1, cloud=cloud)).motion
    assert motion.turn == pytest.approx(1 / turn, abs=0.01)
    assert motion.shift == pytest.approx(-1j * down / turn / WIDTH, abs=0.01)


def test_what_is_fixed_to_the_camera_is_no_overlap(survey):
    assert register(frame(200), frame(900, seed=1)) is None
    paths = sorted((survey / "images").iterdir())
    features = [features_of(decode(path.read_bytes())) for path in paths]
    assert not any(register(*pair) for pair in combinations(features, 2))


def test_small_frames_are_linked_only_if_they_overlap():
    rng = np.random.default_rng(0)

    def photographed(scenes):
        return [features_of(synthetic.photograph(scene, "", rng)) for scene in scenes]

    unrelated = photographed([synthetic.sediment(120, 160, rng) for _ in range(7)])
    assert not any(register(*pair) for pair in combinations(unrelated, 2))
    along = photographed(SEABED[y : y + 120, :160] for y in range(0, 120, 30))
    assert all(register(*pair) for pair in pairwise(along))


def quadrat(ground, cells, seed):
    """A hand-held frame with strings, on its own patch of seabed."""
    view, rng = (
        synthetic.sediment(480, 480, np.random.default_rng(ground)),
        np.random.default_rng(seed),
    )
    dx, dy = rng.integers(-20, 21, 2).tolist() if ground else (0, 0)
    for at in np.linspace(50, 430, cells + 1).astype(int).tolist():
        width = 24 if at in (50, 430) else 2
        cv2.line(view, (at + dx, 50 + dy), (at + dx, 430 + dy), (240, 240, 240), width)
        cv2.line(view, (50 + dx, at + dy), (430 + dx, at + dy), (240, 240, 240), width)
    return features_of(synthetic.photograph(view, "SITE 4", rng))


@pytest.mark.parametrize("cells", [1, 2, 5, 10])
def test_a_quadrats_frame_is_no_overlap(cells):
    quadrats = [quadrat(ground, cells, seed=ground) for ground in range(5)]
    assert [register(*pair) for pair in pairwise(quadrats)] == [None] * 4


@pytest.mark.parametrize("cells", [1, 2, 5])
def test_a_quadrat_that_is_photographed_twice_overlaps(cells):
    motion = register(quadrat(0, cells, seed=0), quadrat(0, cells, seed=1)).motion
    assert motion.shift == pytest.approx(0, abs=0.005)


def test_a_camera_that_was_turned_and_set_down_anew_takes_another_sample():
    assert register(frame(500), frame(650, 1j, seed=1)) is None
    crossing = register(frame(500), frame(650, 1j, seed=1), any_heading=True)
    assert crossing.motion.turn == pytest.approx(-1j, abs=0.01)


def with_a_band(y, rows, band, seed):
    view = SEABED[y : y + HEIGHT, :WIDTH].copy()
    view[rows] = band
    return features_of(synthetic.photograph(view, "", np.random.default_rng(seed)))


def test_a_vehicle_that_fills_two_fifths_of_the_frame_is_no_overlap():
    rows = slice(-128, None)
    gear = 2 * synthetic.sediment(128, WIDTH, np.random.default_rng(5)) - 100
    first = with_a_band(0, rows, gear, seed=0)
    assert register(first, with_a_band(700, rows, gear, seed=1)) is None
    motion = register(first, with_a_band(40, rows, gear, seed=1)).motion
    assert motion.shift == pytest.approx(-40j / WIDTH, abs=0.01)


def test_a_hovering_camera_overlaps_though_a_third_of_the_frame_is_water():
    frames = [with_a_band(0, slice(107), 30, seed) for seed in range(2)]
    assert register(*frames).motion.shift == pytest.approx(0, abs=0.005)


def test_a_cloud_does_not_break_the_chain():
    finder = MotionFinder()
    frames = frame(300), frame(350, cloud=1), None, frame(450), frame(500)
    assert [[*finder.motions_to(*each)] for each in enumerate(frames)] == [[], [], [], [0], [3]]


@pytest.mark.parametrize("size_hw", [(1, 1), (2, 900), (900, 2), (40, 40), (300, 300)])
def test_blank_and_tiny_images_show_nothing(size_hw):
    pixels = np.zeros((*size_hw, 3), np.uint8)
    assert register(features_of(pixels), features_of(pixels)) is None
    assert register(features_of(pixels), frame(300)) is None


STRIP = generated_strip(1800, 900, 30)


@pytest.mark.parametrize("tilt_deg", [0, 12, 45])
def test_a_films_motions_are_right_to_a_fraction_of_a_pixel(tilt_deg):
    size = WIDTH, HEIGHT
    film = Film(STRIP, Flight((HEIGHT, WIDTH), legs=STEADY, tilt_deg=tilt_deg, lasers_apart=80))
    points = np.random.default_rng(0).uniform(0, size, (200, 2))
    features = {seconds: features_of(film.picture(seconds)) for seconds in (0, 0.9, 1.8)}
    for start, end in ((0, 0.9), (0.9, 1.8), (1.8, 0.9)):
        found = Registration.of(**register(features[start], features[end]).columns())
        true = carry_points(film.motion(start, end), points)
        errors = np.hypot(*(carry_points(found.in_pixels(size, size), points) - true).T)
        assert errors[((true > 0) & (true < size)).all(axis=1)].mean() < 0.4
        assert found.homography[2, :2].any() == bool(tilt_deg)


def test_a_narrow_overlap_tells_nothing_of_perspective():
    assert register(frame(500), frame(762, seed=1)).homography is None


@given(motions)
def test_a_motion_and_its_matrix_carry_pixels_alike(motion):
    sizes, stored = ((640, 480), (300, 500)), Registration.of(motion.parts())
    as_matrix = Registration(motion, stored.matrix)
    assert as_matrix.in_pixels(*sizes) == pytest.approx(stored.in_pixels(*sizes), abs=1e-6)
