"""Tells from a column's title which quantity it holds, and in which unit."""

import re
import unicodedata
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from benthoscope.metadata import units
from benthoscope.metadata.units import simplified_unit


class Quantity(IntEnum):
    """What a column holds. As numbers, these are quick keys for the millions of cells of a log."""

    MOMENT = auto()  # a date with its time
    DATE = auto()
    TIME = auto()  # of day, unless its cells have dates too
    YEAR = auto()
    MONTH = auto()
    DAY = auto()
    HOUR = auto()
    MINUTE = auto()
    SECOND = auto()
    LATITUDE = auto()
    LATITUDE_MINUTES = auto()
    LATITUDE_SECONDS = auto()
    LATITUDE_HEMISPHERE = auto()
    LONGITUDE = auto()
    LONGITUDE_MINUTES = auto()
    LONGITUDE_SECONDS = auto()
    LONGITUDE_HEMISPHERE = auto()
    DEPTH = auto()
    ABOVE_SEA = auto()
    SIDE_OF_SEA = auto()  # as in EXIF, where an altitude has no sign
    HEIGHT = auto()  # above the seabed
    ALTITUDE = auto()  # above the sea or the seabed: the word is used for both
    AREA = auto()
    SCALE = auto()
    TRANSECT = auto()


class Title(NamedTuple):
    quantity: Quantity
    unit: str  # simplified; empty if none is stated
    rank: int  # of its name among the quantity's. Of two columns, the lower rank is read.


def _with_endings(stems: str, endings: str) -> str:
    return " ".join(stem + ending for stem in stems.split() for ending in endings.split())


_LATITUDE = "lat latitude sublatitude gpslatitude gpslat decimallatitude imagelatitude"
_LONGITUDE = (
    "lng lon long longitude sublongitude gpslongitude gpslon decimallongitude imagelongitude"
)
_MINUTES = "min mins minute minutes m mm decmin decimalminutes"
_SECONDS = "sec secs second seconds ss"
_HEMISPHERE = "ref hem hemi hemisphere h dir direction"
_SEABED = "seabed seafloor bottom ground"
_NAMES_BY_QUANTITY = {
    Quantity.MOMENT: "takenat subdatetime datetime date/time dateandtime timestamp "
    "datetimeoriginal imagedatetime eventdate utc",
    Quantity.DATE: "date gpsdate",
    Quantity.TIME: "time timeofday eventtime gpstime",
    Quantity.YEAR: "year",
    Quantity.MONTH: "month",
    Quantity.DAY: "day",
    Quantity.HOUR: "hour",
    Quantity.MINUTE: "minute",
    Quantity.SECOND: "second",
    Quantity.LATITUDE: _LATITUDE,
    Quantity.LATITUDE_MINUTES: _with_endings(_LATITUDE, _MINUTES),
    Quantity.LATITUDE_SECONDS: _with_endings(_LATITUDE, _SECONDS),
    Quantity.LATITUDE_HEMISPHERE: f"{_with_endings(_LATITUDE, f'{_HEMISPHERE} ns n/s')} ns n/s",
    Quantity.LONGITUDE: _LONGITUDE,
    Quantity.LONGITUDE_MINUTES: _with_endings(_LONGITUDE, _MINUTES),
    Quantity.LONGITUDE_SECONDS: _with_endings(_LONGITUDE, _SECONDS),
    Quantity.LONGITUDE_HEMISPHERE: f"{_with_endings(_LONGITUDE, f'{_HEMISPHERE} ew e/w')} ew e/w",
    Quantity.DEPTH: "depth cameradepth imagedepth subdepth vehicledepth rovdepth auvdepth "
    "depthwater waterdepth dep",
    Quantity.ABOVE_SEA: "gpsaltitude subaltitude imagealtitude altitudeabovesealevel "
    "altitudemasl altitudeasl",
    Quantity.SIDE_OF_SEA: "gpsaltituderef",
    Quantity.HEIGHT: "distancetoground subdistance imagemetersaboveground altimeter cameraheight "
    + _with_endings("heightabove altitudeabove distanceto heightoff", _SEABED),
    Quantity.ALTITUDE: "altitude alt",
    Quantity.AREA: "imagearea area footprint",
    Quantity.TRANSECT: "transect transectid transectname station stationid stationname",
}
_NAMES = {
    name: (quantity, rank)
    for quantity, names in _NAMES_BY_QUANTITY.items()
    for rank, name in enumerate(names.split())
}
# Without a unit, these may be anything: the image's height in pixels, or a map's scale.
_NAMES_THAT_NEED_A_UNIT = {
    "height": (Quantity.HEIGHT, units.LENGTH),
    **dict.fromkeys(("scale", "resolution"), (Quantity.SCALE, units.SCALE)),
    **dict.fromkeys(("pixelsize", "gsd"), (Quantity.SCALE, units.SCALE | units.LENGTH)),
}
_LAST_RANK = 100

_DEGREES = "° d deg degs degree degrees dd dec decdeg decimal decimaldegree decimaldegrees wgs84"
_SIDES = {side: side[0].upper() for side in ("n", "north", "s", "south", "e", "east", "w", "west")}
# The units of a coordinate, each with the hemisphere that it names.
DEGREE_UNITS = (
    dict.fromkeys(["", "dm", "ddm", "dms", "degmin", "0360", "360", *_DEGREES.split()], "")
    | _SIDES
    | {unit + side: letter for unit in _DEGREES.split() for side, letter in _SIDES.items()}
)
NMEA_UNIT = re.compile(r"nmea|d{2,3}m{2,}")
_TIME_UNITS = ("utc", "gmt", "z", "local")
_IN_BRACKETS = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]\s*")
_MAX_LENGTH = 100


@lru_cache(maxsize=1024)
def recognise(title: str) -> Title | None:
    """Return what a title such as "Depth (ft)", "depth_ft" or "lat_min" stands for, if anything."""
    if len(title) > _MAX_LENGTH:
        return None
    brackets = _IN_BRACKETS.fullmatch(title)
    name, unit = (brackets[1], brackets[2]) if brackets else (title, "")
    words = re.sub(r"[\s_.,^-]", "", unicodedata.normalize("NFKC", name).casefold())
    unit = simplified_unit(unit)
    if words in units.SCALE and "p" in words:
        return Title(Quantity.SCALE, words, 0)
    # "Latitude (min)" is the same as "lat_min".
    for whole, stated in ((words + unit, ""), (words, unit)):
        if whole in _NAMES:
            quantity, rank = _NAMES[whole]
            return Title(quantity, stated, rank)
    for end in range(len(words), 0, -1):
        stem, ending = words[:end], words[end:].removeprefix("in") or words[end:]
        if stem in _NAMES and _is_unit_of(_NAMES[stem][0], ending):
            return Title(_NAMES[stem][0], ending or unit, _NAMES[stem][1])
        quantity_and_units = _NAMES_THAT_NEED_A_UNIT.get(stem)
        if quantity_and_units and (ending or unit) in quantity_and_units[1]:
            return Title(quantity_and_units[0], ending or unit, _LAST_RANK)
    if words.startswith(_TIME_UNITS[:2]) and words[3:] in ("time", "date", "datetime"):
        return Title(_NAMES[words[3:]][0], "utc", _NAMES[words[3:]][1])
    return None


def factors_of(quantity: Quantity) -> dict[str, float]:
    """Return the units that a measured quantity may have. It is empty for any other quantity."""
    if quantity in (Quantity.DEPTH, Quantity.ABOVE_SEA, Quantity.HEIGHT, Quantity.ALTITUDE):
        return units.LENGTH
    if quantity == Quantity.SCALE:
        return units.SCALE | units.LENGTH
    return units.AREA if quantity == Quantity.AREA else {}


def _is_unit_of(quantity: Quantity, ending: str) -> bool:
    if quantity in (Quantity.LATITUDE, Quantity.LONGITUDE):
        return ending in DEGREE_UNITS or bool(NMEA_UNIT.fullmatch(ending))
    if quantity in (Quantity.MOMENT, Quantity.DATE, Quantity.TIME):
        return ending in _TIME_UNITS
    return ending in factors_of(quantity)
