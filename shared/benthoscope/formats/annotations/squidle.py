"""SQUIDLE+'s CSV export. Coordinates are shares of the image's size."""

from collections.abc import Sequence
from typing import Any

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.declaration import TableReader
from benthoscope.formats.marks import Mark, MarkedImages, View
from benthoscope.formats.metadata_csv import stated_in
from benthoscope.formats.names import is_url, name_in_url
from benthoscope.formats.questions import Answers
from benthoscope.formats.sample_points import as_sample_point, keep_one_label_each
from benthoscope.formats.tables import Columns, Row, Table
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.labels.lineages import lineage_of
from benthoscope.metadata.checks import Stated

COLUMNS = Columns(
    (
        "point.x",
        "point.y",
        "point.media.key|point.media.path_best",
        "label.name|label.lineage_names",
    ),
    (
        *("point.id", "point.media.path_best", "point.polygon", "point.data.polygon"),
        *(
            "point.is_targeted|is_targeted",
            "label.lineage_names",
            "likelihood",
            "updated_at|created_at",
        ),
        *("user.first_name", "user.last_name", "user.username"),
        "taken_at|point.pose.timestamp|point.media.timestamp_start",
        *("lat|point.pose.lat", "lng|point.pose.lon", "point.pose.dep", "point.pose.alt"),
    ),
)
NAME = "SQUIDLE+"
_POINTS = Question(
    name="points",
    text="The export does not say whether its points mark animals, or are sample points for "
    "estimating cover. Export it with the column point.is_targeted, or say which they are.",
    choices={
        "animals": "somebody placed each one on an animal",
        "samples": "they were placed at random or on a grid, to estimate cover",
    },
)
# Spreadsheets translate these words.
_TRUE = {"true", "t", "yes", "1", "1.0", "wahr", "vrai", "verdadero"}
_FALSE = {"false", "f", "no", "0", "0.0", "falsch", "faux", "falso"}


def point_mark(filename: str, x: float, y: float, offsets: Sequence[float], **more: Any) -> Mark:
    """Return the mark of a point, or of the polygon that is given as offsets from that point."""
    numbers = [(x, y)[index % 2] + offset for index, offset in enumerate(offsets)] or [x, y]
    if not all(-1 <= number <= 2 for number in numbers):
        raise InvalidInputError("the point is not given in shares of the image, from 0 to 1")
    geometry = Geometry.checked(Shape.POLYGON, numbers)
    if geometry.shape == Shape.POLYGON:
        geometry = Geometry.of_outline(geometry.points)
    return Mark.at(filename, geometry, **more)


def parse(table: Table, answers: Answers) -> MarkedImages:
    # SQUIDLE+'s own client turns an image by its EXIF orientation, as a browser does.
    marked = MarkedImages(in_fractions=True, view=View.UPRIGHT, sampled_in=NAME)
    lineages, of_sample_points, tags = [], [], []
    stated: dict[str, Stated] = {}
    unlabelled = 0
    for row in table:
        with row.reading():
            is_sample = _is_sample(row)
        if is_sample is None:
            is_sample = (answers.to if row.has("label.name") else answers.given)(
                _POINTS
            ) == "samples"
        with row.reading():
            name = _image(row, marked)
            if name not in stated:
                stated[name] = stated_in(row, "point.pose.dep", "point.pose.alt")
            lineage = lineage_of(row.words("label.lineage_names"), row.words("label.name"))
            if is_sample:
                marked.add_sample_point(as_sample_point(_mark(row, name, offsets=())))
                of_sample_points.append(lineage if row.has("label.name") else ())
            elif not row.has("label.name"):
                unlabelled += 1
            elif not row.has("point.x") and not row.has("point.y"):
                tags.append((name, lineage, _author(row)))
            else:
                marked.marks.append(_mark(row, name, _offsets(row)))
                lineages.append(lineage)
    marked.set_metadata(stated)
    marked.label_by(lineages, tags, of_sample_points)
    keep_one_label_each(marked)
    marked.left_out(unlabelled, "points that nobody has labelled")
    return marked


def _is_sample(row: Row) -> bool | None:
    """Return whether a row is a sample point, or None if the file does not say."""
    if not row.has("point.x"):
        return False
    if not row.has("point.is_targeted"):
        # Nobody outlines a place that was drawn at random.
        return False if _offsets(row) else None
    word = row.text("point.is_targeted")
    if word.casefold() not in _TRUE | _FALSE:
        raise InvalidInputError(f"point.is_targeted is {word[:40]!r}, not True or False")
    return word.casefold() in _FALSE


def _offsets(row: Row) -> list[float]:
    polygons = (c for c in ("point.polygon", "point.data.polygon") if row.has(c))
    return next(filter(None, map(row.numbers, polygons)), [])


def _image(row: Row, marked: MarkedImages) -> str:
    key, url = row.required("point.media.key"), row.text("point.media.path_best")
    name = name_in_url(key) if is_url(key) else key
    facts = marked.images.get(name)
    if facts is None:
        facts = marked.image(name)
        facts.url = url if is_url(url) else None
    elif facts.url and is_url(url) and facts.url.partition("?")[0] != url.partition("?")[0]:
        raise InvalidInputError(f"two images have the key {name}; export them apart")
    return name


def _author(row: Row) -> str:
    name = f"{row.words('user.first_name')} {row.words('user.last_name')}".strip()
    return name or row.words("user.username")


def _mark(row: Row, name: str, offsets: Sequence[float]) -> Mark:
    return point_mark(
        name,
        row.number("point.x"),
        row.number("point.y"),
        offsets,
        score=row.optional_number("likelihood"),
        author=_author(row),
        made_at=row.time("updated_at"),
        group=row.text("point.id"),
    )


READERS = [TableReader("squidle", "SQUIDLE+ export", COLUMNS, parse)]
