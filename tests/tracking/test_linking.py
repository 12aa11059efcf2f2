"""Linking sightings into tracks, on generated paths whose animals are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pytest

from benthoscope.arrays import Floats, Ints
from benthoscope.geometry.homographies import carry_circles
from benthoscope.tracking import linking
from benthoscope.tracking.linking import link
from benthoscope.tracking.records import Frame, Sightings
from benthoscope.tracking.windows import window_around

SIZE = 800, 600
# Forward, a halt, back by two frame widths, and forward again.
WINDING = np.cumsum([0] + [200] * 10 + [0] * 4 + [-200] * 8 + [200] * 12)


class Scene(NamedTuple):
    frames: list[Frame]
    sightings: Sightings
    animals: Ints  # that each sighting shows


def shift(x: float, y: float = 0) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def scene(
    places: Sequence[float] = WINDING,
    seed: int = 0,
    missed: float = 0.1,
    motion_error: float = 1,
    tilt: float = 0,
    radius: float = 14,
) -> Scene:
    """A camera rolls and zooms along a row of animals, a second from one place to the next."""
    rng = np.random.default_rng(seed)
    grid = np.mgrid[0 : max(places) + 800 : 110, 0:600:110].reshape(2, -1).T
    grid = grid[rng.random(len(grid)) < 0.6]
    circles = np.column_stack(
        [grid + rng.uniform(0, 60, grid.shape), radius * rng.uniform(0.8, 1.3, len(grid))]
    )
    frames, rows, previous = [], [], None
    for index, x in enumerate(places):
        turn = (1 + 0.04 * np.sin(index / 2)) * np.exp(0.04j * np.sin(index / 3))
        turning = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [tilt, 0, 1]])
        matrix = shift(400, 300) @ turning @ shift(-x - 400, -300)
        error = shift(*rng.normal(0, motion_error if x != places[index - 1] else 1, 2))
        links = [(index + 99, error @ matrix @ np.linalg.inv(previous))] if index else []
        frames.append(Frame(index + 100, SIZE, links, float(index)))
        previous = matrix
        seen = carry_circles(matrix, circles) + rng.normal(0, radius / 14, circles.shape)
        shows = ((seen[:, :2] > 0) & (seen[:, :2] < SIZE)).all(axis=1)
        shows &= rng.random(len(seen)) >= missed
        rows += [(index + 100, *seen[animal], animal) for animal in np.flatnonzero(shows)]
    table = rng.permutation(rows)
    sightings = Sightings(table[:, 0].astype(int), table[:, 1:4], rng.uniform(0.5, 1, len(table)))
    return Scene(frames, sightings, table[:, 4].astype(int))


def mistakes(animals: Ints, numbers: Ints) -> int:
    """Count the surplus tracks of animals, and the surplus animals of tracks."""
    pairs = len({*zip(animals, numbers, strict=True)})
    return 2 * pairs - len({*animals}) - len({*numbers})


def halt(count: int, is_video: bool = False) -> list[Frame]:
    return [
        Frame(key, SIZE, [(key - 1, np.eye(3))], key / 2 if is_video else None)
        for key in range(count)
    ]


def sightings_of(*rows: tuple[float, ...]) -> Sightings:
    """Each row is a frame, x, y, r and score."""
    table = np.reshape(rows, (-1, 5)).astype(float)
    return Sightings(table[:, 0].astype(int), table[:, 1:4], table[:, 4])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("tilt", [0, 6e-4])
def test_each_animal_has_one_track_through_halts_reversals_and_misses(seed, tilt):
    frames, sightings, animals = scene(seed=seed, tilt=tilt)
    tracks = link(frames, sightings)
    assert mistakes(animals, tracks.numbers) == 0
    assert (tracks.numbers[tracks.numbers] == tracks.numbers).all()
    assert (tracks.clarity[tracks.numbers] >= tracks.clarity).all()


def test_the_animals_correct_a_motion_that_is_off_by_more_than_their_size():
    frames, sightings, animals = scene(motion_error=10, radius=5)
    assert mistakes(animals, link(frames, sightings).numbers) <= 1


def test_frames_without_a_motion_are_linked_in_a_video_but_not_in_stills():
    frames, sightings, animals = scene()
    unmeasured = [frame._replace(links=()) if frame.key % 3 == 0 else frame for frame in frames]
    assert mistakes(animals, link(unmeasured, sightings).numbers) <= 2
    for unrelated in (
        [Frame(frame.key, SIZE) for frame in frames],
        [Frame(frame.key, SIZE, (), frame.seconds, video=str(frame.key)) for frame in frames],
    ):
        assert len({*link(unrelated, sightings).numbers}) == len(animals)


def test_a_crossing_links_through_the_frames_before_it():
    frames = [Frame(key, SIZE) for key in range(50)]
    frames[1] = Frame(1, SIZE, [(0, shift(-300))])
    frames[49] = Frame(49, SIZE, [(1, shift(400, 50)), (77, shift(0))])
    tracks = link(frames, sightings_of((0, 100, 100, 15, 1), (49, 200, 150, 15, 1)))
    assert tracks.numbers[0] == tracks.numbers[1]


@pytest.mark.parametrize("seed", range(5))
def test_rulings_hold_and_a_track_has_one_sighting_a_frame(seed):
    frames, sightings, animals = scene(WINDING[:8], seed)
    rng, keys = np.random.default_rng(seed), sightings.frames
    order = rng.permutation(len(keys))
    together = [pair for pair in order[:30].reshape(-1, 2).tolist() if len({*keys[pair]}) == 2]
    apart = [
        np.flatnonzero(animals == animal)[[0, -1]].tolist() for animal in animals[order[30:50]]
    ]
    apart = [(a, b) for a, b in apart if a != b and {a, b} not in map(set, together)]
    in_one_frame = np.setdiff1d(np.flatnonzero(keys == keys[0]), order[:30])[:2].tolist()
    numbers = link(frames, sightings, [*together, in_one_frame], apart).numbers
    assert all(numbers[a] == numbers[b] for a, b in together)
    assert all(numbers[a] != numbers[b] for a, b in apart)
    assert len({*zip(numbers, keys, strict=True)}) == len(keys)


def test_a_faint_finding_does_not_take_the_place_of_a_clear_one():
    sightings = sightings_of((0, 300, 300, 20, 0.9), (1, 300, 300, 20, 0.1), (1, 312, 300, 20, 0.9))
    tracks = link(halt(2), sightings)
    assert tracks.numbers[0] == tracks.numbers[2] != tracks.numbers[1]
    assert tracks.fits[0] == tracks.fits[2] > 0
    assert np.isnan(tracks.fits[1])


def test_a_cut_sighting_joins_the_whole_one_which_is_the_best():
    frames = [Frame(0, SIZE), Frame(1, SIZE, [(0, shift(200))])]
    # The animal's centre is 25 px outside the first frame.
    tracks = link(frames, sightings_of((0, 10, 300, 14, 0.9), (1, 175, 300, 45, 0.7)))
    assert tracks.numbers.tolist() == [1, 1]


def test_a_point_joins_a_circle_of_any_size():
    sightings = sightings_of((0, 300, 300, np.nan, 1), (1, 310, 300, 90, 1), (1, 50, 50, 5, 1))
    numbers = link(halt(2), sightings).numbers
    assert numbers[0] == numbers[1]


@pytest.mark.parametrize("cue", ["labels", "embeddings"])
def test_label_and_appearance_decide_between_close_neighbours(cue):
    places = [(0, 100, 100), (0, 120, 100), (1, 109, 100), (1, 111, 100)]
    others = [(0, 60 * number, 400) for number in range(1, 12)]
    sightings = sightings_of(*((*place, 20, 1) for place in places + others))
    kinds = np.array([1, 2, 2, 1, *range(3, 14)])
    values = {"labels": kinds, "embeddings": np.random.default_rng(0).normal(size=(14, 16))[kinds]}
    assert mistakes(kinds, link(halt(2), sightings).numbers) > 0
    assert mistakes(kinds, link(halt(2), sightings._replace(**{cue: values[cue]})).numbers) == 0


def test_a_speck_is_missed_in_the_searched_frames_around_it():
    sightings = sightings_of((2, 500, 300, 9, 0.5), *((key, 99, 99, 20, 0.5) for key in range(5)))
    frames = halt(5)
    assert link(frames, sightings).misses.tolist() == [4, 0, 0, 0, 0, 0]
    frames[0], frames[3] = (frames[key]._replace(was_searched=False) for key in (0, 3))
    assert link(frames, sightings).misses[0] == 2


def test_a_school_is_followed_across_resting_animals():
    rng = np.random.default_rng(0)
    starts = np.column_stack([rng.uniform(50, 300, 15), np.arange(15) * 35 + 50])
    steps = np.array([45, 0]) + rng.uniform(-3, 3, starts.shape)
    resting = rng.uniform(30, 570, (10, 2))
    rows = [
        (key, *place, 12, 0.9)
        for key in range(8)
        if key != 5
        for place in (*starts + key * steps, *resting)
    ]
    animals = np.tile(np.arange(25), 7)
    tracks = link(halt(8, is_video=True), sightings_of(*rows))
    assert mistakes(animals, tracks.numbers) <= 2
    assert (tracks.swims == (animals < 15)).mean() > 0.9
    assert not link(halt(8), sightings_of(*rows)).swims.any()


def test_a_window_gives_the_tracks_that_the_whole_path_does():
    frames, sightings, animals = scene(np.arange(80) * 350, missed=0)
    window = window_around(frames, [140])
    assert len(window) < 50
    inside = np.isin(sightings.frames, [frame.key for frame in window])
    part = Sightings(*(values[inside] for values in sightings[:3]))
    stays = part.frames != 140
    known = [np.flatnonzero(stays & (animals[inside] == a)).tolist() for a in {*animals[inside]}]
    assert mistakes(animals[inside], link(window, part, known).numbers) == 0
    assert len(window_around(halt(1000), [500])) < 150


def test_the_memory_does_not_grow_during_a_halt(monkeypatch):
    rng, sizes, matching = np.random.default_rng(0), [], linking.Matching

    def watched(frame, sightings, memory, *others):
        sizes.append(len(memory))
        return matching(frame, sightings, memory, *others)

    monkeypatch.setattr(linking, "Matching", watched)
    # Specks on the edge are never wholly in view, so they are never missed.
    frames = [Frame(key, (100_000, 20), [(key - 1, np.eye(3))]) for key in range(150)]
    rows = [(key, x, 0, 0.5, 0.3) for key in range(150) for x in rng.uniform(0, 100_000, 50)]
    apart = [(index, index + 1) for index in range(len(rows) - 1)]
    link(frames, sightings_of(*rows), apart=apart)
    assert max(sizes) <= 850


def test_nothing_to_link():
    assert not len(link([], sightings_of()).numbers)
    assert not len(link(halt(3, is_video=True), sightings_of()).numbers)


@pytest.mark.parametrize(("later", "animals"), [(2, 1), (4, 2)])
def test_an_animal_is_forgotten_after_seconds_without_any_known_motion(later, animals):
    frames = [Frame(key, SIZE, seconds=key, was_searched=False) for key in range(5)]
    sightings = Sightings(np.array([0, later]), np.array([[400.0, 300, 14]] * 2), np.ones(2))
    assert len({*link(frames, sightings).numbers}) == animals
