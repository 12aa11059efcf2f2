"""Works out which of a table's columns hold which of an image's values."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from benthoscope.errors import InvalidInputError
from benthoscope.formats.tables import Row, Table
from benthoscope.metadata import titles
from benthoscope.metadata.fill_values import is_no_measurement
from benthoscope.metadata.positions import Axis, hemisphere_in
from benthoscope.metadata.titles import Quantity
from benthoscope.metadata.units import simplified_unit

DATE_PARTS = (Quantity.YEAR, Quantity.MONTH, Quantity.DAY)
TIME_PARTS = (Quantity.HOUR, Quantity.MINUTE, Quantity.SECOND)
# The degrees, minutes, seconds and hemisphere of each coordinate.
COORDINATE_PARTS = {
    axis: tuple(Quantity[axis.name + part] for part in ("", "_MINUTES", "_SECONDS", "_HEMISPHERE"))
    for axis in Axis
}
_ANY_HEMISPHERE = re.compile(r"(hem|hemi|hemisphere|dir|direction|ref|)\d?")
_ANY_PART = {"min": 1, "minutes": 1, "sec": 2, "seconds": 2}
_WORDS_FOR_NO_UNIT = {"-", "unit", "units", "none", "na", "n/a", "text", "string", "name"}
_TIME_UNIT = re.compile(r"(utc|gmt).*|z|local|iso8601|.*(yy|hh:?mm).*")
_HAS_TIME = re.compile(r"\d:\d\d|\dT\d|^1\d{9}")
_ONLY_TIME = re.compile(r"(1899-12-3[01] |1900-01-01 )?\d\d?:\d\d(:\d\d([.,]\d+)?)?(?![:\d]).*")
_COMPACT_TIME = re.compile(r"[0-2]?\d[0-5]\d[0-5]\d(\.\d+)?Z?")
_MAX_UNIT_ROWS = 3


class Column(NamedTuple):
    position: int
    title: str
    unit: str  # simplified


class Layout:
    """The columns that we know, by quantity, and the others, which are the images' own."""

    def __init__(
        self,
        table: Table,
        skipped: Collection[int],
        chosen: Mapping[int, titles.Title] | None = None,
    ) -> None:
        """`skipped` has the positions of the columns that are about something else.

        `chosen` has what a person has said of some columns, which holds in place of their titles.
        """
        self._table = table
        self.notes: list[str] = []
        found = {
            position: title
            for position, text in enumerate(table.titles)
            if position not in skipped and (title := titles.recognise(text))
        } | dict(chosen or {})
        self._unit_rows = self._find_unit_rows(found)
        self.columns: dict[Quantity, Column] = {}
        for position in sorted(found, key=lambda position: found[position].rank):
            self._take(position, found[position])
        self._sort_out_times()
        for axis in Axis:
            self._sort_out_coordinate(axis, skipped)
        used = {*skipped, *(column.position for column in self.columns.values())}
        self.others = [position for position in range(len(table.titles)) if position not in used]

    def rows(self) -> Iterator[Row]:
        """Yield the rows below the header and its rows of units."""
        return islice(self._table, len(self._unit_rows), None)

    def cells(self, position: int) -> Iterator[str]:
        """Yield those of a column's cells that hold a value."""
        texts = (row.text_at(position) for row in self.rows())
        return (text for text in texts if text and not is_no_measurement(text))

    def unit_below(self, position: int) -> str:
        """Return what the first row of units says of a column."""
        text = self._unit_rows[0].text_at(position).strip("()[] ") if self._unit_rows else ""
        return "" if text.casefold() in _WORDS_FOR_NO_UNIT else text

    def full_title(self, position: int) -> str:
        """Return a column's title, with its unit if a row of units gives one."""
        title, unit = self._table.titles[position], self.unit_below(position)
        return f"{title} ({unit})" if title and unit else title

    def _find_unit_rows(self, found: dict[int, titles.Title]) -> list[Row]:
        """Return the rows right below the header that have units where numbers should be."""

        def is_unit(text: str, quantity: Quantity) -> bool:
            unit = simplified_unit(text)
            if quantity in (Quantity.LATITUDE, Quantity.LONGITUDE):
                return _is_degree_unit(unit)
            if quantity in (Quantity.MOMENT, Quantity.DATE, Quantity.TIME):
                return bool(_TIME_UNIT.fullmatch(unit))
            return unit in titles.factors_of(quantity)

        def holds_units(row: Row) -> bool:
            # A unit has a digit only as a power, as in m2 or mg m-3, or in a zone's offset.
            if any(re.match(r"[-+NSEW ]*\d", cell) for cell in row.cells):
                return False
            name = row.text("filename").strip("#()[]: ").casefold()
            if not name or name in _WORDS_FOR_NO_UNIT:
                return True
            cells = ((row.text_at(at), title.quantity) for at, title in found.items())
            is_named = bool(re.search(r"\d|\.\w{3,4}$", name))
            return not is_named and any(is_unit(*cell) for cell in cells if cell[0].strip("-"))

        rows = []
        for row in islice(self._table, _MAX_UNIT_ROWS):
            if not holds_units(row):
                break
            rows.append(row)
        return rows

    def _take(self, position: int, title: titles.Title) -> None:
        """Read a quantity from this column, unless another has it or its unit is not known."""
        text, quantity = self._table.titles[position], title.quantity
        below = simplified_unit(self.unit_below(position))
        column = Column(position, text, title.unit or below)
        if earlier := self.columns.get(quantity):
            if earlier.title.casefold() == text.casefold():
                raise InvalidInputError(f"the column {text} appears twice")
            return
        factors, stated = titles.factors_of(quantity), {title.unit, below} - {""}
        if factors:
            is_known = stated <= factors.keys()
            if is_known and len({factors[unit] for unit in stated}) > 1:
                raise InvalidInputError(f"the column {text} has the unit {below} in the next row")
        else:
            is_coordinate = quantity in (Quantity.LATITUDE, Quantity.LONGITUDE)
            is_known = not is_coordinate or all(map(_is_degree_unit, stated))
        if is_known:
            self.columns[quantity] = column
        else:
            self.notes.append(
                f"The column {text} is kept only as text, since {below or title.unit} is not a "
                "unit that can be converted"
            )

    def _first_cell(self, quantity: Quantity) -> str:
        column = self.columns.get(quantity)
        return next(self.cells(column.position), "") if column else ""

    def _sort_out_times(self) -> None:
        """Keep one column with dates and times, or else one date and one time of day."""
        columns, kinds = self.columns, (Quantity.MOMENT, Quantity.DATE, Quantity.TIME)
        firsts = {quantity: self._first_cell(quantity) for quantity in kinds}
        given = {quantity: columns.pop(quantity) for quantity in kinds if quantity in columns}
        date = time = whole = None
        for quantity, column in given.items():
            first = firsts[quantity]
            if not first:
                continue
            if is_time_of_day(first) and quantity != Quantity.DATE:
                time = time or column
            elif _HAS_TIME.search(first) and not first.endswith(" 00:00:00"):
                whole = whole or column
            elif quantity != Quantity.TIME or _HAS_TIME.search(first):
                date = date or column
        has_date = date or all(part in columns for part in DATE_PARTS)
        has_time = time or all(part in columns for part in TIME_PARTS[:2])
        dropped: tuple[Quantity, ...] = (*DATE_PARTS, *TIME_PARTS)
        if whole:
            columns[Quantity.MOMENT] = whole
        elif has_date and has_time:
            dropped = (*(DATE_PARTS if date else ()), *(TIME_PARTS if time else ()))
            parts = {Quantity.DATE: date, Quantity.TIME: time}
            columns |= {quantity: column for quantity, column in parts.items() if column}
        elif date and (
            date == given.get(Quantity.MOMENT)
            or any(map(_HAS_TIME.search, self.cells(date.position)))
        ):
            columns[Quantity.MOMENT] = date
        elif alone := date or time:
            lacking = "time of day" if date else "date"
            self.notes.append(
                f"The column {alone.title} is kept only as text, since there is no {lacking}"
            )
        for quantity in dropped:
            columns.pop(quantity, None)

    def _sort_out_coordinate(self, axis: Axis, skipped: Collection[int]) -> None:
        """Find the parts of a coordinate whose titles do not say which coordinate they are of."""
        parts = COORDINATE_PARTS[axis]
        degrees = self.columns.get(parts[0])
        if degrees is None:
            for part in parts:
                self.columns.pop(part, None)
            return
        header = self._table.header
        used = {*skipped, *(column.position for column in self.columns.values())}
        position = degrees.position + 1
        while position < len(header) and header[position] in _ANY_PART:
            column = Column(position, self._table.titles[position], "")
            self.columns.setdefault(parts[_ANY_PART[header[position]]], column)
            position += 1
        # Beside decimal degrees, lat_min is a minimum.
        if parts[1] in self.columns and not all(
            re.fullmatch(r"[^.,]*([.,]0*\D*)?", cell) for cell in self.cells(degrees.position)
        ):
            self.columns.pop(parts[1])
        if parts[1] not in self.columns:
            self.columns.pop(parts[2], None)
        own = [self.columns[part].position for part in parts if part in self.columns]
        for position, name in enumerate(header):
            is_beside = position in (min(own) - 1, max(own) + 1)
            is_likely = name.startswith("hem") or (is_beside and _ANY_HEMISPHERE.fullmatch(name))
            if is_likely and position not in used:
                letter = hemisphere_in(next(self.cells(position), ""))
                if letter and letter in axis.value:
                    column = Column(position, self._table.titles[position], "")
                    self.columns.setdefault(parts[3], column)


def is_time_of_day(text: str) -> bool:
    """Return whether it is a time without a date, such as 9:05, 09:05:00 or 090500."""
    return bool(_ONLY_TIME.fullmatch(text) or _COMPACT_TIME.fullmatch(text))


def _is_degree_unit(unit: str) -> bool:
    letters = re.sub(r"[^a-z]", "", unit).removesuffix("wgs")
    return letters in titles.DEGREE_UNITS or bool(re.fullmatch(r"nmea|d+m*s*[nsew]?", letters))
