"""A survey's cover at one level of the label tree, as the API shows it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api import cover_results as api
from benthoscope.arrays import Bools, Ints
from benthoscope.cover.estimation import LEAST_SAMPLE, LEFT_OUT, Cover, CoverEstimator
from benthoscope.cover.images import image_cover
from benthoscope.cover.intervals import Bounds
from benthoscope.cover.needs import more_points, more_units, next_points
from benthoscope.cover.sample import Points
from benthoscope.labels.taxonomy import OBJECT, LabelKind, missing_level_notes
from benthoscope.wording import counted
from benthoscope_gateway.cover.results import wording
from benthoscope_gateway.cover.results.coarse import possible_columns
from benthoscope_gateway.cover.results.reading import read_points, read_probabilities
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.groups import NO_TRANSECT
from benthoscope_gateway.labels.tree import taxonomy_of

_Hold = Callable[[Cover, int], str]


def level_of_cover(level: str | None) -> str | None:
    """To count all animals as one is useful, but all cover as one is always 100%."""
    return None if level == OBJECT else level


class GroupedCover(NamedTuple):
    """The cover of some groups of a survey's images."""

    cover: Cover
    # For each label: its column, that without any coarsely labelled points, and that with all.
    columns: dict[int | None, tuple[int, int, int]]
    unseen: tuple[int, int, int]  # the same for any label that no point has
    holds: list[str | None]  # why a group has no figures


class SurveyCover:
    """Reads all that it needs when it is made, so it may outlive the session."""

    def __init__(self, session: Session, survey: t.CoverSurvey, level: str | None = None) -> None:
        self._survey_id, self._name = survey.id, survey.name
        self._taxonomy = taxonomy_of(session, survey.volume.project_id)
        self._level = self._taxonomy.level(level) if level else None
        self._read = read = read_points(session, survey, self._taxonomy)

        at_level = {
            label: self._taxonomy.at_level(label, self._level)
            for label in read.label_ids
            if self._taxonomy.kind(label) != LabelKind.ARTEFACT
        }
        self._label_ids = list(dict.fromkeys(at_level.values()))
        numbers = {label: self._label_ids.index(shown) for label, shown in at_level.items()}
        # One more class stands for any label that nobody has given, and shows how much may hide.
        self._columns = np.array(
            [*(numbers.get(label, LEFT_OUT) for label in read.label_ids), len(self._label_ids)]
        )
        self._may_be = possible_columns(self._taxonomy, read.label_ids, at_level)
        probabilities = None
        if read.label_ids and not read.points.is_labelled.all():
            probabilities = read_probabilities(session, survey, self._taxonomy, read)
        self._estimator = CoverEstimator(read.points, self._columns, probabilities, self._may_be)

        names = [image.transect or NO_TRANSECT for image in read.images]
        self._transect_names = list(dict.fromkeys(names))
        transect_numbers = {name: number for number, name in enumerate(self._transect_names)}
        self._transects = np.array([transect_numbers[name] for name in names], int)
        self._has_transects = len(self._transect_names) > 1
        self._whole = self._estimator.whole(self._transects if self._has_transects else None)

    @property
    def image_ids(self) -> list[int]:
        """The images that have points, along the path."""
        return [image.id for image in self._read.images]

    @cached_property
    def _order(self) -> list[int]:
        """The columns that are shown, the commonest first."""
        whole = self._whole
        sizes = whole.shares[0] if whole.is_known[0] else whole.tally.by_column[0]
        return sorted(range(len(self._label_ids)), key=lambda column: -sizes[column])

    @cached_property
    def labels(self) -> list[api.CoverLabel]:
        return [self._label(column) for column in self._order]

    def _label(self, column: int) -> api.CoverLabel:
        label, taxonomy = self._label_ids[column], self._taxonomy
        if label is None:
            return api.CoverLabel(label_id=None, name=OBJECT, kind=None, is_rest=False, note=None)
        others = [each for each in self._label_ids if each and each != label]
        finer = [taxonomy.name(each) for each in others if taxonomy.covers(label, each)]
        note = wording.label_note(
            points=int(self._whole.tally.by_column[0, column]),
            is_estimated=_basis(self._whole, 0) == api.CoverBasis.ESTIMATED,
            finer=finer,
            coarser=self._names_of(self._may_be[:, column]),
        )
        name, kind = taxonomy.name(label), taxonomy.kind(label)
        return api.CoverLabel(label_id=label, name=name, kind=kind, is_rest=bool(finer), note=note)

    def _names_of(self, classes: Bools) -> list[str]:
        return [self._taxonomy.name(self._read.label_ids[at]) for at in np.flatnonzero(classes)]

    @cached_property
    def coarse_points(self) -> str | None:
        """A sentence on the points whose labels are too coarse for this table, if there are any."""
        is_coarse = self._estimator.is_coarse
        points = int(self._estimator.labelled[:, is_coarse].sum())
        return wording.coarse_points(points, self._names_of(is_coarse)) if points else None

    def result(self, precision: float = api.PRECISION) -> api.CoverResult:
        between = "transects" if self._has_transects else "images"
        whole = self._row(self._name, self._whole, 0, wording.survey_hold, between)
        transects = []
        if self._has_transects:
            cover = self._estimator.by_group(self._transects)
            transects = [
                self._row(name, cover, number, wording.transect_hold, "images")
                for number, name in enumerate(self._transect_names)
            ]
        needs = self._needs(whole.shares, precision) if whole.shares else None
        notes = self._notes(whole)
        next_step = None
        if not self._whole.is_known[0]:
            work = next_points(self._estimator, LEAST_SAMPLE)
            next_step = wording.first_step(work, unlabelled=whole.points - whole.labelled)
            [whole] = self._of_counted_images([whole], np.zeros_like(self._transects))
            transects = transects and self._of_counted_images(transects, self._transects)
            if whole.basis:
                notes.insert(0, wording.only_counted_images(whole.images, len(self._read.images)))
        if whole.basis and len(set(self._estimator.sizes)) > 1:
            notes.append(wording.EQUAL_WEIGHTS)
        return api.CoverResult(
            survey_id=self._survey_id,
            level=self._level,
            precision=precision,
            labels=self.labels,
            all=whole,
            transects=transects,
            needs=needs,
            next_step=next_step,
            accuracy=self._estimator.accuracy,
            notes=notes,
        )

    def images(self, positions: Sequence[int] | None = None) -> Iterator[api.ImageCover]:
        """Yield the rows of the images at these positions in `image_ids`, or of all."""
        images, cover = self._read.images, image_cover(self._estimator)
        for at in range(len(images)) if positions is None else positions:
            row = self._row(images[at].filename, cover, at, wording.image_hold, "images")
            yield api.ImageCover(image_id=images[at].id, transect=images[at].transect, **dict(row))

    def by_group(self, groups: Ints, units: Ints) -> GroupedCover:
        """Take the number of each image's group and unit, in the order of `image_ids`."""
        estimator = self._estimator
        cover = estimator.by_group(groups, units)
        *columns, unseen = (
            (at, int(estimator.least_columns[at]), int(estimator.most_columns[at]))
            for at in range(len(self._label_ids) + 1)
        )
        holds = [
            None if _basis(cover, at) else _hold_of(cover, at, wording.group_hold)
            for at in range(len(cover.shares))
        ]
        return GroupedCover(cover, dict(zip(self._label_ids, columns, strict=True)), unseen, holds)

    def _row(self, name: str, cover: Cover, at: int, hold: _Hold, between: str) -> api.CoverRow:
        basis, tally = _basis(cover, at), cover.tally
        fields: dict[str, Any] = {"no_cover": None, "total_between": None, "shares": None}
        if basis:
            fields["total_between"] = between if cover.units[at] > 1 else "points"
            fields["shares"] = [self._share(cover, at, column, basis) for column in self._order]
        else:
            fields["no_cover"] = _hold_of(cover, at, hold)
        return api.CoverRow(
            name=name,
            images=tally.images[at],
            points=tally.points[at],
            labelled=tally.labelled[at],
            sampled=tally.sampled[at],
            left_out=tally.left_out[at],
            basis=basis,
            **fields,
        )

    def _share(self, cover: Cover, at: int, column: int, basis: api.CoverBasis) -> api.Share:
        least, most = self._estimator.least_columns[column], self._estimator.most_columns[column]

        def widest(bounds: Bounds) -> api.Bounds:
            low, high = bounds.low[at], bounds.high[at]
            return api.Bounds(low=min(low[column], low[least]), high=max(high[column], high[most]))

        is_sure = cover.tally.by_column[at, least] == cover.tally.by_column[at, most]
        return api.Share(
            label_id=self._label_ids[column],
            value=cover.shares[at, column],
            is_exact=basis == api.CoverBasis.COUNTED and bool(is_sure),
            labelling=widest(cover.labelling),
            total=widest(cover.total),
            labelled=cover.tally.by_column[at, column],
        )

    def _of_counted_images(self, rows: list[api.CoverRow], groups: Ints) -> list[api.CoverRow]:
        """Replace each row that is held back by that of its fully labelled images, if any."""
        points = self._read.points
        is_counted = self._estimator.labelled.sum(axis=1) == self._estimator.sizes
        if not is_counted.any():
            return rows
        kept = is_counted[points.images]
        numbers = is_counted.cumsum() - 1
        counted_points = Points(numbers[points.images[kept]], points.classes[kept], kept[kept])
        present, own_groups = np.unique(groups[is_counted], return_inverse=True)
        estimator = CoverEstimator(counted_points, self._columns, may_be=self._may_be)
        cover, rows = estimator.by_group(own_groups), [*rows]
        for at, group in enumerate(present):
            held = rows[group]
            if held.basis or not cover.has_seabed[at]:
                continue
            name = (
                f"{held.name} (only {cover.tally.images[at]:,} of {counted(held.images, 'image')})"
            )
            row = self._row(name, cover, at, wording.transect_hold, "images")
            # They are no random choice of images, so their spread says nothing of the others.
            row.basis, row.total_between, row.sampled = api.CoverBasis.COUNTED_IMAGES, None, 0
            for share in row.shares or ():
                share.total = None
            rows[group] = row
        return rows

    def _needs(self, shares: Sequence[api.Share], precision: float) -> api.CoverNeeds:
        points = more_points(self._estimator, self._whole, precision)
        units, noun = more_units(self._whole, precision), "image"
        if self._has_transects:
            noun = "transect"
        advice = [
            self.coarse_points and f"{self.coarse_points} {wording.LABEL_FINELY}",
            wording.waiting_points(next_points(self._estimator)),
            wording.labelling_advice(shares, precision, points),
            wording.total_advice(shares, precision, units, noun),
        ]
        return api.CoverNeeds(
            more_points=points,
            more_images=None if self._has_transects else units,
            more_transects=units if self._has_transects else None,
            advice=" ".join(filter(None, advice)),
        )

    def _notes(self, whole: api.CoverRow) -> list[str]:
        used = [label for label in self._label_ids if label]
        notes = missing_level_notes(self._taxonomy.outside(used, self._level), self._level)
        if whole.basis == api.CoverBasis.ESTIMATED:
            unseen = self._whole.labelling.high[0, len(self._label_ids)]
            notes += wording.estimate_notes(self._estimator, unseen)
        if self.coarse_points:
            notes.append(f"{self.coarse_points} {wording.ALLOWS_FOR_COARSE}")
        artefacts = [
            self._taxonomy.name(label)
            for label, column in zip(self._read.label_ids, self._columns, strict=False)
            if column == LEFT_OUT
        ]
        return notes + wording.survey_notes(whole, artefacts, self._read)


def _hold_of(cover: Cover, at: int, hold: _Hold) -> str:
    if not cover.tally.points[at]:
        return wording.NO_POINTS
    return wording.NO_SEABED if cover.is_known[at] else hold(cover, at)


def _basis(cover: Cover, at: int) -> api.CoverBasis | None:
    if not (cover.is_known[at] and cover.has_seabed[at]):
        return None
    is_counted = cover.tally.labelled[at] == cover.tally.points[at]
    return api.CoverBasis.COUNTED if is_counted else api.CoverBasis.ESTIMATED
