"""Latitudes and longitudes as people and receivers write them."""

import math
import re
from dataclasses import dataclass
from enum import Enum

from benthoscope.errors import InvalidInputError
from benthoscope.metadata.fill_values import looks_like_fill


class Axis(Enum):
    """A coordinate, with the letters of its positive and its negative hemisphere."""

    LATITUDE = "NS"
    LONGITUDE = "EW"

    @property
    def title(self) -> str:
        return self.name.lower()


_HEMISPHERE = r"north|south|east|west|[nsew]"
_NUMBER = r"\d+(?:[.,]\d*)?"
_DEGREE_SIGN = r"(?:[°º˚*^o]|deg(?:rees?)?\.?|d)"
_MINUTE_SIGN = r"(?:['\u2032\u2019\u2018\u00b4`]|min(?:utes?)?\.?|m)"
_SECOND_SIGN = r"(?:[\"\u2033\u201d\u201c]|['\u2032\u2019\u00b4`]{2}|sec(?:onds?)?\.?)"
_COORDINATE = re.compile(
    rf"""
    (?P<before>{_HEMISPHERE})? \ ? (?P<sign>[-+])? \ ? (?P<degrees>{_NUMBER})
    (?:
        (?: \ ?{_DEGREE_SIGN}\ ? | \ ?(?P<between>[nsew])\ ? | [ :-] ) (?P<minutes>{_NUMBER})
        (?:
            (?: \ ?{_MINUTE_SIGN}\ ? | [ :-] ) (?P<seconds>{_NUMBER}) \ ?{_SECOND_SIGN}?
            | \ ?{_MINUTE_SIGN}?
        )
        | \ ?{_DEGREE_SIGN}?
    )
    [ ,]? (?P<after>{_HEMISPHERE})? \.?
    """,
    re.IGNORECASE | re.VERBOSE,
)
# In 54d07m24s the last letter stands for seconds, and not for south.
_LETTERED_SECONDS = re.compile(rf"(m ?{_NUMBER} ?)s(?![a-z]{{2}})|(M ?{_NUMBER} ?)S(?![A-Z]{{2}})")
# Navigators put the sign before the fraction, as in 54°07'.404.
_SIGN_BEFORE_FRACTION = re.compile(rf"(?<=\d)(°|{_MINUTE_SIGN}|{_SECOND_SIGN})([.,]\d+)")
_EXPONENT = re.compile(r"[-+]?\d(\.\d+)?[eE][-+]\d\d?")
_PLAIN = re.compile(r"-?(\d{1,5})\.\d{1,10}")
_MAX_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Coordinate:
    """A latitude or longitude. One that is a single number may still be in NMEA's notation."""

    value: float  # signed; infinite if its minutes or seconds are 60 or more
    whole_digits: int = 0  # before the decimal mark of a single number, with any leading zeros
    has_hemisphere: bool = False
    has_decimals: bool = False

    @property
    def from_nmea(self) -> float:
        """The degrees that it stands for as ddmm.mmm, or infinity if it cannot be that."""
        degrees, minutes = divmod(abs(self.value), 100)
        if not minutes < 60:
            return math.inf
        return math.copysign(round(degrees + minutes / 60, 10), self.value)


def hemisphere_in(text: str) -> str | None:
    """Return N, S, E or W if the text is a hemisphere's letter or name."""
    is_one = re.fullmatch(_HEMISPHERE, text.strip(". "), re.IGNORECASE)
    return text.strip(". ")[0].upper() if is_one else None


def parse(text: str, axis: Axis, hemisphere: str = "", default: str = "") -> Coordinate:
    """Read degrees, with or without minutes and seconds.

    `hemisphere` is the letter from a column of its own. `default` is the one that the column's
    title gives, which holds for a value that has neither a letter nor a sign.
    """
    # A log has millions of these.
    if not (hemisphere or default) and (plain := _PLAIN.fullmatch(text)):
        return Coordinate(float(text) or 0.0, len(plain[1]), has_decimals=True)
    words = " ".join(text.split()).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if _EXPONENT.fullmatch(words):
        words = f"{float(words):.12f}"
    words = _LETTERED_SECONDS.sub(r'\1\2"', words[: _MAX_LENGTH + 1])
    words = _SIGN_BEFORE_FRACTION.sub(r"\2\1", words)
    found = _COORDINATE.fullmatch(words) if len(words) <= _MAX_LENGTH else None
    parts = [found[name] for name in ("degrees", "minutes", "seconds")] if found else []
    numbers = [float(part.replace(",", ".")) for part in parts if part]
    if not found or not all(number.is_integer() for number in numbers[:-1]):
        raise InvalidInputError(
            f"{text[:40]!r} is not a {axis.title}. Write it like -10.5678 or 10°34.068' "
            f"{axis.value[1]}"
        )
    stated = (found["before"], found["between"], found["after"], hemisphere)
    letters = {each[0].upper() for each in stated if each}
    shown = f"{text[:40]} {hemisphere}".strip()
    if not letters <= set(axis.value):
        raise InvalidInputError(f"{shown} is not a {axis.title}. Are two columns swapped?")
    positive, negative = axis.value
    is_negative = found["sign"] == "-" or negative in letters
    if is_negative and positive in letters:
        raise InvalidInputError(f"the {axis.title} {shown} lies in both hemispheres")
    if default == negative and not letters and not found["sign"]:
        is_negative = True
    size = round(sum(number / 60**place for place, number in enumerate(numbers)), 10)
    if any(number > 60 for number in numbers[1:]):
        size = math.inf
    whole, *decimals = re.split("[.,]", found["degrees"])
    digits = len(whole) if len(numbers) == 1 else 0
    return Coordinate(-size if is_negative and size else size, digits, bool(letters), any(decimals))


Position = tuple[Coordinate, Coordinate]


def is_nmea(positions: list[Position]) -> bool:
    """Return whether most of a table's positions can only be in NMEA's notation, ddmm.mmm."""
    real = [position for position in positions if not is_fill(position)]
    return 2 * sum(map(_must_be_nmea, real)) > len(real)


def is_fill(position: Position) -> bool:
    """Return whether it is 0/0 or holds a number such as -9999, in any notation."""
    values = [coordinate.value for coordinate in position]
    return not any(values) or any(abs(value) > 360 and looks_like_fill(value) for value in values)


def _must_be_nmea(position: Position) -> bool:
    latitude, longitude = position
    fewest, most = sorted(coordinate.whole_digits for coordinate in position)
    # Degrees have three digits at most. Some programs drop the zeros that NMEA puts in front.
    is_long = most >= 4 and (fewest >= 3 or (fewest > 0 and latitude.has_hemisphere))
    has_decimals = latitude.has_decimals or longitude.has_decimals
    is_on_earth = abs(latitude.from_nmea) <= 90 and abs(longitude.from_nmea) <= 180
    return is_long and is_on_earth and (has_decimals or latitude.has_hemisphere)


def degrees_of(position: Position, in_nmea: bool) -> tuple[float, float]:
    """Return the latitude and longitude in degrees, from a table that may be in NMEA's notation."""
    latitude, longitude = position
    if not in_nmea or is_fill(position) or not (latitude.whole_digits and longitude.whole_digits):
        return latitude.value, longitude.value
    if latitude.whole_digits < 3 and longitude.whole_digits < 4 and abs(latitude.value) <= 90:
        raise InvalidInputError(
            f"the position {latitude.value:g}, {longitude.value:g} could be in degrees, but the "
            "others are in degrees and minutes, as ddmm.mmm. Write all in one way"
        )
    return latitude.from_nmea, longitude.from_nmea
