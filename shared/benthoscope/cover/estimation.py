"""Cover from the machine's probabilities for all points, corrected by a random sample.

It is the regression estimator of survey sampling, or prediction-powered inference with a tuned
weight (Angelopoulos, Duchi and Zrnic 2023). The weight of a useless classifier is about 0, which
leaves the sample alone. Labelled points outside the sample count like unlabelled ones, except
that no figure may contradict them.

Each image's points together have the weight 1. Cover is the weight of a label's points over that
of all points but the artefacts'. A mean of the images' own ratios could not be estimated without
bias, since most images have too few sampled points to tell how much of them is hidden.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.cover.intervals import Bounds, bounds, effective_size, for_few_units
from benthoscope.cover.sample import MOST_GAPS, Points, random_sample

LEFT_OUT = -1
LEAST_SAMPLE = 30
LEAST_IN_GROUP = 10
# Probabilities from few examples are too timid, and gain from a weight above 1.
_MOST_WEIGHT = 1.5
_ROUNDING = 1e-9


class Tally(NamedTuple):
    """The numbers of each group."""

    images: Ints
    points: Ints
    labelled: Ints
    sampled: Ints
    left_out: Ints
    by_column: Ints  # (groups, columns), of the labelled


class Units(NamedTuple):
    """The images or transects that a total varies between."""

    groups: Ints  # of each
    pull: Floats  # (units, 1), its share of its group's images
    deviations: Floats  # (units, columns), how much more of each it has than its group's share


class Errors(NamedTuple):
    """What the groups' total intervals are made of."""

    seabed: Floats  # (groups, 1), the shares' denominator
    of_points: Floats  # (groups, columns), the variance by where the points fell, and by labelling
    step: Floats  # (groups, 1), what one more point would add to a share
    unknown: Floats  # (groups, 1), what the points that nothing stands for may add or take
    units: Units


@dataclass(frozen=True)
class Cover:
    """The cover of some groups of images. Shares are (groups, columns)."""

    tally: Tally
    is_known: Bools  # whether enough points are labelled for a figure
    has_seabed: Bools  # whether anything but artefacts is there
    shares: Floats
    labelling: Bounds
    total: Bounds
    units: Ints  # that the total varies between. With one, it varies between its points.
    labelling_sizes: Floats  # the effective numbers of points behind the intervals
    total_sizes: Floats
    errors: Errors


class Totals(NamedTuple):
    """The weight of each class in each group, and how far the resulting shares may be off."""

    weights: Floats  # (groups, classes)
    variances: Floats  # (groups, columns)
    step: Floats  # (groups, 1), what one more error in the sample would add to a share
    slack: Floats  # (groups, 1), what the sample's gaps may add or take
    is_known: Bools


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    """Add up the rows of `values` for each group."""
    ones = np.ones(len(groups), np.float32)
    members = scipy.sparse.csc_array((ones, groups, np.arange(len(ones) + 1)), (count, len(ones)))
    return np.asarray(members @ values, float)


def divided(above: Floats, below: Floats) -> Floats:
    """Divide, with 0 for a division by nothing."""
    return np.asarray(above / np.where(below > _ROUNDING**2, below, np.inf))


def variance_between(groups: Ints, pull: Floats, deviations: Floats, count: int) -> Floats:
    """A large unit pulls the mean towards itself (Bell and McCaffrey 2002)."""
    return sum_by(groups, divided(deviations**2, 1 - pull), count)


def total_sizes(
    shares: Floats, of_points: Floats, of_units: Floats, step: Floats, units: Ints
) -> Floats:
    """Return the effective numbers of points behind the groups' total intervals."""
    between = effective_size(shares, of_units, step) * for_few_units(units)[:, None]
    between = np.where(units[:, None] > 1, between, np.inf)
    return np.asarray(np.minimum(effective_size(shares, of_points, step), between))


class CoverEstimator:
    """Estimates the cover of any groups of a survey's images.

    `columns` gives each class the column that it adds to, or LEFT_OUT. Classes are estimated
    first and added afterwards, so the levels of a label tree agree with each other.

    `probabilities` is (points, classes), with zeros for an image that has none. No point's row
    may come from a classifier that has learnt from that point.

    `may_be` is (classes, columns): the other columns in which a coarse class's points may belong.
    Further columns then follow the given ones. `least_columns` and `most_columns` name, for each
    given column, the one without any such points and the one with all that may belong in it.
    """

    def __init__(
        self,
        points: Points,
        columns: Ints,
        probabilities: Floats | None = None,
        may_be: Bools | None = None,
    ) -> None:
        self.points, self.sample = points, random_sample(points)
        self._columns, self._is_seabed = columns, 1.0 * (columns != LEFT_OUT)[:, None]
        own = columns[:, None] == np.arange(columns.max(initial=-1) + 1)
        may_be = np.zeros_like(own) if may_be is None else may_be
        self.is_coarse = np.asarray(may_be.any(axis=1))
        least, most = own & ~self.is_coarse[:, None], own | may_be
        [unsure] = np.nonzero((least != most).any(axis=0))
        self.to_columns = 1.0 * np.hstack([own, least[:, unsure], most[:, unsure]])
        self.least_columns, self.most_columns = np.tile(np.arange(own.shape[1]), (2, 1))
        further = np.arange(own.shape[1], self.to_columns.shape[1]).reshape(2, len(unsure))
        self.least_columns[unsure], self.most_columns[unsure] = further
        self.sizes = np.bincount(points.images)
        self.labelled = self._count(points.is_labelled)
        self.prior = self._count(points.is_prior)
        # A sample is drawn from the open points, which are all but the prior ones.
        self.open = self.sizes - self.prior.sum(axis=1)
        self.has_sample = len(self.sample.labelled) >= LEAST_SAMPLE
        is_needed = self.has_sample and not points.is_labelled.all()
        used = self.sample.labelled if is_needed else self.sample.labelled[:0]
        self.sampled_images = points.images[used]
        self.answers = 1.0 * (points.classes[used, None] == np.arange(len(columns)))
        # Each image's sum of the weighed predictions, and what they leave of the sample's answers.
        self.predicted, self.errors = np.zeros(self.labelled.shape), self.answers
        self.is_predicted = np.zeros(len(self.sizes), bool)
        self.accuracy: float | None = None  # of the machine's columns, on the sample
        if probabilities is not None and is_needed:
            self._use(probabilities, used)

    def _count(self, chosen: Bools) -> Ints:
        """Return how many of the chosen points each image has of each class."""
        shape = (len(self.sizes), len(self.to_columns))
        cells = self.points.images[chosen] * shape[1] + self.points.classes[chosen]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def _use(self, probabilities: Floats, used: Ints) -> None:
        images, count = self.points.images, len(self.sizes)
        sums = sum_by(np.where(self.points.is_prior, count, images), probabilities, count + 1)[:-1]
        self.is_predicted = np.asarray(sums.any(axis=1))
        # A coarse answer cannot tell whether a finer guess is right.
        can_tell = ~self.is_coarse[self.points.classes[used]]
        if len(judged := used[self.is_predicted[self.sampled_images] & can_tell]):
            columns = np.unique(self._columns)
            named = (probabilities[judged] @ (self._columns[:, None] == columns)).argmax(axis=1)
            is_right = columns[named] == self._columns[self.points.classes[judged]]
            self.accuracy = float(is_right.mean())
        # Taking the mean off makes an image without predictions an average one.
        mean = divided(sums.sum(axis=0), self.open[self.is_predicted].sum())
        sums -= mean * (self.open * self.is_predicted)[:, None]
        guesses = probabilities[used] - mean * self.is_predicted[self.sampled_images, None]
        importance = self.sizes[self.sampled_images] ** -2.0
        centred = guesses - np.average(guesses, axis=0, weights=importance)
        slopes = divided(importance @ (centred * self.answers), importance @ centred**2)
        weights = np.clip(slopes, 0, _MOST_WEIGHT)
        self.predicted, self.errors = weights * sums, self.answers - weights * guesses

    def whole(self, units: Ints | None = None) -> Cover:
        """Return the survey's cover, whose total varies between images or the given units."""
        return self.by_group(np.zeros(len(self.sizes), int), units)

    def by_group(self, groups: Ints, units: Ints | None = None) -> Cover:
        """Return the cover of each group from its own sampled points.

        `groups` and `units` number each image's from 0. A unit lies within one group.
        """
        return self.cover_of(groups, self.totals(groups), units)

    def _correction(self, groups: Ints) -> tuple[Floats, Floats]:
        """Return each group's mean errors, and how many open points a sampled one stands for."""
        count, own = groups.max(initial=0) + 1, groups[self.sampled_images]
        weights = 1 / self.sizes[self.sampled_images, None]
        sampled_weight = sum_by(own, weights, count)
        open_weight = sum_by(groups, (self.open / self.sizes)[:, None], count)
        errors = sum_by(own, weights * self.errors, count)
        return divided(errors, sampled_weight), divided(open_weight, sampled_weight)

    def corrected(self, mean_errors: Floats) -> Floats:
        """Return the weight of each image's classes, if its predictions err by so much."""
        counts = self.prior + self.predicted + self.open[:, None] * mean_errors
        return np.asarray(counts / self.sizes[:, None])

    def totals(self, groups: Ints) -> Totals:
        count, own = groups.max(initial=0) + 1, groups[self.sampled_images]

        def over_images(values: Floats) -> Floats:
            return sum_by(groups, values, count)

        image_weights, open_points = 1 / self.sizes[:, None], self.open[:, None]
        weights, sampled = image_weights[self.sampled_images], np.bincount(own, minlength=count)
        mean_errors, expansion = self._correction(groups)
        totals = self.possible(groups, over_images(self.corrected(mean_errors[groups])))

        shares, seabed = self.shares_of(totals)
        deviations = weights * self.deviations(self.errors - mean_errors[own], shares[own])
        expansion = divided(expansion, seabed)
        unsampled = 1 - divided(sampled[:, None], over_images(open_points))
        squares = sum_by(own, deviations**2, count) * divided(sampled, sampled - 2)[:, None]
        # A sample may hold none of the heavy points of images that have few.
        open_weights = open_points * image_weights
        typical = divided(over_images(open_weights * image_weights), over_images(open_weights))
        gaps = self.points.images[self.sample.gaps]
        return Totals(
            weights=totals,
            variances=expansion**2 * unsampled * squares,
            step=expansion * unsampled * typical,
            slack=expansion * sum_by(groups[gaps], image_weights[gaps], count),
            is_known=sampled >= LEAST_IN_GROUP,
        )

    def _certain(self, groups: Ints) -> tuple[Floats, Floats]:
        """Return the weight of each group's labelled points by class, and that of the others."""
        count, sizes = groups.max(initial=0) + 1, self.sizes[:, None]
        unlabelled = sizes - self.labelled.sum(axis=1, keepdims=True)
        return sum_by(groups, self.labelled / sizes, count), sum_by(
            groups, unlabelled / sizes, count
        )

    def possible(self, groups: Ints, estimated: Floats) -> Floats:
        """Return totals near the estimated ones that hold all labelled points, and add up."""
        labelled, unlabelled = self._certain(groups)
        rest = np.maximum(estimated - labelled, 0)
        rest = np.where(rest.sum(axis=1, keepdims=True) > _ROUNDING, rest, labelled)
        return np.asarray(labelled + unlabelled * divided(rest, rest.sum(axis=1, keepdims=True)))

    def shares_of(self, totals: Floats) -> tuple[Floats, Floats]:
        """Return the columns' shares, and their denominator."""
        seabed = totals @ self._is_seabed
        return divided(totals @ self.to_columns, seabed), seabed

    def deviations(self, values: Floats, shares: Floats) -> Floats:
        """Return what adding these values of the classes does to the columns' ratios."""
        return np.asarray(values @ self.to_columns - shares * (values @ self._is_seabed))

    def cover_of(self, groups: Ints, totals: Totals, units: Ints | None = None) -> Cover:
        """Put intervals around the totals."""
        tally, (shares, seabed) = self._tally(groups), self.shares_of(totals.weights)
        labelled, unlabelled = self._certain(groups)
        by_column = labelled @ self.to_columns
        most = labelled @ self._is_seabed + unlabelled
        certain = Bounds(divided(by_column, most), divided(by_column + unlabelled, most))
        certain = certain.around(Bounds(shares, shares))  # against rounding

        one_point = divided(tally.images[:, None], tally.points[:, None] * seabed)
        is_sampled = (totals.is_known & (tally.labelled < tally.points))[:, None]
        sizes = effective_size(shares, totals.variances, totals.step)
        # The true figure moves in steps of a point, which matters once few are left.
        slack = np.where(is_sampled, totals.slack + one_point / 2, 1)
        labelling = bounds(shares, sizes, slack).within(certain)

        step = totals.step * is_sampled + one_point
        of_points = totals.variances * is_sampled + shares * (1 - shares) * one_point
        between = self._units(groups, units, shares)
        unit_counts = np.bincount(between.groups, minlength=len(shares))
        of_units = divided(variance_between(*between, len(shares)), seabed**2)
        of_total = total_sizes(shares, of_points, of_units, step, unit_counts)
        unknown = np.where(is_sampled, totals.slack, divided(unlabelled, most))
        return Cover(
            tally=tally,
            is_known=totals.is_known | (unlabelled[:, 0] <= MOST_GAPS * tally.images + _ROUNDING),
            has_seabed=seabed[:, 0] > _ROUNDING,
            shares=shares,
            labelling=labelling,
            total=bounds(shares, of_total, unknown).around(labelling),
            units=unit_counts,
            labelling_sizes=sizes,
            total_sizes=of_total,
            errors=Errors(seabed, of_points, step, unknown, between),
        )

    def _units(self, groups: Ints, units: Ints | None, shares: Floats) -> Units:
        """Return how each unit differs from its group.

        Each unit is estimated without bias from its own sampled points, so the spread of those
        estimates holds the error of labelling already.
        """
        count, own, sizes = len(shares), groups[self.sampled_images], self.sizes[:, None]
        units = np.arange(len(groups)) if units is None else units
        mean_errors, expansion = self._correction(groups)
        errors = sum_by(self.sampled_images, self.errors - mean_errors[own], len(groups))
        estimated = self.corrected(mean_errors[groups]) + expansion[groups] * errors / sizes
        is_sampled = np.bincount(own, minlength=count)[groups, None] >= LEAST_IN_GROUP
        by_image = np.where(is_sampled, estimated, self.labelled / sizes)

        group_of = np.zeros(units.max(initial=-1) + 1, int)
        group_of[units] = groups
        deviations = sum_by(units, self.deviations(by_image, shares[groups]), len(group_of))
        pull = (np.bincount(units) / np.bincount(groups)[group_of])[:, None]
        deviations -= pull * sum_by(group_of, deviations, count)[group_of]
        return Units(group_of, pull, deviations)

    def _tally(self, groups: Ints) -> Tally:
        count = groups.max(initial=0) + 1
        by_class = sum_by(groups, self.labelled, count)
        labelled, by_column = by_class.sum(axis=1), by_class @ self.to_columns
        sampled = groups[self.points.images[self.sample.labelled]]
        return Tally(
            images=np.bincount(groups, minlength=count),
            points=np.bincount(groups[self.points.images], minlength=count),
            labelled=labelled.astype(int),
            sampled=np.bincount(sampled, minlength=count),
            left_out=(labelled - by_class @ self._is_seabed[:, 0]).astype(int),
            by_column=by_column.astype(int),
        )
