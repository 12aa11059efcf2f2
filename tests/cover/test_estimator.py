"""The estimator of cover, in seeded simulations of what could mislead it."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from benthoscope.cover import simulation
from benthoscope.cover.estimation import LEFT_OUT, Cover, CoverEstimator
from benthoscope.cover.images import image_cover
from benthoscope.cover.needs import more_points, more_units, next_points
from benthoscope.cover.sample import UNLABELLED, Points, prior_points, random_sample

SAND, CORAL, ALGAE, RARE, TAPE = range(5)
COLUMNS = np.array([0, 1, 2, 3, LEFT_OUT])
MIX = np.array([0.42, 0.33, 0.16, 0.01, 0.08])
TRIALS = 200


class Seabed(NamedTuple):
    images: np.ndarray
    classes: np.ndarray
    probabilities: np.ndarray

    @property
    def truth(self):
        return simulation.true_shares(self.images, self.classes, COLUMNS)

    def shuffled(self, rng):
        order = rng.permutation(len(self.images))
        return Seabed(*(each[order] for each in self))

    def estimator(self, is_labelled, is_prior=None):
        is_prior = np.zeros_like(is_labelled) if is_prior is None else is_prior
        points = Points(self.images, np.where(is_labelled, self.classes, UNLABELLED), is_prior)
        return CoverEstimator(points, COLUMNS, self.probabilities)

    def first(self, count):
        return np.arange(len(self.images)) < count


def seabed(images=40, points=40, skill=2.5, seed=0, mixes=None) -> Seabed:
    """The machine likes coral too much, and has a quirk on each image."""
    rng = np.random.default_rng(seed)
    of_point = np.repeat(np.arange(images), points)
    mixes = rng.dirichlet(12 * MIX, images) if mixes is None else mixes
    classes = (rng.random((len(of_point), 1)) > mixes.cumsum(axis=1)[of_point, :-1]).sum(axis=1)
    logits = skill * np.eye(5)[classes] + rng.normal(size=(len(classes), 5))
    logits += np.array([0, 1, 0, -1, 0]) + 0.5 * rng.normal(size=(images, 5))[of_point]
    odds = np.exp(2 * logits)
    return Seabed(of_point, classes, odds / odds.sum(axis=1, keepdims=True))


class Record(NamedTuple):
    coverage: np.ndarray
    bias: np.ndarray
    error: np.ndarray
    width: np.ndarray


def repeated(world: Seabed, label: Callable[[Seabed], CoverEstimator], trials=TRIALS) -> Record:
    """Draw the ranks anew each time, and check what must hold for every estimate."""
    rng, truth = np.random.default_rng(1), world.truth
    covers = [label(world.shuffled(rng)).whole() for _ in range(trials)]
    for cover in covers:
        assert cover.is_known[0]
        assert_is_possible(cover)
    shares = np.concatenate([cover.shares for cover in covers])
    low, high = np.concatenate([cover.labelling for cover in covers], axis=1)
    return Record(
        coverage=((low <= truth + 1e-9) & (truth - 1e-9 <= high)).mean(axis=0),
        bias=shares.mean(axis=0) - truth,
        error=np.sqrt(((shares - truth) ** 2).mean(axis=0)),
        width=(high - low).mean(axis=0),
    )


def assert_is_possible(cover: Cover):
    shown = cover.is_known & cover.has_seabed
    assert np.allclose(cover.shares[shown].sum(axis=1), 1)
    rising = [cover.total.low, cover.labelling.low, cover.shares, cover.labelling.high]
    rising = np.array([0 * cover.shares, *rising, cover.total.high, 0 * cover.shares + 1])
    assert (np.diff(rising[:, shown], axis=0) >= -1e-12).all()


def assert_is_honest(record: Record, bias=0.005):
    assert record.coverage.min() >= 0.92, record
    assert np.abs(record.bias).max() <= bias, record


def of_300(world: Seabed) -> CoverEstimator:
    return world.estimator(world.first(300))


@pytest.fixture(scope="module")
def alone() -> Record:
    world = seabed()
    return repeated(world._replace(probabilities=0 * world.probabilities), of_300)


def test_a_biased_machine_is_corrected_and_narrows_the_intervals(alone):
    world = seabed()
    record = repeated(world, of_300)

    machine = simulation.true_shares(world.images, world.probabilities.argmax(axis=1), COLUMNS)
    assert machine[CORAL] - world.truth[CORAL] > 0.05
    assert 0.005 < world.truth[RARE] < 0.015
    assert_is_honest(record)
    assert_is_honest(alone)
    assert (record.width[:RARE] < 0.75 * alone.width[:RARE]).all()


@pytest.mark.parametrize("machine", ["guesses", "swaps the labels"])
def test_a_poor_machine_is_no_worse_than_none(machine, alone):
    world = seabed()
    probabilities = {
        "guesses": seabed(skill=0, seed=5).probabilities,
        "swaps the labels": world.probabilities[:, ::-1],
    }[machine]
    record = repeated(world._replace(probabilities=probabilities), of_300)

    assert_is_honest(record)
    assert (record.error < 1.04 * alone.error).all()
    assert (record.width < 1.02 * alone.width).all()


@pytest.mark.long
def test_a_machine_that_is_almost_always_right_may_still_have_erred():
    world = seabed()
    named = world.classes.copy()
    named[np.flatnonzero(named == SAND)[:14]] = CORAL

    assert_is_honest(repeated(world._replace(probabilities=np.eye(5)[named]), of_300))


def test_images_without_predictions_bias_nothing(alone):
    world = seabed()
    coral = np.bincount(world.images, world.classes == CORAL)
    is_described = (coral > np.median(coral))[world.images, None]
    record = repeated(world._replace(probabilities=world.probabilities * is_described), of_300)

    assert_is_honest(record)
    assert record.width[CORAL] < alone.width[CORAL]


def test_a_classifier_that_learns_its_examples_by_heart_is_not_believed():
    world = seabed(images=10)
    noise = np.random.default_rng(0).normal(size=(400, 120)).astype(np.float32)
    trials = simulation.trials(world.images, world.classes, COLUMNS, noise, labelled=60, seed=0)
    outcome = simulation.judge(itertools.islice(trials, 60), world.truth)

    assert outcome.accuracy < 0.5
    assert outcome.coverages.min() >= 0.9
    assert np.allclose(outcome.widths / outcome.widths_alone, 1, atol=0.04)


def doubtful(world: Seabed):
    return world.probabilities.max(axis=1) < 0.75


def wrongly_named(world: Seabed):
    return world.probabilities.argmax(axis=1) != world.classes


def all_coral(world: Seabed):
    return world.classes == CORAL


def images_where_the_sample_showed_an_error(world: Seabed):
    is_missed = world.first(300) & wrongly_named(world) & (world.classes == SAND)
    return np.isin(world.images, world.images[is_missed])


@pytest.mark.parametrize(
    "choose", [doubtful, wrongly_named, all_coral, images_where_the_sample_showed_an_error]
)
def test_chosen_points_do_not_bias_the_estimate(choose):
    def label(world: Seabed) -> CoverEstimator:
        times = np.where(world.first(300), 0, np.where(choose(world), 1, np.inf))
        is_prior = prior_points(world.images, times, world.first(0))
        return world.estimator(np.isfinite(times), is_prior)

    # What she has labelled is a floor, which lifts the estimates that fell below it.
    assert_is_honest(repeated(seabed(), label), bias=0.01)


def test_a_half_answered_batch_that_is_sorted_by_suggestion_waits():
    def label(world: Seabed) -> CoverEstimator:
        is_sand = world.probabilities.argmax(axis=1) == SAND
        return world.estimator(world.first(300) | (world.first(700) & is_sand))

    assert_is_honest(repeated(seabed(), label))


def test_skipped_points_widen_the_intervals_without_ending_the_sample():
    def label(world: Seabed) -> CoverEstimator:
        return world.estimator(world.first(400) & (world.classes != RARE))

    world = seabed()
    assert repeated(world, label).coverage.min() >= 0.95
    is_labelled = world.first(400) & (np.arange(1600) != 3)
    sample = world.estimator(is_labelled).sample
    assert (len(sample.labelled), sample.gaps.tolist()) == (399, [3])


def test_the_sample_ends_at_a_page_that_a_colleague_holds():
    classes = np.repeat([SAND, UNLABELLED, SAND, UNLABELLED], [120, 60, 120, 700])
    sample = random_sample(Points(0 * classes, classes, np.zeros(1000, bool)))

    assert (len(sample.labelled), len(sample.gaps)) == (120, 0)


@pytest.mark.long
@pytest.mark.parametrize("is_imported", [True, False])
def test_images_that_were_labelled_first_count_for_themselves_alone(is_imported, alone):
    world = seabed()
    sand = np.bincount(world.images, world.classes == SAND)
    confirmed = np.flatnonzero(sand > np.median(sand))

    def label(world: Seabed, sampled=300) -> CoverEstimator:
        is_first = np.isin(world.images, confirmed)
        times = np.where(is_first, 0, np.where((~is_first).cumsum() <= sampled, 1, np.inf))
        is_prior = prior_points(world.images, times, is_first & is_imported)
        assert (is_prior == is_first).all()
        return world.estimator(np.isfinite(times), is_prior)

    assert not label(world, sampled=0).whole().is_known[0]
    record = repeated(world._replace(probabilities=0 * world.probabilities), label, trials=150)
    assert_is_honest(record)
    assert record.width[SAND] < 0.6 * alone.width[SAND]


@pytest.mark.long
def test_artefacts_that_go_with_a_label_and_unequal_images_bias_nothing():
    mixes = np.tile([[0.1, 0.35, 0.04, 0.01, 0.5], [0.8, 0.1, 0.09, 0.01, 0]], (30, 1))
    world = seabed(images=60, points=np.tile([15, 60], 30), mixes=mixes)

    assert_is_honest(repeated(world, of_300))


@pytest.mark.long
@pytest.mark.parametrize("labelled", [30, 1200, 1500])
def test_small_and_nearly_whole_samples_hold(labelled):
    record = repeated(seabed(), lambda world: world.estimator(world.first(labelled)))

    assert_is_honest(record, bias=0.015)


def test_a_label_that_the_sample_has_missed_is_allowed_for():
    world = seabed()
    order = np.argsort(world.classes == RARE, kind="stable")
    world = Seabed(*(each[order] for each in world))
    cover = world.estimator(world.first(200)).whole()

    assert cover.shares[0, RARE] == 0
    assert world.truth[RARE] < cover.labelling.high[0, RARE] < 0.025


def test_labelling_every_point_gives_the_calculation_by_hand():
    classes = np.array([SAND, SAND, CORAL, TAPE, CORAL, CORAL, TAPE, TAPE])
    points = Points(np.array([0, 0, 0, 0, 1, 1, 2, 2]), classes, np.zeros(8, bool))
    estimator = CoverEstimator(points, COLUMNS)
    images, whole = image_cover(estimator), estimator.whole()

    assert images.shares[:2, :2] == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1]]))
    assert images.has_seabed.tolist() == [True, True, False]
    assert whole.shares[0, :2] == pytest.approx([0.5 / 1.75, 1.25 / 1.75])
    assert np.allclose(whole.labelling, whole.shares)
    # Clopper and Pearson's interval for 2 of 3 points.
    assert np.array(images.total)[:, 0, SAND] == pytest.approx([0.0943, 0.9916], abs=1e-4)


def test_levels_add_up():
    world = seabed().shuffled(np.random.default_rng(0))
    fine = of_300(world)
    coarse = CoverEstimator(fine.points, np.array([0, 1, 1, 1, LEFT_OUT]), world.probabilities)

    assert coarse.whole().shares[0, 1] == pytest.approx(fine.whole().shares[0, 1:].sum())


def test_accuracy_is_that_of_the_columns():
    classes = np.array([CORAL, ALGAE, SAND, SAND] * 10 + [UNLABELLED])
    points = Points(0 * classes, classes, np.zeros(41, bool))
    guesses = np.eye(5)[[ALGAE, CORAL, SAND, TAPE] * 10 + [SAND]]

    assert CoverEstimator(points, COLUMNS, guesses).accuracy == 0.25
    assert CoverEstimator(points, np.array([0, 1, 1, 1, LEFT_OUT]), guesses).accuracy == 0.75


def test_intervals_hold_if_some_points_get_only_a_coarse_label():
    world, rng, holds = seabed(), np.random.default_rng(0), []
    may_be = np.zeros((5, 4), bool)
    may_be[RARE, [CORAL, ALGAE]] = True  # Here it stands for their parent.
    for _ in range(50):
        drawn = world.shuffled(rng)
        is_blurred = (drawn.classes == CORAL) & (rng.random(len(drawn.classes)) < 0.4)
        given = np.where(drawn.first(300), np.where(is_blurred, RARE, drawn.classes), UNLABELLED)
        points = Points(drawn.images, given, np.zeros(len(given), bool))
        estimator = CoverEstimator(points, COLUMNS, drawn.probabilities, may_be)
        low, high = estimator.whole().labelling
        least, most = estimator.least_columns[CORAL], estimator.most_columns[CORAL]
        holds.append(low[0, least] <= world.truth[CORAL] <= high[0, most])
    assert np.mean(holds) >= 0.94


@pytest.mark.parametrize(
    ("labelled", "least", "work"),
    [
        ([*range(40), *range(60, 75)], 0, (20, 15)),
        ([*range(40), *range(60, 75), 900], 0, (20, 15)),
        ([*range(40), 300, 900], 0, (0, 0)),
        ([*range(10), 25, 900], 30, (19, 1)),
        ([], 30, (30, 0)),
    ],
)
def test_the_next_points_bring_in_those_that_wait(labelled, least, work):
    world = seabed()
    assert next_points(world.estimator(np.isin(np.arange(1600), labelled)), least) == work


@pytest.mark.parametrize(("images", "points"), [(8, 200), (150, 30), (1500, 20)])
def test_images_hold_with_many_sampled_points_or_none(images, points):
    world, rng, holds = seabed(images, points), np.random.default_rng(0), []
    truth = image_cover(world.estimator(world.images >= 0)).shares
    for _ in range(max(240 // images, 1)):
        cover = image_cover(of_300(world.shuffled(rng)))
        assert cover.is_known.all()
        assert_is_possible(cover)
        holds += [*((cover.labelling.low <= truth + 1e-9) & (truth - 1e-9 <= cover.labelling.high))]

    assert np.mean(holds, axis=0).min() >= 0.93
    assert np.abs(cover.shares - truth).mean() < 0.7 * np.abs(world.truth - truth).mean()


def test_an_image_gets_no_figure_from_a_useless_machine():
    world = seabed(images=150, skill=0).shuffled(np.random.default_rng(0))
    cover = image_cover(world.estimator(world.first(300) | (world.images == 7)))

    assert np.flatnonzero(cover.is_known).tolist() == [7]


def site(rng, transects: int, images: int) -> Seabed:
    """Transects differ from the site's `MIX`, and images from their transect."""
    of_transects = rng.dirichlet(30 * MIX, transects) if transects > 1 else [MIX]
    mixes = np.concatenate([rng.dirichlet(12 * mix + 1e-6, images) for mix in of_transects])
    return seabed(len(mixes), 30, seed=rng.integers(1 << 30), mixes=mixes).shuffled(rng)


@pytest.mark.long
@pytest.mark.parametrize(("transects", "images"), [(1, 15), (1, 200), (4, 15)])
def test_total_intervals_hold_the_cover_of_the_site(transects, images):
    rng, truth = np.random.default_rng(0), MIX[:TAPE] / MIX[:TAPE].sum()
    units = np.repeat(np.arange(transects), images) if transects > 1 else None
    covers = [of_300(site(rng, transects, images)).whole(units) for _ in range(TRIALS)]
    low, high = np.concatenate([cover.total for cover in covers], axis=1)

    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.92
    errors = np.concatenate([cover.shares for cover in covers]).std(axis=0)
    assert (high - low)[:, SAND].mean() < 7.5 * errors[SAND]


@pytest.mark.long
def test_a_transect_stands_on_its_own_sampled_points():
    world, rng, holds = seabed(), np.random.default_rng(0), []
    transects = np.repeat([0, 1, 2], [30, 9, 1])
    truth = world.estimator(world.images >= 0).by_group(transects).shares
    for _ in range(100):
        cover = of_300(world.shuffled(rng)).by_group(transects)
        assert (cover.is_known == (cover.tally.sampled >= 10)).all()
        holds.append((cover.labelling.low <= truth) & (truth <= cover.labelling.high))

    assert np.mean(holds, axis=0)[:2].min() >= 0.92


def test_the_advised_points_and_images_give_the_precision():
    rng = np.random.default_rng(0)
    world = site(rng, 1, 200)
    estimator = of_300(world)
    more = more_points(estimator, estimator.whole(), 0.02)
    later = world.estimator(world.first(300 + more)).whole()
    assert later.labelling.margin(later.shares) == pytest.approx(0.02, rel=0.15)

    def counted(images: int) -> Cover:
        return (world := site(rng, 1, images)).estimator(world.images >= 0).whole()

    later = counted(60 + more_units(counted(60), 0.015))
    assert later.total.margin(later.shares) == pytest.approx(0.015, rel=0.2)
    assert more_units(counted(1), 0.015) is None
