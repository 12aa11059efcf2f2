"""The Results table of ImageJ and Fiji, whose column Label holds the image's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations import circle_csv, coordinates
from benthoscope.formats.declaration import TableReader
from benthoscope.formats.marks import Mark, MarkedImages, View
from benthoscope.formats.questions import Answers
from benthoscope.formats.tables import Columns, NearMissError, Row, Table
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.labels.lineages import plain

_MEASURES = {"area", "mean", "xm", "bx", "slice", "counter", "perim", "feret", "intden"}
# The ROI Manager names a selection by its place, and tells namesakes apart by a number.
_NUMBERS_IN_A_NAME = re.compile(r"(^|-)[\d-]+$")
_UNITS = Question(
    name="imagej-units",
    text="ImageJ gives places in the units of an image's scale, if one is set. What are these in?",
    choices={"pixels": "pixels, as no scale was set", "scaled": "other units, such as centimetres"},
)


@dataclass(frozen=True)
class _Results(Columns):
    def lacking(self, header: Sequence[str]) -> list[str]:
        return super().lacking(header) if self._are_measures(header) else list(self.required)

    def near_miss(self, header: Sequence[str]) -> NearMissError | None:
        if not (self._are_measures(header) and _MEASURES & set(header)):
            return None
        return NearMissError(
            "it looks like results from ImageJ, but does not name their images. Tick Display label "
            "under Analyze > Set Measurements, or add a column called filename"
        )

    def _are_measures(self, header: Sequence[str]) -> bool:
        # The first column numbers the rows, and has no title.
        is_typical = header[:1] == [""] or bool(_MEASURES & set(header))
        return is_typical and coordinates.found_in(self.positions(header)) is not None


def parse(table: Table, answers: Answers) -> MarkedImages:
    places = coordinates.coordinates_of(table, answers)
    if not _shows_pixels(table, places) and answers.to(_UNITS) != "pixels":
        raise InvalidInputError(
            "its places are not in pixels. Remove the scale under Analyze > Set Scale, "
            "and measure again"
        )
    # ImageJ shows an image as it is stored, whatever its EXIF orientation.
    marked = MarkedImages(view=View.STORED)
    for row in table:
        with row.reading():
            image, _, selection = row.required("label").partition(":")
            # Other programs number their rows in the same way, and have classes in this column.
            if _MEASURES.isdisjoint(table.header) and not looks_like_image(image):
                raise InvalidInputError("no column names the images. Add one called filename")
            marked.add(Mark.at(image, places.geometry(row), label=_label(row, selection)))
    return marked


def _shows_pixels(table: Table, places: coordinates.Coordinates) -> bool:
    """Return whether boxes or places are whole or half numbers, as only pixels are throughout."""
    for row in table:
        with row.reading():
            if not all((2 * row.number(name)).is_integer() for name in places.columns):
                return False
    return True


def _label(row: Row, selection: str) -> str:
    """Return the class that was added to the table, or else the selection's name or counter."""
    if row.has("class"):
        return row.words("class")
    name = _NUMBERS_IN_A_NAME.sub("", selection.partition(":")[0].strip())
    return plain(name) or (f"counter {row.words('counter')}" if row.has("counter") else "")


_COLUMNS = _Results(("label",), (*coordinates.COLUMNS, "|".join(circle_csv.CLASSES), "counter"))
READERS = [TableReader("imagej", "ImageJ results table", _COLUMNS, parse)]
