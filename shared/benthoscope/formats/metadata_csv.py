"""Rows about whole images: their metadata, in the columns of BIIGLE's, and their labels."""

from collections.abc import Iterable, Iterator

from benthoscope.api.catalogue import Metadata
from benthoscope.errors import InvalidInputError
from benthoscope.formats.documents import validating
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.tables import Columns, Row, Table, table_lines
from benthoscope.labels.lineages import lineage_of

_VALUES = (
    "taken_at|SUB_datetime|datetime|timestamp",
    "lat|latitude|SUB_latitude",
    "lng|lon|longitude|SUB_longitude",
    "gps_altitude|SUB_altitude",
    "depth",
    "distance_to_ground|SUB_distance",
    "area",
    "metres_per_px|meters_per_px|metres_per_pixel|meters_per_pixel|m_per_px|m_per_pixel",
    "mm_per_px|mm_per_pixel",
    "transect|transect_id|transect_name|station|station_id|station_name",
)
_ANY_VALUE = "|".join(["taken_at, lat, lng or other metadata", *_VALUES])
_LABEL = "label|labels|label_name|class|concept"
# As in BIIGLE's report of image labels.
_ABOUT_LABELS = ("label_hierarchy", "firstname|author", "lastname")
COLUMNS = Columns(("filename|file", _ANY_VALUE), _VALUES)
LABEL_COLUMNS = Columns(
    ("filename|file", _LABEL),
    (*_VALUES, *_ABOUT_LABELS),
    # Labels of places that cannot be read must not pass for those of whole images.
    never=(
        *("x", "y", "r", "cx", "x0", "x1", "xmin", "xtl", "x_center", "x_centre", "center_x"),
        *("centre_x", "left", "row", "col", "column", "radius", "bbox", "bbox_x", "box", "point_x"),
        *("points", "polygon", "outline", "shape", "shape_name", "annotation_id"),
    ),
)


def metadata_in(row: Row, depth_m: float | None, height: str) -> Metadata:
    """Read a row's metadata. `height` names the column of the height above the seabed."""
    mm_per_px = row.optional_number("mm_per_px")
    with validating("a value is out of range"):
        return Metadata(
            taken_at=row.clock_time("taken_at"),
            latitude=row.optional_number("lat"),
            longitude=row.optional_number("lng"),
            depth_m=depth_m,
            altitude_m=row.optional_number(height),
            area_m2=row.optional_number("area"),
            metres_per_px=row.optional_number("metres_per_px")
            if mm_per_px is None
            else mm_per_px / 1000,
            transect=row.words("transect") if row.has("transect") else None,
        )


def parse(table: Table) -> MarkedImages:
    if {"x", "y"} <= set(table.header) or "points" in table.header:
        raise InvalidInputError("found no header of a known table: a circle needs x, y and r")
    marked, tags, empty = MarkedImages(), [], 0
    for row in table:
        with row.reading():
            name, above_sea = row.required("filename"), row.optional_number("gps_altitude")
            depth = row.optional_number("depth") if above_sea is None else -above_sea
            metadata = metadata_in(row, depth, "distance_to_ground")
            credit = f"{row.words('firstname')} {row.words('lastname')}".strip()
            labels, path = row.names("label"), row.words("label_hierarchy")
            tags += [(name, lineage_of(path, label), credit) for label in labels]
            if metadata == Metadata():
                empty += not labels
                continue
            if name in marked.images and marked.images[name].metadata != metadata:
                raise InvalidInputError(f"{name} has had other values on an earlier line")
            marked.image(name).metadata = metadata
    marked.label_by([], tags)
    marked.left_out(empty, "rows without any value")
    if table.unused:
        marked.notes.append(f"These columns were not read: {', '.join(table.unused)}")
    return marked


def write_labels(_: Iterable[list[Mark]], context: Context) -> Iterator[str]:
    """Write a row for each label of a whole image, and each author who gave it."""
    yield from table_lines([("filename", "label", "author")])
    for name, facts in context.images.items():
        yield from table_lines((name, *tag) for tag in facts.tags or ())
