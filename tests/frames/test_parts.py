"""Each piece of seabed has one owner, and each animal one place, on paths whose truth is known."""

import numpy as np
import pytest
import shapely

from benthoscope.ecology import estimation
from benthoscope.ecology.census import Layout, Placed
from benthoscope.ecology.parts import SLIVER, Shot, carry_shape, outline_of, owned_parts
from benthoscope.ecology.seabed import encode_map, shape_of_map
from benthoscope.geometry.homographies import carry_circles
from benthoscope.synthetic.films import Film, Flight, Strip

SIZE = 400, 300
WHOLE = shapely.box(0, 0, *SIZE)


def at(x, y, turn=0.0):
    """The matrix from the seabed to a frame whose top left corner lies there."""
    cos, sin = np.cos(turn), np.sin(turn)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ [
        [1, 0, -x],
        [0, 1, -y],
        [0, 0, 1],
    ]


def parts_along(views, countable=WHOLE, unusable=(), crossings=(), size=SIZE):
    links = {index: [index - 1] for index in range(1, len(views))}
    for later, earlier in crossings:
        links[later].append(earlier)
    shots = [
        Shot(
            index + 1,
            size,
            countable,
            index not in unusable,
            [(e + 1, view @ np.linalg.inv(views[e])) for e in links.get(index, ())],
        )
        for index, view in enumerate(views)
    ]
    return list(owned_parts(shots))


def on_seabed(views, shapes):
    return [carry_shape(np.linalg.inv(v), shape) for v, shape in zip(views, shapes, strict=True)]


def assert_shared_out(views, parts, countable=WHOLE, unusable=(), tolerance=1e-6):
    """The parts do not overlap, and together they are all that the usable frames show."""
    owned = on_seabed(views, [part.shape for part in parts])
    shown = on_seabed(views, [countable] * len(views))
    swept = shapely.union_all([each for i, each in enumerate(shown) if i not in unusable]).area
    total = sum(shape.area for shape in owned)
    assert total == pytest.approx(shapely.union_all(owned, grid_size=1e-4).area, rel=1e-4)
    assert total == pytest.approx(swept, rel=tolerance)


@pytest.mark.parametrize("seed", range(5))
def test_the_parts_of_a_wandering_path_fill_it_once(seed):
    rng = np.random.default_rng(seed)
    steps = rng.uniform((-30, -140, -0.1), (30, 220, 0.1), (60, 3)).cumsum(axis=0)
    views, unusable = [at(*step) for step in steps], set(rng.choice(60, 15))
    countable = WHOLE - shapely.box(250, 200, 400, 300) - shapely.box(50, 50, 90, 90)
    parts = parts_along(views, countable, unusable)
    assert_shared_out(views, parts, countable, unusable, tolerance=0.015)
    assert not any(parts[index].share for index in unusable)


@pytest.mark.parametrize("tilt_deg", [0, 45])
@pytest.mark.parametrize("every", [5, 25])
def test_a_film_with_halts_reversals_roll_and_zoom_has_its_swept_area(tilt_deg, every):
    film = Film(Strip(np.zeros((2500, 900, 3), np.uint8), []), Flight(tilt_deg=tilt_deg))
    views, near = [*map(film.matrix, film.times[::every])], shapely.box(0, 4 * tilt_deg, 480, 360)
    assert_shared_out(views, parts_along(views, near, size=(480, 360)), near, tolerance=0.01)


def test_going_back_and_forth_over_a_long_way_adds_nothing():
    out = np.arange(0, 9000, 130)
    legs = [out, *(out[::-1] if leg % 2 else out for leg in range(1, 8))]
    views = [at(0, y) for leg, ys in enumerate(legs) for y in (ys + 17 * leg).clip(0, out[-1])]
    # A cloud hides the first stretch back, so that no frame there keeps the path together.
    parts = parts_along(views, unusable=range(len(out), len(out) + 20))
    assert all(part.share for part in parts[: len(out)])
    assert not any(part.share for part in parts[len(out) :])


def test_a_long_halt_with_jitter_adds_nothing():
    jitter = np.random.default_rng(0).normal(0, (0.6, 0.6, 0.001), (1000, 3))
    shares = [part.share for part in parts_along([at(*each) for each in jitter])]
    assert shares == [1] + [0] * 999


def test_a_creeping_camera_loses_no_more_than_a_sliver():
    parts = parts_along([at(0, y) for y in range(600)])
    assert sum(part.share for part in parts) == pytest.approx(899 / 300, abs=SLIVER)


def test_the_thin_strip_beside_a_way_back_is_owned():
    out, back = [at(0, y) for y in range(0, 1501, 150)], range(1425, 0, -150)
    aside = 0.015 * SIZE[0]
    parts = parts_along(out + [at(aside, y) for y in back])
    assert sum(part.share for part in parts[len(out) :]) == pytest.approx(0.015 * 5.5, rel=0.1)


def test_one_link_at_a_crossing_holds_for_the_frames_around_it():
    north = [at(0, y) for y in range(0, 3000, 100)]
    east = [at(x, 2900) for x in range(100, 2500, 100)]
    south = [at(2400, y) for y in range(2800, 1000, -100)]
    west = [at(x, 1100) for x in range(2300, -1500, -100)]
    views = north + east + south + west
    crossing = len(views) - len(west) + 23, 11
    assert_shared_out(views, parts_along(views, crossings=[crossing]))
    linked, unlinked = (
        sum(p.share for p in parts_along(views, crossings=c)) for c in ([crossing], [])
    )
    assert unlinked - linked == pytest.approx(1)


def test_a_shape_that_reaches_behind_the_camera_keeps_what_is_in_front():
    matrix = np.array([[1, 0, 0], [0, 1, 0], [0, -0.005, 1]])
    shown = carry_shape(matrix, WHOLE)
    assert shown.contains(shapely.Point(200, 200))
    assert shown.bounds[:2] == (0, 0)
    assert carry_shape(matrix, shapely.box(0, 250, 10, 300)).is_empty


def test_surround_becomes_a_shape():
    down, across = np.mgrid[:300, :400]
    lens = np.hypot(across - 200, down - 150) < 140
    assert shape_of_map(encode_map(lens, False)).area == pytest.approx(lens.mean(), rel=0.03)


def layout_of(views):
    parts = dict(enumerate(parts_along(views), start=1))
    return Layout(
        {
            k: Placed(outline_of(p.shape), p.pose.station_id, p.pose.to_station)
            for k, p in parts.items()
        },
        {
            k: [(n.station_id, n.from_station) for n in p.nearby]
            for k, p in parts.items()
            if p.nearby
        },
    )


def test_each_animal_is_joined_once_also_through_halts_and_on_the_way_back():
    rng = np.random.default_rng(0)
    ys = [*range(0, 1500, 110), *[1500] * 40, *[1503] * 40, *range(1500, 500, -170)]
    views = [at(0, y, 0.05 * np.sin(y)) for y in ys]
    animals = np.array([(x, y, 8) for x in range(40, 360, 45) for y in range(40, 1700, 55)], float)
    seen = [
        (key, number, circle + rng.normal(0, (0.3, 0.3, 0)))
        for key, view in enumerate(views, start=1)
        for number, circle in enumerate(carry_circles(view, animals))
        if WHOLE.contains(shapely.Point(circle[:2])) and rng.random() < 0.6
    ]
    keys, numbers, circles = map(np.array, zip(*seen, strict=True))
    layout = layout_of(views)
    groups = layout.same_animals(keys.tolist(), circles, 0 * keys, [], [])
    assert sorted({*numbers[group]}.pop() for group in groups) == sorted({*numbers})
    assert all(len({*numbers[group]}) == 1 for group in groups)
    places = layout.owners_of(keys.tolist(), circles)
    for number, place in zip(numbers, places, strict=True):
        if place:
            expected = carry_circles(views[place.frame_id - 1], animals[[number]])[0]
            assert place.circle == pytest.approx(expected, abs=3)
    assert sum(place is None for place in places) < 0.02 * len(places)


def test_neighbours_split_animals_and_passing_swimmers_stay_apart():
    layout = layout_of([at(0, 0)] * 4)

    def groups(*seen, together=(), apart=()):
        keys, circles = [key for key, _ in seen], np.array([(x, 50.0, 10) for _, x in seen])
        return layout.same_animals(keys, circles, np.zeros(len(seen), int), together, apart)

    assert groups((1, 50), (1, 58), (2, 57), (2, 51)) == [[0, 3], [1, 2]]
    assert groups((1, 50), (2, 51), apart=[[0, 1]]) == [[0], [1]]
    swimmers = (1, 50), (2, 150), (3, 50), (4, 150)
    assert groups(*swimmers, together=[[0, 1], [2, 3]]) == [[0, 1], [2, 3]]


def test_audits_of_parts_keep_their_coverage_where_most_are_slivers():
    rng = np.random.default_rng(0)
    shares = np.where(rng.random(600) < 0.8, 0.03, 0.6)
    true = rng.poisson(20 * shares)
    found = rng.binomial(true, 0.85)
    weights = np.array([*map(estimation.weight_of_share, shares)])
    assert estimation.simulate_audits(found, 0 * found, true, 30, 300, 0, weights).share >= 0.92
    totals = [
        600 * np.mean(true[sample] * estimation.expansions(weights, weights[sample]))
        for size in (30, 400)
        for sample in (estimation.random_order(weights, rng)[:size] for _ in range(200))
    ]
    assert np.reshape(totals, (2, -1)).mean(axis=1) == pytest.approx([true.sum()] * 2, rel=0.04)
    assert estimation.expansions(weights, weights) == pytest.approx(1)
