"""Which of a log's columns hold what: as their titles say, or as a person has chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from benthoscope.api.navigation import ColumnRole, LogColumn, LogReading
from benthoscope.errors import InvalidInputError
from benthoscope.formats import documents
from benthoscope.formats.tables import Columns, NoHeaderError, Table, table_in
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.metadata import foreign_titles, titles
from benthoscope.metadata.attributes import MAX_ATTRIBUTES, distinct_names
from benthoscope.metadata.fill_values import is_no_measurement, number_in
from benthoscope.metadata.layout import (
    COORDINATE_PARTS,
    DATE_PARTS,
    TIME_PARTS,
    Column,
    Layout,
    is_time_of_day,
)
from benthoscope.metadata.positions import Axis
from benthoscope.metadata.titles import Quantity, Title
from benthoscope.navigation import gpx

# The quantities of each role. A column that a person chooses holds the first.
_QUANTITIES = {
    ColumnRole.TIME: (Quantity.TIME, Quantity.MOMENT, *TIME_PARTS),
    ColumnRole.DATE: (Quantity.DATE, *DATE_PARTS),
    ColumnRole.LATITUDE: COORDINATE_PARTS[Axis.LATITUDE],
    ColumnRole.LONGITUDE: COORDINATE_PARTS[Axis.LONGITUDE],
    ColumnRole.DEPTH: (Quantity.DEPTH, Quantity.ABOVE_SEA, Quantity.SIDE_OF_SEA),
    ColumnRole.HEIGHT: (Quantity.HEIGHT,),
}
_ROLES = {quantity: role for role, quantities in _QUANTITIES.items() for quantity in quantities}
# The roles that no table of images has, by their simplified titles.
_OWN_TITLES = {
    ColumnRole.EASTING: re.compile(r"(utm)?eastings?(utm|m)?|utm[ex]|[ex]utm"),
    ColumnRole.NORTHING: re.compile(r"(utm)?northings?(utm|m)?|utm[ny]|[ny]utm"),
    ColumnRole.VIDEO_TIME: re.compile(r"videotime|videoelapsed(time)?"),
}
_NMEA = re.compile(rb"\s*\$[A-Z]{5},")
_DAY_NUMBER = re.compile(r"[345]\d{4}[.,]\d{4,}")
_DATE = re.compile(r"\d{1,4}[ ./-]\w+[ ./-]\d\d|(19|20)\d{6}$")
_SAMPLE_ROWS = 100
_MAX_TITLE = 200


@dataclass(frozen=True)
class _AnyColumns(Columns):
    """A log may have any titles, since a person can say what they mean."""

    def lacking(self, header: Sequence[str]) -> list[str]:
        return [] if _words_in(header) >= 2 else ["titles"]

    def likeness(self, header: Sequence[str]) -> tuple[float, int]:
        return sum(_recognised(title) is not None for title in header), _words_in(header)


def _recognised(title: str) -> Title | None:
    return titles.recognise(title) or foreign_titles.recognise(title)


def _words_in(header: Sequence[str]) -> int:
    return sum(title[:1].isalpha() and not is_no_measurement(title) for title in header)


def table_of(data: bytes) -> Table:
    """Return the table of a CSV file, a workbook or a GPX file."""
    kinds = {"navigation log": _AnyColumns(())}
    if _NMEA.match(data):
        raise InvalidInputError(
            "it holds raw NMEA sentences, which cannot be read. Convert it to GPX or CSV"
        )
    if gpx.is_xml(data):
        return Table(gpx.as_table(data), kinds)
    if not data.startswith(b"PK"):
        documents.check_lines([data])
    try:
        table = table_in(data, kinds)
    except NoHeaderError as error:
        raise InvalidInputError(
            "it has no row of titles. A log is a GPX file, or a table whose first row names its "
            "columns, such as time,latitude,longitude,depth"
        ) from error
    documents.check_count(len(table.titles), MAX_ATTRIBUTES, "columns")
    return table


class LogColumns:
    """A log's layout, and the columns of the roles that a layout does not know."""

    def __init__(self, table: Table, reading: LogReading) -> None:
        self._table, self._reading = table, reading
        self._sample = [*islice(table, _SAMPLE_ROWS)]
        if not self._sample:
            raise InvalidInputError("it has no rows below its titles")
        named = {
            at: text[:_MAX_TITLE] or f"column {at + 1}" for at, text in enumerate(table.titles)
        }
        self._names = distinct_names(named)
        self._chosen = {role: self._find(name) for role, name in reading.columns.items() if name}
        if len({*self._chosen.values()}) < len(self._chosen):
            raise InvalidInputError("one column has been given two roles")
        self._titles = self._recognise_titles()
        self.own = self._own_roles()
        skipped = self._skipped()
        read = {at: title for at, title in self._titles.items() if at not in skipped}
        self.layout = Layout(table, skipped, read | self._chosen_titles())
        self._settle_altitude()
        self._settle_units()
        self.time_of_day = None if self.has_times else self._time_without_date()

    @property
    def has_times(self) -> bool:
        return bool(self.layout.columns.keys() & {Quantity.MOMENT, Quantity.TIME, Quantity.HOUR})

    @property
    def is_projected(self) -> bool:
        return {ColumnRole.EASTING, ColumnRole.NORTHING} <= self.own.keys()

    def shown(self) -> list[LogColumn]:
        roles = {position: role for role, position in self.own.items()}
        units = {}
        for quantity, column in self.layout.columns.items():
            roles[column.position] = _ROLES[quantity]
            if titles.factors_of(quantity):
                units[column.position] = column.unit or "m"
        if self.time_of_day:
            roles[self.time_of_day.position] = ColumnRole.TIME
        return [
            LogColumn(
                title=name, role=roles.get(at), unit=units.get(at), example=self._example(at)[:60]
            )
            for at, name in self._names.items()
        ]

    def _example(self, position: int) -> str:
        cells = [text for row in self._sample if (text := row.text_at(position))]
        return next((text for text in cells if any(map(str.isdigit, text))), "".join(cells[:1]))

    def _find(self, name: str) -> int:
        for position, title in self._names.items():
            if title.casefold() == name.strip().casefold():
                return position
        raise InvalidInputError(f"it has no column called {name[:60]}")

    def _recognise_titles(self) -> dict[int, Title]:
        found = {
            position: title
            for position, text in enumerate(self._table.titles)
            if (title := titles.recognise(text) or self._foreign_title(position))
        }
        coordinates = {Quantity.LATITUDE, Quantity.LONGITUDE}
        if coordinates <= {title.quantity for title in found.values()}:
            return found
        # Alone, a Länge is rather that of a cable.
        return {
            at: title
            for at, title in found.items()
            if title.quantity not in coordinates or titles.recognise(self._table.titles[at])
        }

    def _foreign_title(self, position: int) -> Title | None:
        title = foreign_titles.recognise(self._table.titles[position])
        # In English logs, a Datum holds WGS84, and Data may hold anything.
        is_date = title is not None and title.quantity == Quantity.DATE
        return None if is_date and not _DATE.match(self._example(position)) else title

    def _own_roles(self) -> dict[ColumnRole, int]:
        free = [at for at in self._names if at not in self._chosen.values()]
        found = {
            role: position
            for position in reversed(free)
            for role, pattern in _OWN_TITLES.items()
            if pattern.fullmatch(self._table.header[position])
        }
        if (names := next(filter(self._names_images, free), None)) is not None:
            found[ColumnRole.IMAGE] = names
        if not self._reading.epsg and self._may_have_degrees(free):
            found.pop(ColumnRole.EASTING, None)
            found.pop(ColumnRole.NORTHING, None)
        recognised = {role: at for role, at in found.items() if role not in self._reading.columns}
        return recognised | {
            role: at for role, at in self._chosen.items() if role not in _QUANTITIES
        }

    def _may_have_degrees(self, free: Sequence[int]) -> bool:
        if ColumnRole.LATITUDE in self._reading.columns:
            return ColumnRole.LATITUDE in self._chosen
        recognised = map(self._titles.get, free)
        return any(title and title.quantity == Quantity.LATITUDE for title in recognised)

    def _names_images(self, position: int) -> bool:
        cells = [row.text_at(position) for row in self._sample]
        return len({*cells}) == len(cells) > 0 and all(map(looks_like_image, cells))

    def _skipped(self) -> set[int]:
        """Return the columns that hold nothing of a log's, or that a person has put aside."""
        overruled = {*self._reading.columns}
        if self.is_projected:
            overruled |= {ColumnRole.LATITUDE, ColumnRole.LONGITUDE}
        skipped = {*self.own.values()}
        for position, text in enumerate(self._table.titles):
            title = self._titles.get(position)
            if title and title.quantity != Quantity.ALTITUDE:
                role = _ROLES.get(title.quantity)
                is_twin = text.casefold() in map(str.casefold, self._table.titles[:position])
                if role is None or role in overruled or is_twin:
                    skipped.add(position)
        return skipped

    def _chosen_titles(self) -> dict[int, Title]:
        chosen = {}
        for role, position in self._chosen.items():
            if role in _QUANTITIES:
                stated = _recognised(self._table.titles[position])
                unit = self._unit_for(role) or (stated.unit if stated else "")
                chosen[position] = Title(_QUANTITIES[role][0], unit, rank=-1)
        return chosen

    def _unit_for(self, role: ColumnRole) -> str | None:
        reading = self._reading
        return {ColumnRole.DEPTH: reading.depth_unit, ColumnRole.HEIGHT: reading.height_unit}.get(
            role
        )

    def _settle_altitude(self) -> None:
        """Read an altitude as a depth if it is negative, and as a height if there is a depth."""
        columns = self.layout.columns
        if (column := columns.pop(Quantity.ALTITUDE, None)) is None:
            return
        values = map(number_in, islice(self.layout.cells(column.position), 100 * _SAMPLE_ROWS))
        signs = [value > 0 for value in values if value and value > -9999]
        if 2 * sum(signs) < len(signs):
            quantity = Quantity.ABOVE_SEA
        elif Quantity.DEPTH in columns:
            quantity = Quantity.HEIGHT
        else:
            self.layout.notes.append(
                f"The column {column.title} is not read, since it may be measured from the seabed "
                "or from the sea's surface. If it is the height above the seabed, choose it as that"
            )
            return
        if _ROLES[quantity] not in self._reading.columns:
            columns.setdefault(quantity, column)

    def _settle_units(self) -> None:
        for quantity, column in self.layout.columns.items():
            if unit := self._unit_for(_ROLES[quantity]):
                self.layout.columns[quantity] = column._replace(unit=unit)

    def _holds_day_numbers(self, position: int) -> bool:
        """Tell days since 1900 from times such as 44214.5, which would be 04:42:14.5."""
        return any(_DAY_NUMBER.fullmatch(row.text_at(position)) for row in self._sample)

    def _time_without_date(self) -> Column | None:
        """Return the column with times of day, in a log that has no dates."""
        chosen = self._chosen.get(ColumnRole.TIME)
        for position, text in enumerate(self._table.titles):
            title = self._titles.get(position)
            is_time = title is not None and _ROLES.get(title.quantity) == ColumnRole.TIME
            is_meant = position == chosen if ColumnRole.TIME in self._reading.columns else is_time
            if is_meant and self._holds_day_numbers(position):
                raise InvalidInputError(
                    f"the column {text} has a spreadsheet's day numbers. Format it as dates with "
                    "times, like 2026-01-05 09:00:00, and save it again"
                )
            if is_meant and is_time_of_day(self._example(position)):
                return Column(position, text, title.unit if title else "")
        return None
