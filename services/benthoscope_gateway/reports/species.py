"""The species of a survey, and the frames over which they accumulate."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.ecology.accumulation import rarefy
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.reports.organisms import Organisms
from benthoscope_gateway.reports.pooling import pooled


class Species(NamedTuple):
    frames: int  # in which every species was counted
    samples: int  # those frames, with small parts put together
    incidences: Ints  # for each species, how many of the samples have it

    @property
    def has_curve(self) -> bool:
        return self.samples > 1 and len(self.incidences) > 1

    def accumulation(self) -> tuple[Ints, Floats]:
        return rarefy(self.incidences, self.samples)


NO_SPECIES = Species(0, 0, np.zeros(0, int))


def species_of(
    taxonomy: Taxonomy, organisms: Organisms, reviewed: Sequence[CountedFrame]
) -> Species:
    """A coarse label is no further species where a finer one has been found.

    For example, "Ophiuroidea" beside "Ophiura sarsii" may be the same brittle star, seen less well.
    """

    def labels_in(frame: CountedFrame) -> set[int]:
        return {label for label in organisms.by_frame[frame.id].organisms if label}

    found = {label for frame in reviewed for label in labels_in(frame)}
    coarser = {
        above
        for label in found
        for above in (*taxonomy.lineage(label)[1:], *taxonomy.groups(label).values())
    }
    species = found - coarser
    frames = [frame for frame in reviewed if all(map(frame.has_count_of, species))]
    samples = [species & set[int]().union(*map(labels_in, run)) for run in pooled(frames)]
    incidences = Counter(label for sample in samples for label in sample)
    return Species(len(frames), len(samples), np.array([*incidences.values()], int))
