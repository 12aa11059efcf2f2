"""Puts frames into groups, by the values of some columns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from benthoscope.api.comparison import BY_VOLUME, MAX_GROUPS
from benthoscope.errors import TooLargeError
from benthoscope.labels.lineages import folded
from benthoscope.metadata.attributes import distinct_names
from benthoscope.ordering import natural_order
from benthoscope_gateway.comparison.columns import SUBSTRATE, Column, finite_number
from benthoscope_gateway.frames.records import FrameRecord

# A value's place in the order: a number, or else a text. Equal ones are the same value.
_Place = tuple[float, str]
# A value that lies on the limit of a band, as 0.3 does with a width of 0.1, begins that band.
_DIGITS = 9


class Grouping:
    """Numbers the groups from 0, as they turn up."""

    def __init__(self, columns: Sequence[Column], volume_names: dict[int, str]) -> None:
        self.columns, self._volume_names = columns, volume_names
        keys = {column.key for column in columns if not column.is_attribute}
        self.is_by_substrate = SUBSTRATE in keys
        self.is_by_time = any(column.uses_time for column in columns)
        self.is_by_volume = keys == {BY_VOLUME} and len(columns) == 1
        self._volume_places = {key: place for place, key in enumerate(volume_names)}
        self._numbers: dict[tuple[_Place, ...], int] = {}
        self._names: list[str] = []
        self._spellings: dict[tuple[int, _Place], dict[str, None]] = defaultdict(dict)
        self._number_of = cache(self._add)

    def group_of(self, frame: FrameRecord, substrate: str | None = None) -> int | None:
        """Return None for a frame that lacks a value."""
        values: list[str | float] = []
        for column in self.columns:
            if column.value_of:
                value = column.value_of(frame)
            else:
                value = frame.volume_id if column.key == BY_VOLUME else substrate
            if column.band and value is not None:
                value = _band_of(value, column.band)
            if value is None:
                return None
            values.append(value)
        return self._number_of(*values)

    def add_volume(self, volume_id: int) -> int | None:
        """Where each volume is a group, even one without images is shown."""
        return self._number_of(volume_id) if self.is_by_volume else None

    def _add(self, *values: str | float) -> int:
        places, names = zip(*map(self._described, self.columns, values), strict=True)
        for at, (place, name) in enumerate(zip(places, names, strict=True)):
            self._spellings[at, place][name] = None
        if places not in self._numbers:
            if len(self._numbers) == MAX_GROUPS:
                raise TooLargeError(
                    f"That gives more than {MAX_GROUPS} groups. Choose another column, wider "
                    "bands or fewer volumes"
                )
            self._numbers[places] = len(self._names)
            first = (next(iter(self._spellings[own])) for own in enumerate(places))
            self._names.append(", ".join(first))
        return self._numbers[places]

    def _described(self, column: Column, value: str | float) -> tuple[_Place, str]:
        if isinstance(value, str):
            number = finite_number(value) if column.is_numeric else None
            return (number or 0, folded(value)), value
        if column.band:
            low, high = (f"{(value + n) * column.band:.12g}" for n in (0, 1))
            return (value, ""), f"{low} to {high}{column.unit}"
        return (self._volume_places[int(value)], ""), self._volume_names[int(value)]

    def spellings(self) -> list[list[str]]:
        """Return those of each value that has several. The first is the one that is shown."""
        return [[*own] for own in self._spellings.values() if len(own) > 1]

    def in_order(self) -> dict[int, str]:
        """Return the groups' names by their numbers, in the order in which they are shown."""
        order = sorted(self._numbers, key=lambda own: [(n, natural_order(s)) for n, s in own])
        numbers = [self._numbers[places] for places in order]
        return distinct_names({number: self._names[number] for number in numbers})


def _band_of(value: str | float, width: float) -> int | None:
    number = finite_number(value) if isinstance(value, str) else value
    return None if number is None else math.floor(round(number / width, _DIGITS))
