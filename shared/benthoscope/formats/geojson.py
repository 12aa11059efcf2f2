"""Writes GeoJSON as RFC 7946 has it: longitude first, in WGS 84, and cut at the antimeridian."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

from benthoscope.formats.tables import Cell

Position = tuple[float, float]  # longitude and latitude
Geometry = dict[str, Any]

# About a centimetre.
_DECIMALS = 7


class Feature(NamedTuple):
    id: str
    geometry: Geometry
    properties: Mapping[str, Cell]


def point(position: Position) -> Geometry:
    return {"type": "Point", "coordinates": _written(position)}


def lines(runs: Iterable[Sequence[Position]]) -> Geometry | None:
    """Return the runs as one MultiLineString, or None if none of them leaves its first place."""
    parts = [part for run in runs for part in _cut([*map(_written, run)]) if len(part) > 1]
    return {"type": "MultiLineString", "coordinates": parts} if parts else None


def write_features(file: IO[bytes], features: Iterable[Feature]) -> None:
    """Write a feature on each line. Properties without a value are left out."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    file.write(b'{"type":"FeatureCollection","features":[')
    for number, (key, geometry, properties) in enumerate(features):
        known = {name: value for name, value in properties.items() if value is not None}
        feature = {"type": "Feature", "id": key, "geometry": geometry, "properties": known}
        file.write(f"{',' if number else ''}\n{encode(feature)}".encode())
    file.write(b"\n]}\n")


def _written(position: Position) -> Position:
    return round(position[0], _DECIMALS), round(position[1], _DECIMALS)


def _cut(run: Sequence[Position]) -> Iterator[list[Position]]:
    """Yield the parts on either side of the antimeridian, without repeated positions."""
    part = [*run[:1]]

    def go_to(position: Position) -> None:
        if position != part[-1]:
            part.append(position)

    for longitude, latitude in run[1:]:
        last_longitude, last_latitude = part[-1]
        if abs(longitude - last_longitude) > 180:
            edge = math.copysign(180, last_longitude)
            step = longitude + 2 * edge - last_longitude
            share = (edge - last_longitude) / step if step else 0
            crossing = round(last_latitude + share * (latitude - last_latitude), _DECIMALS)
            go_to((edge, crossing))
            yield part
            part = [(-edge, crossing)]
        go_to((longitude, latitude))
    yield part
