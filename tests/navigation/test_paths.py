"""The length of a noisy path, and the places where it comes back to itself."""

import numpy as np
import pytest

from benthoscope.navigation.crossings import Crossings
from benthoscope.navigation.distances import Waypoint, steps_m
from benthoscope.navigation.smoothing import are_wild, smoothed
from benthoscope.synthetic.paths import NOISES, PATHS, Leg, Noise, logged


def along_m(legs, noise, seed=100):
    seconds, points, true_m = logged(legs, noise, seed)
    tame = ~are_wild(seconds, points)
    return seconds[tame], smoothed(seconds[tame], points[tame]).along_m, true_m


def waypoints(legs, noise=NOISES["Exact"], north_m=0):
    seconds, points, _ = logged(legs, noise, 1)
    # On the equator, across the 180th meridian.
    latitudes, longitudes = (points[:, 1] + north_m) / 110_574, (points[:, 0] - 3) / 111_319.5 % 360
    return [*map(Waypoint, seconds, latitudes, longitudes - 180)]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("path", ["With four halts of 5 min", "Winding", "Five lines, 12 m apart"])
def test_the_length_is_right_whatever_the_noise(path, noise):
    _, along, true_m = along_m(PATHS[path], NOISES[noise])
    assert along[-1] - along[0] == pytest.approx(true_m, rel=0.04)
    assert (np.diff(along) >= 0).all()


@pytest.mark.parametrize("noise", NOISES)
def test_a_halt_of_an_hour_adds_no_length(noise):
    seconds, along, true_m = along_m([Leg(300), Leg(3600, 0), Leg(300)], NOISES[noise])
    assert along[-1] - along[0] == pytest.approx(true_m, abs=5)
    assert np.ptp(along[(seconds > 400) & (seconds < 3800)]) < 3


def test_exact_positions_keep_every_turn():
    _, along, true_m = along_m(PATHS["A square of 6 m, five times"], Noise())
    assert along[-1] == pytest.approx(true_m)


def test_frames_without_a_log_are_smoothed_too_and_a_gap_has_no_length():
    frames = waypoints([Leg(1200)], Noise(1, every_s=3))
    steps = steps_m(frames[:100] + frames[200:])
    assert np.flatnonzero(np.isnan(steps)).tolist() == [0, 100]
    assert np.nansum(steps) == pytest.approx(269, rel=0.03)


def candidates(*transects):
    return Crossings(transects, range(sum(map(len, transects))), neighbours=3).candidates


def test_only_frames_where_the_path_comes_back_are_compared():
    assert candidates(waypoints(PATHS["With four halts of 5 min"], Noise(1, 0, 0.03))) == {}
    assert candidates(waypoints(PATHS["Five lines, 12 m apart"])) == {}
    loop = [Leg(200), *[Leg(100, turn_deg=90)] * 2, Leg(200, turn_deg=90)]
    found = candidates(waypoints(loop))
    assert found[500][0] == 100
    assert all(abs(place - 500) < 35 for place in found)
    assert {*range(70, 131)} <= {*found[500]}
    assert candidates(waypoints([Leg(20)]), waypoints([Leg(20)], north_m=1))[30][0] == 9


def test_a_crossing_is_unmatched_until_a_link_or_a_ruling_lies_near_it():
    loop = waypoints([Leg(200), *[Leg(100, turn_deg=90)] * 2, Leg(200, turn_deg=90)])
    crossings, sides_m = Crossings([loop], range(601), 3), dict.fromkeys(range(601), 1)
    chain = [(place, place - 1) for place in range(1, 601)]
    doubts = dict.fromkeys(range(498, 503), 100)
    assert crossings.unmatched(sides_m, chain, []) == doubts
    assert crossings.unmatched(sides_m, [*chain, (520, 85)], []) == {}
    assert crossings.unmatched(sides_m, [*chain, (520, 20)], [(300, 100)]) == doubts
    assert crossings.unmatched(sides_m, chain, [(502, 100)]) == {}
    # The first pass has gaps.
    assert crossings.unmatched(dict.fromkeys(range(300, 601), 1), chain, []) == {}


def test_one_ruling_settles_a_long_retraced_line():
    line = waypoints([Leg(199)])
    crossings, sides_m = Crossings([line, line], range(400), 3), dict.fromkeys(range(400), 1)
    assert [*crossings.unmatched(sides_m, [], [])] == [*range(200, 400)]
    assert crossings.unmatched(sides_m, [], [(210, 10)]) == {}
