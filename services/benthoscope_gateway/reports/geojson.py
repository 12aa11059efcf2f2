"""Paths, images and animals as GeoJSON. Their properties are the cells of the tidy tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.errors import ConflictError
from benthoscope.formats.geojson import Feature, Position, lines, point, write_features
from benthoscope.formats.tables import Cell, rounded
from benthoscope.metadata.attributes import PREFIX, columns_of
from benthoscope_gateway.ecology.groups import NO_TRANSECT
from benthoscope_gateway.frames.datums import in_wgs_84
from benthoscope_gateway.frames.places import Line, lines_of
from benthoscope_gateway.navigation.path_counts import PathCounter
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.surveys import Surveys
from benthoscope_gateway.reports.tables.annotations import annotation_rows
from benthoscope_gateway.reports.tables.cells import Rows, joined
from benthoscope_gateway.reports.tables.images import image_rows, labels_of_tables

_PATH_COLUMNS = (
    *("volume", "transect", "group", "taken_at", "length_m", "images"),
    *("sampled_area_m2", "animals_per_m2"),
)
# The geometry has the position, and every animal that is written is counted.
_LEFT_OUT = {"latitude", "longitude", "counted", "not_counted_because"}
# GDAL makes one table of all features, in which an attribute must not meet a column of ours.
_TAKEN = {"id", "feature", *_PATH_COLUMNS}


def write_geojson(
    session: Session, surveys: Surveys, groups: Mapping[int, str], file: IO[bytes]
) -> list[str]:
    """Write one collection of all features, and return the notes. `groups` is by images' ids."""
    notes: list[tuple[str, str]] = []

    def features() -> Iterator[Feature]:
        attributes: dict[str, str] = {}
        has_positions = False
        for survey in surveys:
            own = columns_of(frame.attributes for frame in survey.counts.frames)
            attributes |= {key: name for key, name in own.items() if key not in attributes}
            placed = _Placed(session, survey, surveys.name(survey), groups)
            notes.extend((surveys.name(survey), note) for note in (*survey.notes, *placed.notes()))
            has_positions |= bool(placed.positions)
            yield from placed.paths()
            labels = labels_of_tables(survey, surveys.labels_elsewhere(survey))
            yield from placed.images(labels, attributes)
            yield from placed.animals()
        if not has_positions:
            raise ConflictError(
                "No image has a position, so there is nothing to put on a map. Add a navigation "
                "log, or import a table with the columns filename, lat and lng"
            )

    write_features(file, features())
    return surveys.attributed(notes)


class _Placed:
    """What has a position in one volume."""

    def __init__(
        self, session: Session, survey: Survey, volume: str, groups: Mapping[int, str]
    ) -> None:
        self._groups = groups
        self._session, self._survey, self._volume = session, survey, volume
        self._lines = lines_of(session, survey.volume)
        self.positions: dict[Cell, Position] = {}  # by the image's name
        if places := [place for line in self._lines for place in line.places]:
            stored = np.array([(place.longitude, place.latitude) for place in places])
            for place, (x, y) in zip(
                places, in_wgs_84(survey.volume, stored).tolist(), strict=True
            ):
                self.positions[place.filename] = x, y

    def notes(self) -> Iterator[str]:
        frames = [f for f in self._survey.counts.frames if f.filename not in self.positions]
        if frames:
            yield f"Images without a position, which are left out: {len(frames):,}"
        if found := sum(frame.found for frame in frames if frame.is_counted):
            yield f"Animals on images without a position, which are left out: {found:,}"

    def paths(self) -> Iterator[Feature]:
        by_transect: dict[str, list[Line]] = defaultdict(list)
        for line in self._lines:
            by_transect[line.transect or NO_TRANSECT].append(line)
        groups: dict[str, dict[str, None]] = defaultdict(dict)
        for frame in self._survey.counts.frames:
            if group := self._groups.get(frame.id):
                groups[frame.transect or NO_TRANSECT][group] = None
        counter = PathCounter(self._session, self._survey.volume, self._survey.counts)
        for each in counter.transects():
            own, animals = by_transect[each.transect], each.counts[0]
            if geometry := lines([self.positions[p.filename] for p in run.places] for run in own):
                cells = (
                    *(self._volume, each.transect, joined(groups[each.transect])),
                    *(each.taken_at, *rounded(each.length_m)),
                    *(each.frames, *rounded(animals.area_m2, animals.per_m2)),
                )
                properties = {"feature": "path", **dict(zip(_PATH_COLUMNS, cells, strict=True))}
                yield Feature(f"path/{each.first_image_id}", geometry, properties)

    def images(
        self, labels: Sequence[int | None], attributes: Mapping[str, str]
    ) -> Iterator[Feature]:
        titles = {key: PREFIX + name if key in _TAKEN else name for key, name in attributes.items()}
        rows = image_rows(self._survey, self._volume, labels, titles, self._groups)
        for row in _records(rows):
            if position := self.positions.get(row["filename"]):
                yield Feature(f"image/{row['image_id']}", point(position), _of("image", row))

    def animals(self) -> Iterator[Feature]:
        """An animal lies at the position of the frame that counts it."""
        of_frames: dict[Cell, dict[str, Cell]] = {
            frame.filename: {"transect": frame.transect, "group": self._groups.get(frame.id)}
            for frame in self._survey.counts.frames
        }
        for row in _records(annotation_rows(self._session, self._survey, self._volume)):
            if row["counted"] and (position := self.positions.get(row["counted_in"])):
                properties = _of("animal", row) | of_frames[row["counted_in"]]
                yield Feature(f"animal/{row['animal_id']}", point(position), properties)


def _records(rows: Rows) -> Iterator[dict[str, Cell]]:
    header = [*map(str, next(rows))]
    return (dict(zip(header, row, strict=True)) for row in rows)


def _of(feature: str, row: Mapping[str, Cell]) -> dict[str, Cell]:
    return {"feature": feature, **{name: row[name] for name in row if name not in _LEFT_OUT}}
