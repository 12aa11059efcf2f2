"""The geometry of a tilted camera, against one that is built from rotations."""

import math

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

from benthoscope.ecology import planes, tilts
from benthoscope.ecology.spots import Spot
from benthoscope.geometry.homographies import carry_points
from benthoscope.synthetic.oblique import FOUR_LASERS, THREE_LASERS

SIZE, VIEW_DEG = (800, 600), 70
FOCAL_PX = 400 / math.tan(math.radians(35))
LENS = np.array([[FOCAL_PX, 0, 400], [0, FOCAL_PX, 300], [0, 0, 1]])


def turned(tilt, roll=0, yaw=0):
    """From the seabed's axes, with z downwards, to the camera's."""
    return Rotation.from_euler("zxz", [yaw, -tilt, roll], degrees=True).as_matrix()


def view(rotation, x=0, y=0, height=2, zoom=1):
    """From metres on the seabed to pixels."""
    placing = np.array([[1, 0, -x], [0, 1, -y], [0, 0, height]])
    return LENS @ np.diag([zoom, zoom, 1]) @ rotation @ placing


def tilt_of(samples):
    gradient = tilts.Gradient.of([each for each in samples if each is not None])
    return planes.normal_by_gradient(gradient.value, VIEW_DEG)


def dots_of(lasers, rotation, height, aim=(0, 0, 1)):
    starts = np.array([(right, -up, 0) for right, up in lasers])
    normal = rotation[:, 2]
    hits = starts + np.outer((height - starts @ normal) / (normal @ aim), aim)
    return (hits @ LENS.T)[:, :2] / hits[:, 2:]


@pytest.mark.parametrize("seed", range(20))
def test_lengths_areas_and_the_height_follow_any_tilt_and_roll(seed):
    rng = np.random.default_rng(seed)
    rotation, height = turned(rng.uniform(0, 78), rng.uniform(-180, 180)), rng.uniform(1, 4)
    plane = planes.Plane(SIZE, VIEW_DEG, tuple(rotation[:, 2]), rng.choice([None, 0.3, 1]))
    true = carry_points(np.linalg.inv(view(rotation, height=height)), plane.near_strip)
    ours = carry_points(plane.to_metres(height), plane.near_strip)
    assert math.dist(*ours[:2]) == pytest.approx(math.dist(*true[:2]))
    assert plane.strip_m2 * height**2 == pytest.approx(shapely.Polygon(true).area)
    assert np.linalg.det(plane.to_metres(height)) > 0
    pair = dots_of([(-0.1, 0.05), (0.2, -0.35)], rotation, height)
    assert plane.height_by_lasers(pair.ravel(), 0.5) == pytest.approx(height)


def test_the_strip_and_measurements_end_well_before_the_horizon():
    mild = planes.Plane(SIZE, VIEW_DEG, planes.normal_by_tilt(15))
    assert (mild.near_share, len(mild.near_strip)) == (1, 4)
    steep = planes.Plane(SIZE, VIEW_DEG, planes.normal_by_tilt(75), near_share=1)
    horizon_y = 300 - FOCAL_PX * math.tan(math.radians(15))
    assert steep.near_strip[:, 1].min() == pytest.approx(horizon_y + (600 - horizon_y) / 5)
    for y, is_measured in [(400, True), (horizon_y + 20, False), (10, False)]:
        line = np.array([[400, 500], [400, y]])
        assert (
            planes.on_seabed(steep.to_metres(2), steep.near_strip, line) is not None
        ) == is_measured


def motions(tilt, rng, rocking, heading):
    for _ in range(200):
        step = 0.6 / math.cos(math.radians(tilt)) * heading / abs(heading)
        poses = [
            view(
                turned(tilt + rng.normal(0, rocking), *rng.normal(0, rocking, 2)),
                *(number * step.real, number * step.imag, rng.uniform(1.8, 2.2)),
                zoom=1 + rng.normal(0, rocking / 50),
            )
            for number in (0, 1)
        ]
        yield poses[1] @ np.linalg.inv(poses[0])


@pytest.mark.parametrize("tilt", [0, 20, 45, 60])
@pytest.mark.parametrize("heading", [-1j, 1j, 1 - 1j])
def test_the_motion_shows_the_tilt_of_a_camera_that_rocks_zooms_and_rises(tilt, heading):
    for rocking, within_deg in [(0, 0.01), (1, 1.5)]:
        steps = np.array([*motions(tilt, np.random.default_rng(0), rocking, heading)])
        normal = tilt_of(tilts.gradients_by_motion(steps, SIZE, VIEW_DEG))
        assert planes.degrees_between(normal, planes.normal_by_tilt(tilt)) < within_deg


def test_a_steady_turn_is_not_taken_for_a_sideways_lean():
    step = view(turned(40, yaw=6), y=-0.7) @ np.linalg.inv(view(turned(40)))
    normal = tilt_of(tilts.gradients_by_motion(np.array([step] * 8), SIZE, VIEW_DEG))
    assert planes.degrees_between(normal, planes.normal_by_tilt(40)) < 1


@pytest.mark.parametrize("lasers", [THREE_LASERS, FOUR_LASERS])
def test_lasers_show_the_tilt_though_they_aim_aside_and_a_wrong_layout_does_not_fit(lasers):
    rotation = turned(40, roll=10)
    dots = dots_of(lasers, rotation, 1.5, aim=(0.02, -0.03, 1))
    spots = [Spot(x, y, 0, 50, 9, 1) for x, y in dots[::-1]]
    spots += [Spot(100, 100, 0, 10, 2, 1), Spot(420, 250, 1, 90, 9, 1)]
    fit = tilts.fit_lasers(spots, dots[[1, 0]].ravel(), np.array(lasers), SIZE)
    assert fit.spacing_m == pytest.approx(0.3)
    assert planes.normal_by_gradient(fit.gradient, VIEW_DEG) == pytest.approx(rotation[:, 2])
    wrong = np.array(lasers) + [[0.1 * (number == 2), 0] for number in range(len(lasers))]
    assert tilts.fit_lasers(spots, dots[:2].ravel(), wrong, SIZE) is None


def test_a_flat_scale_is_wrong_by_the_true_area_over_that_at_the_centre():
    rotation, corners = turned(30), np.array([[0, 0], [800, 0], [800, 600], [0, 600]], float)
    true_m2 = shapely.Polygon(carry_points(np.linalg.inv(view(rotation)), corners)).area
    flat_m2 = 800 * 600 * (2 / math.cos(math.radians(30)) / FOCAL_PX) ** 2
    error = planes.flat_error(SIZE, VIEW_DEG, planes.normal_by_tilt(30))
    assert error == pytest.approx(true_m2 / flat_m2 - 1)
