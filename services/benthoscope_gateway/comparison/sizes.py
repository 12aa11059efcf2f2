"""The lengths of each taxon's measured animals in each group."""

from collections.abc import Sequence

import numpy as np

from benthoscope.api import comparison as api
from benthoscope.ecology.ratios import FEWEST_FOR_A_MEAN, mean_interval
from benthoscope_gateway.comparison.units import Group
from benthoscope_gateway.ecology.label_rows import Key


def sizes_of(
    groups: Sequence[Group], measure: api.SizeMeasure, key: Key
) -> list[api.GroupSize | None]:
    return [_in_group(group, measure, key) for group in groups]


def _in_group(group: Group, measure: api.SizeMeasure, key: Key) -> api.GroupSize | None:
    by_unit = [
        np.array(own)
        for share in group.shares
        for unit in share.units
        if (own := unit.lengths_cm.get((measure, key)))
    ]
    if not by_unit:
        return None
    lengths = np.concatenate(by_unit)
    mean = api.GroupEstimate(value=lengths.mean(), low=None, high=None, transects=len(by_unit))
    if len(by_unit) >= FEWEST_FOR_A_MEAN:
        mean.value, mean.low, mean.high = mean_interval(by_unit)
    lower, median, upper = np.quantile(lengths, [0.25, 0.5, 0.75]).tolist()
    return api.GroupSize(
        animals=len(lengths),
        mean_cm=mean,
        median_cm=median,
        lower_quartile_cm=lower,
        upper_quartile_cm=upper,
    )
