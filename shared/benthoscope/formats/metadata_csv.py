"""Tables with rows about whole images: their metadata, their attributes and their labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations.unread import NAVIGATION, NavigationLogError
from benthoscope.formats.marks import Context, Mark, MarkedImages
from benthoscope.formats.numbers import Notation, is_surely_decimal
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Columns, Row, Table, table_lines
from benthoscope.labels.lineages import lineage_of
from benthoscope.metadata import attributes, foreign_titles, titles
from benthoscope.metadata.attributes import Attributes
from benthoscope.metadata.checks import Remarks, Stated
from benthoscope.metadata.layout import Layout
from benthoscope.metadata.rows import RowReader, RowRemarks
from benthoscope.metadata.titles import Quantity

_FILENAME = (
    "filename|file|image_filename|image_file|image_name|source_file|image|photo|photo_name|picture"
)
# Rows about places in an image must not pass for rows about whole images.
_SURE_PLACES = (
    *("x", "y", "cx", "x0", "x1", "xmin", "xtl", "x_center", "x_centre", "center_x", "centre_x"),
    *("bbox", "bbox_x", "point_x", "points", "polygon", "outline", "shape_name", "annotation_id"),
)
_PLACES = (*_SURE_PLACES, "r", "left", "row", "col", "column", "radius", "box", "shape")
_TIMES = {Quantity.MOMENT, Quantity.DATE, Quantity.TIME, Quantity.HOUR}
_WHEREABOUTS = {Quantity.LATITUDE, Quantity.DEPTH, Quantity.ABOVE_SEA, Quantity.ALTITUDE}
# The ids and dates in BIIGLE's report of image labels, which mean nothing outside that server.
_BIIGLE_RECORDS = {"imagelabelid", "imageid", "userid", "labelid", "createdat"}
# What the report's tables of images say of the review. It is worked out anew for every report.
_RESULTS = {
    *("review", "counted", "unusable", "overlapchecked", "overlaps", "scalesource", "found"),
    *("reviewedby", "scalehold", "foundinbulk", "ownedshare", "wholeaream2", "annotations"),
}
_TIDY_RESULTS = {
    *(
        "volume",
        "group",
        "imageid",
        "videotimes",
        "widthpx",
        "heightpx",
        "iscounted",
        "notsearchedfor",
    ),
    *("aream2", "sampledaream2", "animals", "animalsperm2"),
}


@dataclass(frozen=True)
class _MetadataColumns(Columns):
    """A table that names images, and says anything else about them."""

    def lacking(self, header: Sequence[str]) -> list[str]:
        lacking = super().lacking(header)
        places = _SURE_PLACES if _quantities(header) else _PLACES
        is_about_places = bool(Columns((), places).positions(header))
        if is_about_places or sum(map(bool, header)) < 2:
            lacking.append("a column of metadata")
        return lacking

    def likeness(self, header: Sequence[str]) -> tuple[float, int]:
        # Any filled cells count too, since a title above the table has few of them.
        return 1 - len(self.lacking(header)), len(_quantities(header)) + sum(map(bool, header))

    def near_miss(self, header: Sequence[str]) -> NavigationLogError | None:
        foreign = {title.quantity for title in map(foreign_titles.recognise, header) if title}
        quantities = _quantities(header) | foreign
        if self.positions(header) or not (quantities & _TIMES and quantities & _WHEREABOUTS):
            return None
        return NavigationLogError(NAVIGATION)


def _quantities(header: Sequence[str]) -> set[Quantity]:
    return {title.quantity for title in map(titles.recognise, header) if title}


COLUMNS = _MetadataColumns((_FILENAME,))
LABEL_COLUMNS = Columns(
    (_FILENAME, "label|labels|label_name|class|concept"),
    ("label_hierarchy", "firstname|author", "lastname"),  # as in BIIGLE's report of image labels
    never=_PLACES,
)


def stated_in(row: Row, depth: str, height: str) -> Stated:
    """Read the metadata in a row of another tool's annotations, whose units are fixed.

    `depth` and `height` name the columns of the depth and of the height above the seabed.
    """
    return Stated(
        taken_at=row.clock_time("taken_at"),
        latitude=row.optional_number("lat"),
        longitude=row.optional_number("lng"),
        depth_m=row.optional_number(depth),
        height_m=row.optional_number(height),
    )


def parse(table: Table, answers: Answers) -> MarkedImages:
    """Read a table of metadata, or of the labels of whole images, which may have metadata too."""
    marked, remarks, tags, empty = MarkedImages(), RowRemarks(), [], 0
    layout = Layout(table, skipped={*table.positions.values(), *_not_about_images(table)})
    reader = RowReader(layout, answers, remarks)
    own_columns = _OwnColumns(table, layout)
    stated: dict[str, Stated] = {}
    for row in layout.rows():
        with row.reading():
            name = row.required("filename")
            credit = f"{row.words('firstname')} {row.words('lastname')}".strip()
            labels, path = row.names("label"), row.words("label_hierarchy")
            tags += [(name, lineage_of(path, label), credit) for label in labels]
            values, has_attributes = reader.read(row, name), own_columns.read(row, name)
            if values == Stated():
                empty += not labels and not has_attributes
            elif stated.setdefault(name, values) != values:
                raise InvalidInputError(f"{name} has had other values on an earlier line")
    marked.notes += layout.notes
    for name, own in own_columns.finish(remarks, marked.notes).items():
        marked.image(name).attributes = own
    marked.set_metadata(stated, remarks)
    marked.label_by([], tags)
    marked.left_out(empty, "rows without any value")
    return marked


def _not_about_images(table: Table) -> set[int]:
    """Return the positions of the columns in which BIIGLE or we keep our own books."""
    header = set(table.header)
    names = _BIIGLE_RECORDS if "imagelabelid" in header else set()
    if header >= {"scalesource", "overlapchecked"}:
        names = _RESULTS | {name for name in header if name.startswith("found:")}
        # Its area_m2 is only the usable part of an image.
        if "imageaream2" in header:
            names.add("aream2")
        names.add("volume")
    elif header >= {"scalesource", "sampledaream2"}:
        names = _RESULTS | _TIDY_RESULTS
    return {position for position, name in enumerate(table.header) if name in names}


class _OwnColumns:
    """Collects the images' attributes from the columns that hold nothing else."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        titled = {at: layout.full_title(at).removeprefix(attributes.PREFIX) for at in layout.others}
        self._names = attributes.distinct_names({at: t for at, t in titled.items() if t})
        self._untitled = [at for at, title in titled.items() if not title]
        self._has_labels = "label" in table.positions
        self._by_image: dict[str, Attributes] = {}
        self._unread: dict[str, None] = {}

    def read(self, row: Row, image: str) -> bool:
        """Take a row's attributes, and return whether it has any."""
        cells = {name: row.text_at(position) for position, name in self._names.items()}
        own = self._by_image.setdefault(image, {})
        for name, text in attributes.within_limits(cells).items():
            if own.setdefault(name, text) == text:
                continue
            if not self._has_labels:
                raise InvalidInputError(f"{image} has had another {name} on an earlier line")
            self._unread[name] = None  # it describes each label, and not the image
        for position in self._untitled:
            if row.text_at(position):
                self._unread[f"column {position + 1}, which has no title"] = None
        return any(cells.values())

    def finish(self, remarks: Remarks, notes: list[str]) -> dict[str, Attributes]:
        """Return the attributes by image, without fill values, and say which columns were kept."""
        by_image = {
            image: {name: text for name, text in own.items() if name not in self._unread}
            for image, own in self._by_image.items()
        }
        attributes.tidy(by_image, self._with_decimal_commas(), remarks)
        used = {name for own in by_image.values() for name in own}
        if kept := [name for name in self._names.values() if name in used]:
            notes.append(f"These columns were kept as attributes of the images: {', '.join(kept)}")
        if self._unread:
            notes.append(f"These columns were not read: {', '.join(self._unread)}")
        return {image: own for image, own in by_image.items() if own}

    def _with_decimal_commas(self) -> set[str]:
        """Return the attributes in which 1,2 would be a number, and not a list."""
        table, layout = self._table, self._layout
        if not self._names:
            return set()
        measured = Notation.NONE
        for quantity, column in layout.columns.items():
            if quantity != Quantity.TRANSECT:
                measured |= table.notations(column.position)[0]
        _, overall = table.notations(0)
        # Spreadsheets that separate by semicolon are the ones that write decimal commas.
        is_customary = table.delimiter == ";" and Notation.DECIMAL_POINT not in overall
        if is_customary or Notation.DECIMAL_COMMA in measured:
            return set(self._names.values())
        return {
            name
            for position, name in self._names.items()
            if Notation.DECIMAL_COMMA in table.notations(position)[0]
            and any(is_surely_decimal(own.get(name, "")) for own in self._by_image.values())
        }


def write_labels(_: Iterable[list[Mark]], context: Context) -> Iterator[str]:
    """Write a row for each label of a whole image, and each author who gave it."""
    yield from table_lines([("filename", "label", "author")])
    for name, facts in context.images.items():
        yield from table_lines((name, *tag) for tag in facts.tags or ())
