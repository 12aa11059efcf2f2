"""A row of metadata for each image, in the columns of BIIGLE's metadata CSV."""

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.formats.documents import validating
from benthoscope.formats.marks import MarkedImages
from benthoscope.formats.tables import Columns, Row, Table

_VALUES = (
    "taken_at|SUB_datetime|datetime|timestamp",
    "lat|latitude|SUB_latitude",
    "lng|lon|longitude|SUB_longitude",
    "gps_altitude|SUB_altitude",
    "depth",
    "distance_to_ground|SUB_distance",
    "area",
)
_ANY_VALUE = "|".join(["taken_at, lat, lng or other metadata", *_VALUES])
COLUMNS = Columns(("filename|file", _ANY_VALUE), _VALUES)


def metadata_in(row: Row, depth_m: float | None, height: str) -> Metadata:
    """For any table with our names for time and position. `height` is above the seabed."""
    with validating("a value is out of range"):
        return Metadata(
            taken_at=row.time("taken_at"),
            latitude=row.optional_number("lat"),
            longitude=row.optional_number("lng"),
            depth_m=depth_m,
            altitude_m=row.optional_number(height),
            area_m2=row.optional_number("area"),
        )


def parse(table: Table) -> MarkedImages:
    if {"x", "y"} <= set(table.header) or "points" in table.header:
        raise InvalidInputError("found no header of a known table: a circle needs x, y and r")
    marked, empty = MarkedImages(), 0
    for row in table:
        with row.reading():
            name, above_sea = row.required("filename"), row.optional_number("gps_altitude")
            depth = row.optional_number("depth") if above_sea is None else -above_sea
            metadata = metadata_in(row, depth, "distance_to_ground")
            if metadata == Metadata():
                empty += 1
                continue
            if name in marked.images and marked.images[name].metadata != metadata:
                raise InvalidInputError(f"{name} has had other values on an earlier line")
            marked.image(name).metadata = metadata
    marked.left_out(empty, "rows without any value")
    if table.unused:
        marked.notes.append(f"These columns were not read: {', '.join(table.unused)}")
    return marked
