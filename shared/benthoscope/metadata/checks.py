"""Turns the values that a source states into metadata, without fill values and impossible ones.

Every source goes through here: tables, EXIF, iFDO and other servers. Three heights are kept
apart. Depth is below the surface. Altitude above sea level is the same with the other sign.
Height is above the seabed, and is what `Metadata.altitude_m` holds.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from benthoscope.api.catalogue import Metadata
from benthoscope.metadata.fill_values import Series, looks_like_fill
from benthoscope.wording import counted

FILL = "Left out the {quantity} of {images} as a fill value"
IMPOSSIBLE = "Left out the {quantity} of {images} as impossible"
_HALF_POSITION = "Left out the {quantity} of {images}, since its latitude or longitude is missing"
_TURNED = "The {quantity} of {images} is written negative, and was read as below the surface"
_IN_THE_AIR = (
    "The {quantity} of {images} is positive, which puts the camera in the air. If it is a depth, "
    "make it negative or call it depth"
)

_DEEPEST_M = 11_000
# A drone over shallow water flies no higher, and no camera under water sees so far.
_HIGHEST_M = 150
# A survey whose other images all lie deeper has none at the surface.
_SHALLOW_M = 20
_LARGEST_AREA_M2 = 1e9
_FINEST_M_PER_PX, _COARSEST_M_PER_PX = 1e-7, 100
# Where the counting of time starts in Unix, GPS, DOS and QuickTime, which stands for no time.
_EPOCHS = {datetime(1970, 1, 1), datetime(1980, 1, 6), datetime(1980, 1, 1), datetime(1904, 1, 1)}
_EXAMPLES = 3


@dataclass(slots=True)
class Stated:
    """What a source states of an image, in degrees and metres, before any check."""

    taken_at: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    depth_m: float | None = None
    above_sea_m: float | None = None
    height_m: float | None = None
    area_m2: float | None = None
    metres_per_px: float | None = None
    transect: str | None = None


class Remark(BaseModel):
    """One thing that was done to one quantity, with some of the values and one of the images."""

    sentence: str
    quantity: str
    count: int = 0
    values: list[str] = []
    first_image: str


class Remarks(BaseModel):
    """Counts what was left out or changed. A task can keep it in its checkpoint."""

    by_kind: dict[str, Remark] = {}

    def add(self, sentence: str, quantity: str, image: str, value: object) -> None:
        """Count one value. `sentence` has places for the quantity and the number of images."""
        key = f"{quantity}: {sentence}"
        if key not in self.by_kind:
            self.by_kind[key] = Remark(sentence=sentence, quantity=quantity, first_image=image)
        remark = self.by_kind[key]
        remark.count += 1
        text = f"{value:.10g}" if isinstance(value, float) else str(value)[:60]
        if len(remark.values) < _EXAMPLES and text not in remark.values:
            remark.values.append(text)

    def take_from(self, other: "Remarks") -> None:
        """Add the other's counts to these, and leave the other empty."""
        for key, remark in other.by_kind.items():
            own = self.by_kind.setdefault(key, remark)
            if own is not remark:
                own.count += remark.count
                own.values = list(dict.fromkeys(own.values + remark.values))[:_EXAMPLES]
        other.by_kind.clear()

    def notes(self, noun: str = "image") -> Iterator[str]:
        for remark in self.by_kind.values():
            images = counted(remark.count, noun)
            sentence = remark.sentence.format(quantity=remark.quantity, images=images)
            where = "in" if remark.count == 1 else "first in"
            yield f"{sentence} ({'; '.join(remark.values)}, {where} {remark.first_image})"


def checked(name: str, own: Stated, remarks: Remarks) -> Metadata:
    """Check the values of an image that comes on its own."""
    return all_checked({name: own}, remarks)[name]


def all_checked(stated: Mapping[str, Stated], remarks: Remarks) -> dict[str, Metadata]:
    """Check the values of a survey's images, by their names. Each is left out on its own."""
    survey = Survey(list(stated.values()), remarks)
    return {name: survey.metadata(name, own) for name, own in stated.items()}


class Survey:
    """Checks each image's values in the light of the other images'."""

    def __init__(self, stated: list[Stated], remarks: Remarks, depth_sign: int = 0) -> None:
        """A `depth_sign` of 1 or -1 is that of depths below the surface. By default most decide."""
        self._remarks, self._is_alone = remarks, len(stated) == 1
        self._depths = Series(own.depth_m for own in stated)
        self._altitudes = Series(own.above_sea_m for own in stated)
        self._heights = Series(own.height_m for own in stated)
        self._areas = Series(own.area_m2 for own in stated)
        self.depth_sign = depth_sign or (-1 if _is_mostly_negative(self._depths.ordinary) else 1)
        vertical = (*self._depths.ordinary, *self._altitudes.ordinary)
        self._is_deep = min(map(abs, vertical), default=0) > _SHALLOW_M

    def metadata(self, name: str, own: Stated) -> Metadata:
        return Metadata(**self.values(name, own))

    def values(self, name: str, own: Stated) -> dict[str, Any]:
        """Return the fields of the metadata. A position that is left out has none."""
        depth_m = self._depth(name, own.depth_m)
        if depth_m is None:
            depth_m = self._depth_by_altitude(name, own.above_sea_m)
        return {
            "taken_at": self._time(name, own.taken_at),
            **self._position(name, own.latitude, own.longitude),
            "depth_m": depth_m,
            "altitude_m": self._height(name, own.height_m),
            "area_m2": self._area(name, own.area_m2),
            "metres_per_px": self._scale(name, own.metres_per_px),
            "transect": own.transect,
        }

    def _holds(
        self, name: str, quantity: str, value: object, *, is_fill: bool, is_possible: bool
    ) -> bool:
        """Return whether a value is to be kept, and count it if it is not."""
        if is_fill or not is_possible:
            self._remarks.add(FILL if is_fill else IMPOSSIBLE, quantity, name, value)
        return is_possible and not is_fill

    def _time(self, name: str, moment: datetime | None) -> datetime | None:
        if moment is None:
            return None
        is_fill, is_possible = moment.replace(tzinfo=None) in _EPOCHS, 1900 < moment.year < 2100
        is_kept = self._holds(name, "time", moment, is_fill=is_fill, is_possible=is_possible)
        return moment if is_kept else None

    def _position(
        self, name: str, latitude: float | None, longitude: float | None
    ) -> dict[str, Any]:
        if latitude is None or longitude is None:
            if (half := longitude if latitude is None else latitude) is not None:
                self._remarks.add(_HALF_POSITION, "position", name, half)
            return {}
        is_possible = abs(latitude) <= 90 and -180 <= longitude <= 360
        # A receiver without a fix writes zeros.
        is_fill = latitude == longitude == 0
        if not is_possible:
            is_fill = any(looks_like_fill(n) and not math.isinf(n) for n in (latitude, longitude))
        shown = f"{latitude:.10g}/{longitude:.10g}".replace("inf", "over 60 minutes")
        if not self._holds(name, "position", shown, is_fill=is_fill, is_possible=is_possible):
            return {}
        if longitude > 180:
            longitude = round(longitude - 360, 10)
        return {"latitude": latitude, "longitude": longitude}

    def _is_vertical_fill(self, value: float, series: Series) -> bool:
        return series.is_fill(value) or (value == 0 and self._is_deep)

    def _depth(self, name: str, value: float | None) -> float | None:
        if value is None:
            return None
        depth_m = self.depth_sign * value
        is_fill = self._is_vertical_fill(value, self._depths)
        is_possible = 0 <= depth_m <= _DEEPEST_M
        if not self._holds(name, "depth", value, is_fill=is_fill, is_possible=is_possible):
            return None
        if value < 0:
            self._remarks.add(_TURNED, "depth", name, value)
        return abs(depth_m)

    def _depth_by_altitude(self, name: str, value: float | None) -> float | None:
        if value is None:
            return None
        quantity = "altitude above sea level"
        # Without other images to compare it with, -99.9 is as likely as any other altitude.
        is_shallow = self._is_alone and -100 < value < 0
        is_fill = not is_shallow and self._is_vertical_fill(value, self._altitudes)
        is_possible = -_DEEPEST_M <= value <= _HIGHEST_M
        if not self._holds(name, quantity, value, is_fill=is_fill, is_possible=is_possible):
            return None
        if value > 0:
            self._remarks.add(_IN_THE_AIR, quantity, name, value)
        return 0 - value  # a minus sign alone would give -0.0

    def _height(self, name: str, value: float | None) -> float | None:
        if value is None:
            return None
        # An altimeter that has lost the seabed writes 0 or 99.9.
        is_fill = value == 0 or (looks_like_fill(value) and not self._heights.has_any_near(value))
        quantity, is_possible = "height above the seabed", 0 < value <= _HIGHEST_M
        is_kept = self._holds(name, quantity, value, is_fill=is_fill, is_possible=is_possible)
        return value if is_kept else None

    def _area(self, name: str, value: float | None) -> float | None:
        if value is None:
            return None
        is_fill = value in (0, -1) or self._areas.is_fill(value)
        is_possible = 0 < value <= _LARGEST_AREA_M2
        is_kept = self._holds(name, "area", value, is_fill=is_fill, is_possible=is_possible)
        return value if is_kept else None

    def _scale(self, name: str, value: float | None) -> float | None:
        if value is None:
            return None
        is_fill = value == 0 or looks_like_fill(value)
        is_possible = _FINEST_M_PER_PX <= value <= _COARSEST_M_PER_PX
        is_kept = self._holds(name, "scale", value, is_fill=is_fill, is_possible=is_possible)
        return value if is_kept else None


def _is_mostly_negative(depths: Iterable[float]) -> bool:
    """Return whether a survey writes its depths negative.

    Readings near the surface decide only where there are no others, since a pressure sensor on
    deck shows either sign, and may do so for longer than the dive lasts.
    """
    possible = [depth for depth in depths if abs(depth) <= _DEEPEST_M]
    telling = [depth for depth in possible if abs(depth) > 2] or possible
    return sum(math.copysign(1, depth) for depth in telling) < 0
