"""Paths of a vehicle, and what positioning systems log of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Floats


class Leg(NamedTuple):
    seconds: int
    speed: float = 0.3  # metres a second
    turn_deg: float = 0  # at its start
    turning_deg: float = 0  # spread over it


class Noise(NamedTuple):
    jitter_m: float = 0  # along each axis, anew for each fix
    drift_m: float = 0  # along each axis, alike for about 10 seconds
    wild_share: float = 0  # of the fixes, which are 20 to 200 m off
    every_s: int = 1


_ACROSS = [
    Leg(40, turn_deg=90),
    Leg(330, turn_deg=90),
    Leg(40, turn_deg=-90),
    Leg(330, turn_deg=-90),
]
PATHS: dict[str, Sequence[Leg]] = {
    "Straight, 360 m": [Leg(1200)],
    "With four halts of 5 min": [Leg(240), *[Leg(300, 0), Leg(240)] * 4],
    "Winding": [Leg(200, turning_deg=turn) for turn in (90, -120, 100, -90, 150, -100)],
    "Five lines, 12 m apart": [Leg(330), *_ACROSS * 2],
    "Forth, 30 m back, and on": [Leg(600), Leg(100, turn_deg=180), Leg(500, turn_deg=180)],
    "A square of 6 m, five times": [Leg(20, turn_deg=90)] * 20,
    "A halt of 20 min": [Leg(1200, 0)],
}
NOISES = {
    "Exact": Noise(),
    "0.3 m": Noise(0.3),
    "2 m every 2 s, 3% wild": Noise(2, 0, 0.03, 2),
    "1 m, 1 m of drift, 3% wild": Noise(1, 1, 0.03),
}


def logged(legs: Sequence[Leg], noise: Noise, seed: int) -> tuple[Floats, Floats, float]:
    """Return the fixes' times, their metres east, north and up, and the true length."""
    rng = np.random.default_rng(seed)
    turns = np.concatenate([np.full(leg.seconds, leg.turning_deg / leg.seconds) for leg in legs])
    turns[np.cumsum([0, *(leg.seconds for leg in legs[:-1])])] += [leg.turn_deg for leg in legs]
    speeds = np.concatenate([np.full(leg.seconds, leg.speed) for leg in legs])
    places = np.r_[0, np.cumsum(speeds * np.exp(1j * np.radians(np.cumsum(turns))))]

    def errors(size_m: float) -> Floats:
        return size_m * (rng.normal(size=len(places)) + 1j * rng.normal(size=len(places)))

    memory = np.exp(-1 / 10)
    places += scipy.signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], errors(noise.drift_m))
    places += errors(noise.jitter_m)
    leaps = rng.uniform(20, 200, len(places)) * np.exp(2j * np.pi * rng.random(len(places)))
    places += leaps * (rng.random(len(places)) < noise.wild_share)
    points = np.column_stack([places.real, places.imag, np.zeros(len(places))])
    every = slice(None, None, noise.every_s)
    return np.arange(len(places), dtype=float)[every], points[every], float(speeds.sum())
