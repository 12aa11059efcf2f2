"""Finds the labels that are too coarse to say in which column of a table their points belong."""

from collections.abc import Mapping, Sequence

import numpy as np

from benthoscope.arrays import Bools
from benthoscope.labels.taxonomy import Taxonomy


def possible_columns(
    taxonomy: Taxonomy, classes: Sequence[int], shown_as: Mapping[int, int | None]
) -> Bools:
    """Return the estimator's `may_be`, whose last class and column stand for unseen labels.

    `shown_as` gives the column's label for each class that has one, in the order of the columns.
    """
    rows = {label: at for at, label in enumerate(classes) if label in shown_as}
    columns = {label: at for at, label in enumerate(dict.fromkeys(shown_as.values()))}
    may_be = np.zeros((len(classes) + 1, len(columns) + 1), bool)
    # A group and a taxon may share members, though neither lies below the other.
    for finest in taxonomy.labels:
        above = {*taxonomy.lineage(finest), *taxonomy.groups(finest).values()}
        for given in above & rows.keys():
            for shown in above & columns.keys():
                if shown and shown != shown_as[given] and not taxonomy.covers(shown, given):
                    may_be[rows[given], columns[shown]] = True
    return may_be
