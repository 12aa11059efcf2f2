"""Reads the rows of a navigation log into arrays, with the checks that all metadata get."""

import math
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from benthoscope.api.navigation import ColumnRole, LogReading
from benthoscope.arrays import Bools, Floats, from_npz, to_npz
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Row
from benthoscope.metadata.checks import Remarks, Stated, Survey
from benthoscope.metadata.fill_values import is_no_measurement, looks_like_fill
from benthoscope.metadata.rows import RowReader, RowRemarks
from benthoscope.metadata.titles import Quantity
from benthoscope.navigation.columns import LogColumns
from benthoscope.wording import counted

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_S = 86_400
_BETWEEN_REPORTS, _SAMPLE = 5000, 20_000
# A logger that is switched off leaves a broken line. More of them mean that a column is misread.
_MOST_BROKEN_SHARE, _BROKEN_ANYWAY = 0.02, 1
_VIDEO_TIME = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_SAME_START_S = 5
_DEPTH_SIGNS = {"positive": 1, "negative": -1, None: 0}
_MEASURED = "latitude", "longitude", "depth_m", "above_sea_m", "height_m"
_CHECKED = "latitude", "longitude", "depth_m", "altitude_m"


@dataclass(frozen=True)
class Log:
    """A log's rows, in the order of the file. A value that a row lacks is NaN."""

    seconds: Floats  # since 1970; of a clock's reading as if it were in UTC, unless `has_zone`
    has_zone: Bools
    values: Floats  # a column each for the latitude, longitude, depth and height
    names: list[str]  # each row's image, if the log names them
    video_start_s: float | None  # on the same clock as `seconds`
    notes: list[str]

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        texts = {name: _packed(arrays[name]) for name in ("names", "notes")}
        start = math.nan if self.video_start_s is None else self.video_start_s
        return to_npz(**arrays | texts | {"video_start_s": start})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = from_npz(data)
        start = float(arrays["video_start_s"])
        names, notes = (
            arrays[name].tobytes().decode().split("\0")[:-1] for name in ("names", "notes")
        )
        rows = arrays["seconds"], arrays["has_zone"], arrays["values"]
        return cls(*rows, names, None if math.isnan(start) else start, notes)


def _packed(texts: list[str]) -> Floats:
    return np.frombuffer("".join(f"{text}\0" for text in texts).encode(), np.uint8)


def seconds_of(moment: datetime) -> float:
    """Return the seconds since 1970. A time without a zone is taken as if it were in UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH).total_seconds()


def moment_of(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


class _Counts(RowRemarks):
    """Remarks that only count, since a log has too many rows to remember each."""

    def locate(self, image: str, line: int) -> None:
        pass

    def quote(self, quantity: str, image: str, text: str) -> None:
        pass

    def add(self, sentence: str, quantity: str, image: str, value: object) -> None:
        Remarks.add(self, sentence, quantity, image, value)

    def notes(self, noun: str = "row") -> Iterator[str]:
        return Remarks.notes(self, noun)


class _LogRowReader(RowReader):
    """Reads a row, with what a person has said of the log's dates."""

    def __init__(self, columns: LogColumns, reading: LogReading, remarks: RowRemarks) -> None:
        self._reading, self._lacks_dates = reading, columns.time_of_day is not None
        if columns.time_of_day:
            columns.layout.columns[Quantity.TIME] = columns.time_of_day
        super().__init__(columns.layout, Answers(), remarks)

    def _date(self, row: Row) -> str:
        return str(self._reading.first_date) if self._lacks_dates else super()._date(row)

    @cached_property
    def _starts_with_day(self) -> bool | None:
        stated = self._reading.day_first
        return super()._starts_with_day if stated is None else stated


def read_log(
    columns: LogColumns, reading: LogReading, on_row: Callable[[int], None] = lambda _: None
) -> Log:
    """Read all rows. `on_row` is given a line's number now and then, and may raise to stop."""
    _require_columns(columns, reading)
    remarks = _Counts()
    rows = _Rows(columns, _LogRowReader(columns, reading, remarks))
    rows.read(on_row)
    seconds, stated = np.array(rows.seconds), np.reshape(rows.values, (-1, len(_MEASURED)))
    notes = [] if columns.time_of_day else [*columns.layout.notes]
    if columns.time_of_day:
        _go_past_midnight(seconds)
    if reading.epsg and columns.is_projected:
        stated[:, :2] = _in_degrees(np.reshape(rows.grid, (-1, 2)), reading.epsg)
    values = _checked(seconds, stated, rows.lines, _DEPTH_SIGNS[reading.depth_sign], remarks)
    notes += [*rows.broken_notes(), *remarks.notes()]
    is_joinable = np.isfinite(seconds) | bool(rows.names)
    if not np.isfinite(values[is_joinable]).any():
        details = "".join(f". {note}" for note in notes)
        raise InvalidInputError(f"no row has both a time and a position, depth or height{details}")
    starts = (seconds - np.array(rows.video_s)) if rows.video_s else np.zeros(0)
    has_zone = np.array(rows.has_zone, bool)
    return Log(seconds, has_zone, values, rows.names, _common_start(starts), notes)


def _require_columns(columns: LogColumns, reading: LogReading) -> None:
    quantities = columns.layout.columns.keys()
    unread = "".join(f". {note}" for note in columns.layout.notes)
    if columns.time_of_day and not reading.first_date:
        raise InvalidInputError("its times have no date. Give the date of its first row")
    if not (columns.has_times or columns.time_of_day or ColumnRole.IMAGE in columns.own):
        if ColumnRole.VIDEO_TIME in columns.own:
            raise InvalidInputError(
                "it has only times in a video. Add a column with the date and time of each row, "
                "or say which one that is"
            )
        raise InvalidInputError(
            f"no column was recognised as the time. Say which one it is{unread}"
        )
    if columns.is_projected and not reading.epsg:
        raise InvalidInputError(
            "its positions are eastings and northings. Give the EPSG code of their projection, "
            "such as 32633 for UTM zone 33 north, or 32733 for zone 33 south"
        )
    measured = {Quantity.LATITUDE, Quantity.DEPTH, Quantity.ABOVE_SEA, Quantity.HEIGHT}
    if not (quantities & measured or columns.is_projected):
        raise InvalidInputError(
            f"no column was recognised as a position, depth or height. Say which they are{unread}"
        )


class _Rows:
    """Collects the values of the rows that can be read."""

    def __init__(self, columns: LogColumns, reader: RowReader) -> None:
        self._columns, self._reader = columns, reader
        self.seconds, self.values, self.grid, self.video_s = (array("d") for _ in range(4))
        self.has_zone, self.lines = array("b"), array("q")
        self.names: list[str] = []
        self._broken, self._first_error = 0, ""

    def read(self, on_row: Callable[[int], None]) -> None:
        row = None
        for number, following in enumerate(self._columns.layout.rows()):
            if not number % _BETWEEN_REPORTS:
                on_row(following.line)
                if self._broken > _BETWEEN_REPORTS / 2 > len(self.lines):
                    break
            if row:
                self._try(row)
            row, before = following, row
        if row:
            # The last number of a line that was cut off may lack some of its digits.
            self._try(row, is_cut_off=before is not None and len(row.cells) < len(before.cells))
        most_broken = max(_BROKEN_ANYWAY, _MOST_BROKEN_SHARE * len(self.lines))
        if self._broken > most_broken or (self._broken and not self.lines):
            raise InvalidInputError(self._first_error)

    def broken_notes(self) -> list[str]:
        rows = counted(self._broken, "row")
        return [f"Left out {rows} that could not be read ({self._first_error})"] * bool(
            self._broken
        )

    def _try(self, row: Row, is_cut_off: bool = False) -> None:
        try:
            with row.reading():
                if is_cut_off:
                    raise InvalidInputError("it is cut off")
                self._add(row)
        except InvalidInputError as error:
            self._broken += 1
            self._first_error = self._first_error or str(error)

    def _add(self, row: Row) -> None:
        own, stated = self._columns.own, self._reader.read(row, f"line {row.line}")
        if self._columns.is_projected:
            roles = ColumnRole.EASTING, ColumnRole.NORTHING
            self.grid.extend([_grid_number(row, own[role], role) for role in roles])
        moment = stated.taken_at
        self.seconds.append(seconds_of(moment) if moment else math.nan)
        self.has_zone.append(bool(moment and moment.tzinfo))
        numbers = (getattr(stated, name) for name in _MEASURED)
        self.values.extend([math.nan if number is None else number for number in numbers])
        self.lines.append(row.line)
        if ColumnRole.IMAGE in own:
            self.names.append(row.text_at(own[ColumnRole.IMAGE]).replace("\\", "/"))
        if ColumnRole.VIDEO_TIME in own:
            found = _VIDEO_TIME.fullmatch(row.text_at(own[ColumnRole.VIDEO_TIME]))
            self.video_s.append(
                3600 * int(found[1]) + 60 * int(found[2]) + float(found[3]) if found else math.nan
            )


def _grid_number(row: Row, position: int, role: ColumnRole) -> float:
    text = row.text_at(position)
    if not text or is_no_measurement(text):
        return math.nan
    value = row.number_in(text, position, role)
    return math.nan if value == 0 or looks_like_fill(value) else value


def _in_degrees(grid: Floats, epsg: int) -> Floats:
    """Return latitudes and longitudes for eastings and northings, in the projection's own unit."""
    import pyproj

    with naming(f"EPSG:{epsg}"):
        try:
            crs = pyproj.CRS.from_epsg(epsg)
            if not crs.is_projected:
                raise InvalidInputError(f"{crs.name} has no eastings and northings")
            transformer = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise InvalidInputError("there is no projection with this code") from error
    longitudes, latitudes = transformer.transform(grid[:, 0], grid[:, 1])
    degrees = np.column_stack([latitudes, longitudes])
    return np.where(np.isfinite(degrees), degrees, np.nan)


def _go_past_midnight(seconds: Floats) -> None:
    known = np.flatnonzero(np.isfinite(seconds))
    seconds[known] = np.unwrap(seconds[known], period=_DAY_S)


def _checked(
    seconds: Floats, stated: Floats, lines: "array[int]", depth_sign: int, remarks: Remarks
) -> Floats:
    """Return the values without fill values and impossible ones. Such times become NaN."""

    def stated_at(index: int) -> Stated:
        own = [None if math.isnan(value) else value for value in stated[index].tolist()]
        time = float(seconds[index])
        return Stated(None if math.isnan(time) else moment_of(time), *own)

    sample = range(0, len(lines), math.ceil(len(lines) / _SAMPLE) or 1)
    survey, values = Survey([*map(stated_at, sample)], remarks, depth_sign), array("d")
    for index, line in enumerate(lines):
        own = survey.values(f"line {line}", stated_at(index))
        values.extend([math.nan if own.get(name) is None else own[name] for name in _CHECKED])
        if own["taken_at"] is None:
            seconds[index] = math.nan
    return np.reshape(values, (-1, len(_CHECKED)))


def _common_start(starts: Floats) -> float | None:
    """Return when the video began, if nearly all rows agree, as they do in a log of one video."""
    starts = starts[np.isfinite(starts)]
    if not len(starts):
        return None
    start = float(np.median(starts))
    return start if np.mean(abs(starts - start) <= _SAME_START_S) > 0.9 else None
