"""The coordinate system of positions. It is WGS 84, unless an iFDO header names another."""

import re
from collections.abc import Iterator

from benthoscope.arrays import Floats
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t

_FIELD = "image-coordinate-reference-system"
_WGS_84 = 4326
_NAMES_OF_WGS_84 = re.compile(r"wgs[ _-]?(19)?84|(.*[:/])?crs:?84", re.IGNORECASE)
# Such as EPSG:4230, urn:ogc:def:crs:EPSG::4230 or http://www.opengis.net/def/crs/EPSG/0/4230.
_CODE = re.compile(r"(?:^|epsg.*?\D|epsg)([0-9]{4,6})\)?$", re.IGNORECASE)


def datum_of(volume: t.Volume) -> str:
    """Return the system as it was stated."""
    return str((volume.ifdo_header or {}).get(_FIELD) or f"EPSG:{_WGS_84}").strip()


def notes_on_datum(volume: t.Volume) -> Iterator[str]:
    if _code_of(volume) != _WGS_84:
        yield f"Positions are as imported, in the system {datum_of(volume)[:80]}"


def in_wgs_84(volume: t.Volume, positions: Floats) -> Floats:
    """Take and return rows of longitude and latitude."""
    if (code := _code_of(volume)) == _WGS_84:
        return positions
    import pyproj

    try:
        # Positions are always kept in degrees, so of a projection only its datum applies.
        source = pyproj.CRS.from_epsg(code or 0).geodetic_crs
        transformer = pyproj.Transformer.from_crs(source, _WGS_84, always_xy=True)
        moved, (xs, ys) = positions.copy(), positions.T.tolist()
        moved[:, 0], moved[:, 1] = transformer.transform(xs, ys, errcheck=True)
    except pyproj.exceptions.ProjError as error:
        raise ConflictError(
            f"The positions of {volume.name} are in the system {datum_of(volume)[:80]}, which "
            f"cannot be converted to WGS 84. Give {_FIELD} as an EPSG code in its iFDO file, such "
            "as EPSG:4326, and import that again"
        ) from error
    return moved


def _code_of(volume: t.Volume) -> int | None:
    stated = datum_of(volume)[:200]
    if _NAMES_OF_WGS_84.fullmatch(stated):
        return _WGS_84
    return int(found[1]) if (found := _CODE.search(stated)) else None
