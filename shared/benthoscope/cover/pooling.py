"""The cover of a group whose transects lie in several surveys. Each image weighs the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.cover.estimation import Cover, total_sizes, variance_between
from benthoscope.cover.intervals import Bounds, bounds


class Part(NamedTuple):
    """One group of one survey's cover, and which of its columns are wanted."""

    cover: Cover
    group: int
    columns: Ints


class Pooled(NamedTuple):
    shares: Floats
    total: Bounds
    units: int


def pooled(parts: Sequence[Part]) -> Pooled:
    """For a single part, this gives the shares and the total intervals that it has already."""
    seabed = np.array([cover.errors.seabed[group] for cover, group, _ in parts])
    weights = seabed / seabed.sum()

    def of_parts(values: Sequence[Floats]) -> Floats:
        """Return (parts, columns), or (parts, 1) where all columns have the same."""
        pairs = zip(values, parts, strict=True)
        return np.array([v[p.group, p.columns if v.shape[1] > 1 else [0]] for v, p in pairs])

    covers = [part.cover for part in parts]
    own = of_parts([cover.shares for cover in covers])
    shares = (weights * own).sum(axis=0)
    pulls, deviations = [], []
    for (cover, group, columns), weight, offsets in zip(parts, weights, own - shares, strict=True):
        units = cover.errors.units
        pull = weight * units.pull[units.groups == group]
        pulls.append(pull)
        within = units.deviations[units.groups == group][:, columns]
        deviations.append(within / seabed.sum() + pull * offsets)
    count = sum(map(len, pulls))
    of_units = variance_between(np.zeros(count, int), np.vstack(pulls), np.vstack(deviations), 1)
    of_points = (weights**2 * of_parts([cover.errors.of_points for cover in covers])).sum(axis=0)
    step = (weights * of_parts([cover.errors.step for cover in covers])).max(axis=0)
    unknown = (weights * of_parts([cover.errors.unknown for cover in covers])).sum(axis=0)
    [sizes] = total_sizes(shares[None], of_points, of_units, step, np.array([count]))
    below, above = (
        np.linalg.norm(weights * (of_parts(ends) - own), axis=0)
        for ends in zip(*(cover.labelling for cover in covers), strict=True)
    )
    labelling = Bounds(np.maximum(shares - below, 0), np.minimum(shares + above, 1))
    return Pooled(shares, bounds(shares, sizes, unknown).around(labelling), count)
