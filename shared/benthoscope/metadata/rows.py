"""Reads an image's time, position and measurements from a row of a table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cached_property

from pydantic import PrivateAttr

from benthoscope.api.fields import MAX_NAME, Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats import times
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Row
from benthoscope.labels.lineages import plain
from benthoscope.metadata import positions, titles
from benthoscope.metadata.checks import FILL, Remarks, Stated
from benthoscope.metadata.fill_values import (
    Series,
    is_no_measurement,
    is_no_value,
    looks_like_fill,
    number_in,
)
from benthoscope.metadata.layout import (
    COORDINATE_PARTS,
    DATE_PARTS,
    TIME_PARTS,
    Column,
    Layout,
    is_time_of_day,
)
from benthoscope.metadata.positions import Axis, Coordinate, Position
from benthoscope.metadata.titles import Quantity
from benthoscope.metadata.units import converted, simplified_unit

ALTITUDE = Question(
    name="altitude",
    text="What is the altitude in this table measured from?",
    choices={
        "seabed": "it is the camera's height above the seabed",
        "sea-level": "it is the camera's altitude above sea level",
    },
)
_WORDS = {
    Quantity.DEPTH: "depth",
    Quantity.ABOVE_SEA: "altitude above sea level",
    Quantity.HEIGHT: "height above the seabed",
    Quantity.AREA: "area",
    Quantity.SCALE: "scale",
}
_WITH_UNIT = re.compile(r"(.*?\d) ?([^\W\d_](?![-+]?\d+$)\D*|[^\W\d_eE][^\d]*2)")
_SEA_LEVEL = re.compile(r" (above|below) sea level$", re.IGNORECASE)
_FILL_TIME = re.compile(r"[0\s:/.TZ-]+|-9+(\.9*0*)?|9{4,}(\.9*0*)?")
_UNIX_TIME = re.compile(r"(1\d{9})(\.\d+|\d{3})?")
_COMPACT_TIME = re.compile(r"^(\d?\d)(\d\d)(\d\d)(?=\.|Z|$)")
# Excel gives a time of day the date from which it counts.
_NO_DATE = re.compile(r"^(1899-12-3[01]|1900-01-01) ")
_MIDNIGHT = re.compile(r"[ T]00:00:00$")
_OWN_HEIGHT_TITLE = "altitude_m"
_ENOUGH_POSITIONS = 10_000  # to tell their notation


class RowRemarks(Remarks):
    """Remarks on a table, which quote its cells and follow the order of its rows.

    Words such as NA are found while a row is read, and odd numbers only once all are known.
    """

    _lines: dict[str, int] = PrivateAttr(default_factory=dict)
    _quotes: dict[tuple[str, str], str] = PrivateAttr(default_factory=dict)
    _found: dict[tuple[str, str], list[tuple[str, object]]] = PrivateAttr(default_factory=dict)

    def locate(self, image: str, line: int) -> None:
        self._lines.setdefault(image, line)

    def quote(self, quantity: str, image: str, text: str) -> None:
        """Keep a measurement as it was written, to be shown in place of its value in metres."""
        self._quotes[quantity, image] = text

    def add(self, sentence: str, quantity: str, image: str, value: object) -> None:
        if isinstance(value, float):
            value = self._quotes.get((quantity, image), value)
        self._found.setdefault((sentence, quantity), []).append((image, value))

    def notes(self, noun: str = "image") -> Iterator[str]:
        ordered, lines = Remarks(), self._lines
        for (sentence, quantity), found in self._found.items():
            for image, value in sorted(found, key=lambda each: lines[each[0]]):
                ordered.add(sentence, quantity, image, value)
        return ordered.notes(noun)


class RowReader:
    """Reads rows of a table with this layout. Words for missing values go to `remarks`."""

    def __init__(self, layout: Layout, answers: Answers, remarks: RowRemarks) -> None:
        self._layout, self._columns, self._remarks = layout, layout.columns, remarks
        self._all_series: dict[Column, Series] = {}
        if Quantity.ALTITUDE in self._columns:
            meaning = self._meaning_of_altitude(answers)
            column = self._columns.pop(Quantity.ALTITUDE)
            if self._columns.setdefault(meaning, column) != column:
                layout.others.append(column.position)

    def read(self, row: Row, name: str) -> Stated:
        self._remarks.locate(name, row.line)
        position = self._position(row)
        latitude = longitude = None
        if position[0] and position[1]:
            latitude, longitude = positions.degrees_of((position[0], position[1]), self._in_nmea)
        elif half := position[0] or position[1]:
            latitude = half.value
        elif word := self._text(row, Quantity.LATITUDE) or self._text(row, Quantity.LONGITUDE):
            self._remarks.add(FILL, "position", name, word)
        transect = plain(self._text(row, Quantity.TRANSECT))
        if len(transect) > MAX_NAME:
            raise InvalidInputError(f"the transect is over {MAX_NAME} characters long")
        return Stated(
            taken_at=self._time(row, name),
            latitude=latitude,
            longitude=longitude,
            depth_m=self._measurement(row, name, Quantity.DEPTH),
            above_sea_m=self._measurement(row, name, Quantity.ABOVE_SEA),
            height_m=self._measurement(row, name, Quantity.HEIGHT),
            area_m2=self._measurement(row, name, Quantity.AREA),
            metres_per_px=self._measurement(row, name, Quantity.SCALE),
            transect=None if is_no_value(transect) or transect in ("", "-") else transect,
        )

    def _text(self, row: Row, quantity: Quantity) -> str:
        column = self._columns.get(quantity)
        return row.text_at(column.position) if column else ""

    def _value(self, row: Row, quantity: Quantity) -> str:
        """Return the cell's text, or nothing if it is a word such as NA."""
        text = self._text(row, quantity)
        return "" if text and is_no_measurement(text) else text

    def _meaning_of_altitude(self, answers: Answers) -> Quantity:
        """Tell a height above the seabed from an altitude above sea level, or else ask."""
        answer = answers.given(ALTITUDE)
        if answer is None:
            values = []
            for row in self._layout.rows():
                with row.reading():
                    if self._value(row, Quantity.ALTITUDE):
                        values.append(self._number(row, Quantity.ALTITUDE))
            signs = [value > 0 for value in values if value and not looks_like_fill(value)]
            if 2 * sum(signs) < len(signs) or Quantity.HEIGHT in self._columns:
                return Quantity.ABOVE_SEA
            # Vehicles log their depth with their altitude above the seabed.
            has_depth = Quantity.DEPTH in self._columns or Quantity.ABOVE_SEA in self._columns
            is_ours = self._columns[Quantity.ALTITUDE].title.casefold() == _OWN_HEIGHT_TITLE
            if has_depth or is_ours or not signs:
                return Quantity.HEIGHT
        return Quantity.HEIGHT if answers.to(ALTITUDE) == "seabed" else Quantity.ABOVE_SEA

    def _measurement(self, row: Row, name: str, quantity: Quantity) -> float | None:
        if quantity not in self._columns:
            return None
        value = self._number(row, quantity) if self._value(row, quantity) else None
        text = self._text(row, quantity)
        if value is not None:
            unit = self._columns[quantity].unit
            shows_unit = unit and titles.factors_of(quantity)[unit] != 1
            if shows_unit and not _WITH_UNIT.fullmatch(text[:60]):
                text = f"{text} {unit}"
            self._remarks.quote(_WORDS[quantity], name, text)
        elif text:
            self._remarks.add(FILL, _WORDS[quantity], name, text)
        return value

    def _number(self, row: Row, quantity: Quantity) -> float | None:
        """Read a cell such as 296, "296 ft" or "90.3 m Below Sea Level" in metres.

        Return None for a fill value in another unit.
        """
        column, factors = self._columns[quantity], titles.factors_of(quantity)
        text, unit, is_below = row.text_at(column.position), column.unit, False
        if quantity != Quantity.HEIGHT and (level := _SEA_LEVEL.search(text)):
            text = text[: level.start()]
            is_below = level[1].casefold() == "below" and quantity != Quantity.DEPTH
        if quantity == Quantity.ABOVE_SEA:
            is_below |= self._text(row, Quantity.SIDE_OF_SEA).casefold().startswith(("1", "below"))
        found = _WITH_UNIT.fullmatch(text[:60])
        if found and simplified_unit(found[2]) in factors:
            text, unit = found[1], simplified_unit(found[2])
        value = row.number_in(text, column.position, column.title)
        if is_below:
            value = -abs(value)
        factor = factors[unit] if unit else 1
        # Once it has been converted, -9999 feet would no longer be recognised.
        if factor != 1 and looks_like_fill(value) and self._series(column).is_fill(value):
            return None
        return converted(value, factor)

    def _series(self, column: Column) -> Series:
        if column not in self._all_series:
            self._all_series[column] = Series(map(number_in, self._layout.cells(column.position)))
        return self._all_series[column]

    def _position(self, row: Row) -> tuple[Coordinate | None, Coordinate | None]:
        return self._coordinate(row, Axis.LATITUDE), self._coordinate(row, Axis.LONGITUDE)

    def _coordinate(self, row: Row, axis: Axis) -> Coordinate | None:
        parts = COORDINATE_PARTS[axis]
        degrees, minutes, seconds, side = (self._value(row, part) for part in parts)
        if not degrees or (parts[1] in self._columns and not minutes):
            return None
        letter = positions.hemisphere_in(side) or ""
        if side and not letter:
            raise InvalidInputError(f"the hemisphere is {side[:40]!r}, and must be N, S, E or W")
        if minutes:
            if minutes.startswith("-") and degrees.startswith("-9"):  # both are fill values
                return positions.parse(degrees, axis)
            degrees = " ".join((degrees, minutes, seconds))
        default = titles.DEGREE_UNITS.get(self._columns[parts[0]].unit, "")
        coordinate = positions.parse(degrees, axis, letter, default)
        lacks_side = parts[3] in self._columns and not coordinate.has_hemisphere
        return None if lacks_side and coordinate.value > 0 else coordinate

    @cached_property
    def _in_nmea(self) -> bool:
        unit = self._columns[Quantity.LATITUDE].unit
        if titles.NMEA_UNIT.fullmatch(unit):
            return True
        whole: list[Position] = []
        for row in self._layout.rows():
            # A row that cannot be read gets its message, with its line, when its turn comes.
            with suppress(InvalidInputError):
                latitude, longitude = self._position(row)
                if latitude and longitude and not positions.is_fill((latitude, longitude)):
                    whole.append((latitude, longitude))
            if len(whole) == _ENOUGH_POSITIONS:
                break
        return positions.is_nmea(whole)

    def _time(self, row: Row, name: str) -> datetime | None:
        if Quantity.MOMENT in self._columns:
            date = text = self._text(row, Quantity.MOMENT)
            clock = date
        else:
            date, clock = self._date(row), self._time_of_day(row)
            text = f"{date} {clock}".strip()
        if not text:
            return None
        is_missing = any(not part or is_no_measurement(part) for part in (date, clock))
        if is_missing or _FILL_TIME.fullmatch(date) or re.fullmatch(r"-9+|9{6}", clock):
            self._remarks.add(FILL, "time", name, text)
            return None
        if unix := _UNIX_TIME.fullmatch(text):
            fraction = (unix[2] or "0").removeprefix(".")
            return datetime.fromtimestamp(float(f"{unix[1]}.{fraction}"), UTC)
        if Quantity.TIME in self._columns and not is_time_of_day(clock):
            raise InvalidInputError(f"{clock[:40]!r} is not a time of day. Write it like 09:00:00")
        moment = times.parse(text, lambda: self._starts_with_day)
        if self._zone and not moment.tzinfo and 1 < moment.year < 9999:
            return times.read_clock(moment, self._zone) or moment
        return moment

    def _date(self, row: Row) -> str:
        if Quantity.DATE in self._columns:
            return _MIDNIGHT.sub("", self._text(row, Quantity.DATE))
        parts = [self._value(row, part) for part in DATE_PARTS]
        return "-".join(part.zfill(2) for part in parts) if all(parts) else ""

    def _time_of_day(self, row: Row) -> str:
        if Quantity.TIME in self._columns:
            text = _NO_DATE.sub("", self._text(row, Quantity.TIME))
            return text if text == "999999" else _COMPACT_TIME.sub(r"\1:\2:\3", text)
        hour, minute, second = (self._value(row, part) for part in TIME_PARTS)
        return f"{hour}:{minute:0>2}:{second or 0:0>2}" if hour and minute else ""

    @cached_property
    def _starts_with_day(self) -> bool | None:
        """Whether dates start with the day, as the column's dates or its stated pattern show."""
        column = self._columns.get(Quantity.MOMENT) or self._columns[Quantity.DATE]
        shown = times.day_first(self._layout.cells(column.position))
        if shown is None and column.unit.startswith(("dd", "mm")):
            return column.unit.startswith("dd")
        return shown

    @cached_property
    def _zone(self) -> tzinfo | None:
        """The zone that a title such as "time (UTC)" states."""
        for quantity in (Quantity.MOMENT, Quantity.TIME, Quantity.DATE):
            if column := self._columns.get(quantity):
                with suppress(InvalidInputError):
                    return times.parse_zone(column.unit)
        return None
