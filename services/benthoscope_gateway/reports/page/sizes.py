"""The rows of a survey's tables of sizes."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from benthoscope.api.review import OutlineSource
from benthoscope.arrays import Floats
from benthoscope_gateway.reports.survey import Survey


class OutlineSizes(NamedTuple):
    """The sizes of one label's checked outlines, or of its unchecked ones."""

    name: str
    is_unchecked: bool
    sources: Counter[OutlineSource]
    length_cm: Floats
    width_cm: Floats
    area_cm2: Floats


def drawn_lengths(survey: Survey) -> list[tuple[str, Floats]]:
    """Return each label's lengths in millimetres, the most measured label first."""
    lengths = defaultdict(list)
    for length in survey.lengths:
        for label in length.labels if length.millimetres else ():
            lengths[label].append(length.millimetres)
    in_order = sorted(lengths, key=lambda label: -len(lengths[label]))
    return [(survey.counts.name(label), np.array(lengths[label])) for label in in_order]


def outline_sizes(survey: Survey) -> list[OutlineSizes]:
    """Return each label's checked and unchecked row, the most measured label first."""
    sizes = defaultdict(list)
    sources = defaultdict[tuple[int | None, bool], Counter[OutlineSource]](Counter)
    totals = Counter[int | None]()
    for each in survey.outlined:
        if size := each.whole_size:
            for label in each.labels:
                key = label, each.source == OutlineSource.AUTOMATIC
                sizes[key].append((size.length_cm, size.width_cm, size.area_cm2))
                sources[key][each.source] += 1
                totals[label] += 1
    return [
        OutlineSizes(survey.counts.name(key[0]), key[1], sources[key], *np.array(sizes[key]).T)
        for key in sorted(sizes, key=lambda k: (-totals[k[0]], k[0] or 0, k[1]))
    ]
