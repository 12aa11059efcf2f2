"""What an archive says about its surveys as a whole, gathered one survey at a time."""

from collections.abc import Iterator, Sequence
from datetime import date
from uuid import UUID, uuid5

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.reports import ReportDetails
from benthoscope.arrays import Floats
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope.formats.darwin_core import Dataset
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.ecology.counts import CountedFrame
from benthoscope_gateway.reports.darwin_core.occurrences import days_of
from benthoscope_gateway.reports.details import title_of
from benthoscope_gateway.reports.history import history_of
from benthoscope_gateway.reports.methods import methods
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.surveys import Surveys


class Description:
    def __init__(self, session: Session, surveys: Surveys, details: ReportDetails) -> None:
        self._session, self._surveys, self._details = session, surveys, details
        self.images = 0
        self._positions: list[Floats] = []
        self._days: list[date] = []
        self._has_counts = self._has_cover = False
        # Each text comes with the name of its volume.
        self._methods: list[tuple[str, str]] = []
        self._clocks: list[tuple[str, str]] = []

    def add(self, survey: Survey, frames: Sequence[CountedFrame]) -> None:
        """`frames` are the published ones."""
        name = self._surveys.name(survey)
        self.images += len(frames)
        self._positions.append(np.array([(frame.latitude, frame.longitude) for frame in frames]))
        self._days += days_of(frames)
        self._has_counts |= survey.has_counts
        self._has_cover |= bool(survey.covers)
        text = methods(survey, history_of(self._session, survey.volume))
        self._methods += ((name, paragraph) for paragraph in text.split("\n\n"))
        if zone := survey.volume.time_zone:
            self._clocks.append((name, f"Clocks that gave no zone were set to {zone}."))

    def dataset(self, notes: Sequence[str]) -> Dataset:
        latitudes, longitudes = np.concatenate(self._positions).T
        longitudes = unwrapped(longitudes)
        return Dataset(
            id=str(_id_of(self._surveys.volumes)),
            title=title_of(self._details, self._surveys.volumes),
            details=self._details,
            made_on=now().date(),
            abstract=" ".join(self._abstract()),
            methods=self._surveys.attributed(self._methods),
            notes=notes,
            days=(min(self._days), max(self._days)),
            west_east=(wrapped(longitudes.min()), wrapped(longitudes.max())),
            south_north=(latitudes.min(), latitudes.max()),
        )

    def _abstract(self) -> Iterator[str]:
        surveys = len(self._positions)
        found = f"The organisms that were found in {counted(self.images, 'image')} of the seabed"
        if surveys > 1:
            found += f" from {surveys:,} surveys"
        if self._has_counts:
            yield f"{found}, counted by image. The counts are not corrected for what was missed."
        else:
            yield f"{found}, at sample points."
        if self._has_cover:
            yield (
                "Percent cover is given for the survey, its transects, and each image on which "
                "people have labelled every point. A label without any cover has no measurement."
            )
        yield "Dates and times are in UTC."
        yield from self._surveys.attributed(self._clocks)


def _id_of(volumes: Sequence[t.Volume]) -> UUID:
    """The same volumes give the same id, in any order and on any server."""
    first, *others = sorted(volume.collection for volume in volumes)
    return uuid5(UUID(first), " ".join(others)) if others else UUID(first)
