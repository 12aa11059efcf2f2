"""Lines at the antimeridian, and positions in other coordinate systems."""

from itertools import pairwise

import numpy as np
import pytest

from benthoscope.ecology.longitudes import wrapped
from benthoscope.errors import ConflictError
from benthoscope.formats.geojson import lines
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.datums import in_wgs_84, notes_on_datum


def length_of(line):
    return np.hypot(*np.diff(line, axis=0).T).sum()


def test_a_line_keeps_its_length_and_never_goes_round_the_world():
    rng = np.random.default_rng(0)
    for _ in range(300):
        # Whole degrees put many positions on the antimeridian itself, under either of its names.
        path = np.array([180, 0]) + rng.integers(-2, 3, (rng.integers(2, 8), 2))
        names = [rng.choice([-180, 180]) if x == 180 else wrapped(x) for x in path[:, 0]]
        geometry = lines([[(float(x), float(y)) for x, y in zip(names, path[:, 1], strict=True)]])
        parts = geometry["coordinates"] if geometry else []
        assert sum(map(length_of, parts)) == pytest.approx(length_of(path))
        assert all(a != b and abs(a[0]) <= 180 for part in parts for a, b in pairwise(part))


def test_a_camera_that_stands_still_has_no_line():
    assert lines([[(7, 54), (7, 54)], [(8, 55)]]) is None


def volume_in(system):
    return t.Volume(name="dive", ifdo_header={"image-coordinate-reference-system": system})


NORTH_SEA = np.array([[3.0, 56.0], [3.0, 56.0]])


@pytest.mark.parametrize(
    "system",
    [None, "EPSG:4326", "4326", "WGS 84", "WGS84 (EPSG:4326)", "urn:ogc:def:crs:OGC:1.3:CRS84"],
)
def test_wgs_84_stays_as_it_is_under_all_its_names(system):
    assert (in_wgs_84(volume_in(system), NORTH_SEA) == NORTH_SEA).all()
    assert not [*notes_on_datum(volume_in(system))]


@pytest.mark.parametrize("system", ["EPSG:4230", "urn:ogc:def:crs:EPSG::4230", "epsg 23031"])
def test_another_datum_is_converted(system):
    """In the North Sea, the numbers of ED50 name a place some 90 m west and 75 m south."""
    (degrees,) = in_wgs_84(volume_in(system), NORTH_SEA[:1]) - NORTH_SEA[0]
    assert degrees * [62_400, 111_300] == pytest.approx([-90, -75], abs=10)
    assert system in next(notes_on_datum(volume_in(system)))


@pytest.mark.parametrize("system", ["ship's grid", "EPSG:99999", "EPSG:5714", "+proj=longlat"])
def test_an_unknown_system_is_never_taken_for_wgs_84(system):
    with pytest.raises(ConflictError, match="cannot be converted to WGS 84"):
        in_wgs_84(volume_in(system), NORTH_SEA)
