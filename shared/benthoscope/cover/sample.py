"""Which of a survey's labelled points may stand for the others."""

from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints

UNLABELLED = -1
# The share of a survey or a sample that may be unlabelled, and be taken at its worst.
MOST_GAPS = 0.05
# A smaller image may have been completed by the sample itself.
_POINTS_OF_A_CHOSEN_IMAGE = 10
# About the margin of a common label from one sampled point, to weigh gaps against size.
_TYPICAL_MARGIN = 0.6


class Points(NamedTuple):
    """A survey's sample points, in the order of their random ranks."""

    images: Ints  # numbered from 0, and each has a point
    classes: Ints  # as people have labelled them, or UNLABELLED
    is_prior: Bools  # labelled before the sample began, so the sample is one of the rest

    @property
    def is_labelled(self) -> Bools:
        return np.asarray(self.classes != UNLABELLED)


class Sample(NamedTuple):
    """Positions among the points."""

    labelled: Ints
    gaps: Ints  # drawn, but skipped or still with another annotator


def prior_points(images: Ints, answered_at: Floats, is_imported: Bools) -> Bools:
    """Return the points that were imported, or labelled image by image, before the sample began.

    `answered_at` is infinite for an unlabelled point. What is labelled later may have been chosen
    because of what the sample showed, and taking it out would take the sample's errors with it.
    """
    finished_at = np.full(images.max(initial=-1) + 1, -np.inf)
    np.maximum.at(finished_at, images, answered_at)
    finished_at[np.bincount(images) < _POINTS_OF_A_CHOSEN_IMAGE] = np.inf
    began = answered_at[~is_imported & np.isinf(finished_at[images])].min(initial=np.inf)
    return np.asarray(np.where(is_imported, answered_at, finished_at[images]) < began)


def random_sample(points: Points) -> Sample:
    """Return the run of points from the first rank on that gives the narrowest intervals.

    Any such run is a random sample, however its points came to be labelled. A gap in it may be
    anything, so the run goes on past one only if enough labelled points follow.
    """
    drawn = np.flatnonzero(~points.is_prior)
    is_gap, sizes = ~points.is_labelled[drawn], np.arange(1, len(drawn) + 1)
    gap_shares = is_gap.cumsum() / sizes
    ends = np.flatnonzero(~is_gap & (gap_shares <= MOST_GAPS))
    if not len(ends):
        return Sample(ends, ends)
    margins = _TYPICAL_MARGIN * np.sqrt(1 / sizes - 1 / len(drawn)) + gap_shares
    size = sizes[ends[margins[ends].argmin()]]
    return Sample(drawn[:size][~is_gap[:size]], drawn[:size][is_gap[:size]])
