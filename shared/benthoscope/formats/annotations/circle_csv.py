"""Plain tables of points, circles or boxes. Our own has filename, x, y, r, score and label."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from benthoscope import json_text
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Format
from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats.annotations import coordinates, coralnet, tracks
from benthoscope.formats.annotations.coordinates import Coordinates, Meaning
from benthoscope.formats.copies.tracing import view_question
from benthoscope.formats.declaration import (
    Annotations,
    FolderReader,
    TableReader,
    TextReader,
    Writer,
)
from benthoscope.formats.descriptions import described, names_in, tags_cell
from benthoscope.formats.documents import head_of, text_of
from benthoscope.formats.marks import Context, Mark, MarkedImages, View, by_label, in_hundredths
from benthoscope.formats.questions import Answers
from benthoscope.formats.sample_points import as_sample_point, keep_one_label_each
from benthoscope.formats.tables import (
    DELIMITERS,
    Cell,
    Columns,
    NearMissError,
    Row,
    Table,
    table_in,
    table_lines,
)
from benthoscope.geometry.shapes import SHAPES_BY_NAME, Disc, Geometry, Shape
from benthoscope.images.file_kinds import looks_like_image
from benthoscope.labels.lineages import plain

_TITLE = "table of points, circles or boxes"
_PLAIN = ("filename", "x", "y", "r", "score", "label")
_FURTHER = ("region_id", "author", "author_kind", "shape", "outline")
_DESCRIPTIONS = ("tags", "note", "outline_source")
_SIZES = ("length_cm", "width_cm", "area_cm2", "is_cut_off", "drawn_length_mm")
_IMAGES = (
    *("filename", "image_filename", "image_file", "image_name", "image_path", "file_path", "file"),
    *("image", "img", "img_name", "img_path", "photo", "photo_name", "picture", "path"),
    *("frame_name", "image_id", "photo_id"),
)
CLASSES = (
    *("class", "class_name", "label_name", "labels", "species", "taxon", "taxa", "scientific_name"),
    *("concept", "category", "category_name", "morphospecies", "morphotype", "otu", "organism"),
    *("animal", "type", "class_id", "category_id"),
)
# keras-retinanet's table has these columns, and no header.
_RETINANET = ("filename", "xmin", "ymin", "xmax", "ymax", "label")
_ROBOFLOW_TABLE = "_annotations.csv"
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_SAMPLED_ROWS = 200
# A row with more filled cells may be a header, which would say what the columns mean.
_MAX_CELLS_OF_A_TITLE = 2
# As many points on each of several images are a design for sampling, and no chance.
_MIN_SAMPLE_POINTS, _MIN_SAMPLED_IMAGES = 10, 3
_OF_A_CAMERA = {"z", "depth", "altitude", "heading", "yaw", "pitch", "roll"}
_POINTS = Question(
    name="points",
    text="These points may not be animals. What do they mark?",
    choices={
        "animals": "animals or other objects, with one point for each",
        "samples": "places that sample the seabed to estimate cover",
        "camera": "positions of the camera",
    },
)
_OF_THE_REPORT = "notcountedbecause"
_AND = "; "
_NOT_FOLLOWED = "-1"  # a tracker's id for what belongs to no track


@dataclass(frozen=True)
class _PlainColumns(Columns):
    """The image's name, and any set of columns that gives a place."""

    def lacking(self, header: Sequence[str]) -> list[str]:
        positions = self.positions(header)
        # FathomNet's table has x, y, width and height too, and leaves no doubt what they mean.
        is_fathomnet = {"concept", "image", "x", "y", "width", "height"} <= set(header)
        is_coralnet = not coralnet.COLUMNS.lacking(header)
        if is_fathomnet or is_coralnet or not set(self.never).isdisjoint(header):
            positions = {}
        lacking = [] if {"filename", "name"} & positions.keys() else ["filename"]
        if coordinates.found_in(positions) is None:
            lacking.append("x and y or the corners of a box")
        return lacking

    def likeness(self, header: Sequence[str]) -> tuple[float, int]:
        return 2 - len(self.lacking(header)), len(self.positions(header))

    def near_miss(self, header: Sequence[str]) -> NearMissError | None:
        if _OF_THE_REPORT not in header:
            return None
        return NearMissError(
            "it is the report's table of annotations, which lacks their outlines. To move "
            "annotations, export them from their volume"
        )


COLUMNS = _PlainColumns(
    ("|".join(_IMAGES), "x"),
    (
        *coordinates.COLUMNS,
        *("label", *CLASSES, "name", "score", "confidence|conf|probability"),
        *("region_id", "author|annotator|observer", "author_kind", "shape", "outline"),
        *("track_id", "track", "via_track", "animal_id"),
        *("image_width|img_width", "image_height|img_height"),
        *_DESCRIPTIONS,
    ),
    never=(_OF_THE_REPORT, "pointmediakey", "pointmediapathbest"),  # the last two from SQUIDLE+
)


def write_circles(marks: Iterable[Mark]) -> Iterator[str]:
    """Write the plain table. If any mark has a track, each row gets one."""
    marks = list(marks)
    if not any(mark.track for mark in marks):
        return table_lines([_PLAIN, *map(_circle_cells, marks)])
    numbers = tracks.TrackNumbers(start=1)
    rows = ((*_circle_cells(mark), numbers.of(mark)) for mark in marks)
    return table_lines([(*_PLAIN, "track"), *rows])


def write(annotations: Annotations, context: Context) -> Iterator[str]:
    """Write a row for each label of each annotation."""
    return table_lines(_rows(annotations, context))


def _rows(annotations: Annotations, context: Context) -> Iterator[Sequence[Cell]]:
    has_tracks, names_animals = context.has_tracks, context.names_animals
    of_tracks = ("track_id", "via_track") if has_tracks else ()
    of_animals = ("animal_id",) if names_animals else ()
    yield *_PLAIN, *_FURTHER, "triage_confidence", *_DESCRIPTIONS, *_SIZES, *of_tracks, *of_animals
    for annotation in annotations:
        for marks in by_label(annotation):
            mark, names, kinds = marks[0], [], []
            for each in marks:
                if each.author:
                    names.append(each.author)
                    kinds.append(each.author_kind)
            authors, outline = (_AND.join(names), _AND.join(kinds)), _outline_cell(mark)
            further = mark.group, *authors, mark.shape, outline, mark.triage_confidence
            track = (mark.track, int(all(each.via_track for each in marks))) if has_tracks else ()
            animal = (mark.animal,) if names_animals else ()
            yield *_circle_cells(mark), *further, *_detail_cells(mark), *track, *animal


def _detail_cells(mark: Mark) -> tuple[Cell, ...]:
    said = tags_cell(mark) if mark.tags else "", mark.note, mark.outline_source
    if size := mark.size:
        outlined = size.length_cm, size.width_cm, size.area_cm2, int(size.is_cut_off)
        return *said, *outlined, mark.drawn_length_mm
    return *said, None, None, None, None, mark.drawn_length_mm


def _circle_cells(mark: Mark) -> tuple[Cell, ...]:
    score = None if mark.score is None else round(mark.score, 6)
    return mark.filename, *in_hundredths((mark.x, mark.y, mark.r)), score, mark.label


def _outline_cell(mark: Mark) -> str:
    if mark.other_geometry and mark.other_geometry.has_outline:
        return json_text.spaced(in_hundredths(mark.other_geometry.points))
    return ""


def parse(table: Table, answers: Answers) -> MarkedImages:
    places = coordinates.coordinates_of(table, answers)
    is_ours = places.columns == ("x", "y", "r")
    marked = MarkedImages(view=None)
    if is_ours:
        # Programs write this format in stored pixels, so nobody is asked.
        marked.view = View(answers.given(view_question()) or View.STORED)
    marked.in_fractions = coordinates.are_fractions(table, places, answers)
    image, label, score = _image_column(table), _label_column(table), _score_column(table)
    authors = cache(_authors)
    # In other tables, a track may be the vehicle's.
    track = "track" if is_ours and "track_id" not in table.positions else "track_id"
    sizes, lists_empty_images = coordinates.StatedSizes(table, places), False
    is_described = not table.positions.keys().isdisjoint(_DESCRIPTIONS)
    for row in table:
        with row.reading():
            name = sys.intern(row.required(image))
            if (
                not row.has(label)
                and places.is_blank(row)
                and looks_like_image(PurePosixPath(name).name)
            ):
                marked.image(name)
                lists_empty_images = True
                continue
            place, group = _place(row, places), row.text("region_id")
            said: dict[str, Any] = {"score": row.optional_number(score)}
            if row.has(track) and row.text(track) != _NOT_FOLLOWED:
                said["track"] = row.text(track)
                said["via_track"] = row.text("via_track").casefold() in ("1", "1.0", "true")
            if is_ours and row.has("animal_id"):
                said["animal"] = row.text("animal_id")
            said |= {"label": sys.intern(row.words(label)), "group": group}
            if is_described and any(map(row.text, _DESCRIPTIONS)):
                tags = names_in(row.text("tags")) if row.has("tags") else ()
                # R writes NA into every empty cell.
                note = "" if row.text("note") == "NA" else row.text("note")
                said |= described(tags, note, row.text("outline_source"))
            for author, kind in authors(row.text("author"), row.text("author_kind"), bool(group)):
                marked.add(Mark.at(name, *place, **said, author=author, author_kind=kind))
            sizes.note(row, marked.marks[-1])
    if places.meaning == Meaning.POINT:
        _set_other_points_aside(table, places, marked, answers)
    if lists_empty_images and not marked.sample_points:
        for facts in marked.images.values():
            facts.is_reviewed = True
    sizes.give_to(marked)
    tracks.drop_false_tracks(marked, ids_are_animals=is_ours)
    if table.unused and not is_ours:
        marked.notes.append(f"These columns were not read: {', '.join(table.unused)}")
    return marked


def _first_cells(table: Table, column: str) -> list[str]:
    return [row.text(column) for row in islice(table, _SAMPLED_ROWS) if row.has(column)]


def _image_column(table: Table) -> str:
    """Return the column that names the images. One called name may hold classes instead."""
    if "filename" in table.positions:
        return "filename"
    names = _first_cells(table, "name")
    if names and not any(looks_like_image(PurePosixPath(name).name) for name in names):
        raise InvalidInputError("no column names the images. Add one, or call it filename")
    return "name"


def _label_column(table: Table) -> str:
    """Return the column of labels. Where a class has a number and a name, that is the name's."""
    offered = ["label", *CLASSES, *(["name"] if "filename" in table.positions else [])]
    present = [column for column in offered if column in table.positions] or ["label"]
    if present[0] == "label":
        return "label"
    worded = (c for c in present if not all(map(_NUMBER.fullmatch, _first_cells(table, c))))
    return next(worded, present[0])


def _score_column(table: Table) -> str:
    """Return the column of scores. A person's confidence, such as "high", is none."""
    is_numeric = all(map(_NUMBER.fullmatch, _first_cells(table, "confidence")))
    return "confidence" if is_numeric and "score" not in table.positions else "score"


def _place(row: Row, places: Coordinates) -> tuple[Geometry, Disc]:
    """Return the row's shape and its circle. Where the row states a circle too, that stays."""
    name = row.text("shape").casefold()
    is_round = places.meaning in (Meaning.CIRCLE, Meaning.CENTRE_AND_DIAMETER)
    if name in ("", Shape.POINT) and is_round and not row.has(places.columns[2]):
        places = Coordinates(Meaning.POINT, places.columns[:2])
    elif name == Shape.LINE and places.meaning == Meaning.TWO_POINTS:
        places = replace(places, meaning=Meaning.LINE)
    geometry = places.geometry(row)
    circle = geometry.circle
    # Other tables have a column called shape too, with other things in it.
    if name in ("", Shape.CIRCLE) or ("outline" not in row.table.positions and name != Shape.POINT):
        return geometry, circle
    if name not in SHAPES_BY_NAME:
        raise InvalidInputError(f"the shape {name[:40]} is none of {', '.join(Shape)}")
    if name != Shape.POINT:
        outline = Geometry.checked(SHAPES_BY_NAME[name], row.numbers("outline"))
        if outline.has_outline:
            return outline, circle if geometry.shape == Shape.CIRCLE else outline.circle
    return Geometry(Shape.POINT, (circle.x, circle.y)), circle


def _set_other_points_aside(
    table: Table, places: Coordinates, marked: MarkedImages, answers: Answers
) -> None:
    """Ask about points that look like those for cover, or like the positions of a camera."""
    counts = [len(marks) for marks in marked.by_image().values()]
    is_regular = (
        len(counts) >= _MIN_SAMPLED_IMAGES and min(counts) == max(counts) >= _MIN_SAMPLE_POINTS
    )
    is_a_path = set(counts) == {1} and not marked.label_names() and _OF_A_CAMERA & set(table.header)
    is_open = is_regular or is_a_path or "row" in places.columns
    answer = (answers.to if is_open else answers.given)(_POINTS)
    if answer == "camera":
        raise InvalidInputError(
            "positions of the camera must not be counted as animals. To import them as metadata, "
            "call their columns latitude and longitude"
        )
    if answer == "samples":
        marked.sample_points, marked.marks = [*map(as_sample_point, marked.marks)], []
        marked.sampled_in = "a table"
        keep_one_label_each(marked)


def _authors(author_cell: str, kind_cell: str, has_id: bool) -> list[tuple[str, AgentKind]]:
    """Return the name and the kind of each author that a row names."""
    kinds = [kind.strip() for kind in kind_cell.casefold().split(";")]
    names = plain(author_cell).split(_AND)
    if len(names) != len(kinds) or not has_id:
        # An author who cannot be told from the others must not lend a machine a person's name.
        names, kinds = [plain(author_cell)], [min(kinds, key=lambda kind: kind == "person")]
    known = {str(kind): kind for kind in AgentKind}
    return [(n, known.get(kind, AgentKind.IMPORTED)) for n, kind in zip(names, kinds, strict=True)]


def _retinanet_start(head: str) -> tuple[str, int] | None:
    """Return the separator of a table without a header, and the number of rows above it.

    Its first row has an image, its box if any, and a class.
    """
    for delimiter in DELIMITERS:
        rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
        has_title = False
        for index, row in enumerate(islice(rows, _SAMPLED_ROWS)):
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            if looks_like_image(PurePosixPath(cells[0]).name):
                is_empty = not any(cells[1:]) and not has_title
                has_box = all(map(_NUMBER.fullmatch, cells[1:5]))
                is_whole = len(cells) >= len(_RETINANET) and not any(cells[len(_RETINANET) :])
                if is_whole and (has_box or is_empty):
                    return delimiter, index
                break
            if sum(map(bool, cells)) > _MAX_CELLS_OF_A_TITLE:
                break
            has_title = True
    return None


def _parse_retinanet(data: bytes, answers: Answers) -> MarkedImages:
    delimiter, title_rows = _retinanet_start(head_of(data)) or (",", 0)
    columns = ", ".join(_RETINANET)
    with naming(f"without a header, its columns were taken for {columns}"):
        marked = parse(
            Table.without_header(text_of(data), delimiter, _RETINANET, title_rows), answers
        )
    marked.notes.append(f"The table has no header, so its columns were taken for {columns}")
    return marked


def _roboflow_tables(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {n: data for n, data in files.items() if PurePosixPath(n).name == _ROBOFLOW_TABLE}


def _parse_roboflow(files: Mapping[str, bytes], answers: Answers) -> MarkedImages:
    """Read an export that has a table for each of train, valid and test."""
    whole = MarkedImages(view=None)
    for name, data in _roboflow_tables(files).items():
        with naming(name):
            if _retinanet_start(head_of(data)):
                part = _parse_retinanet(data, answers)
            else:
                part = parse(table_in(data, {_TITLE: COLUMNS}), answers)
            if shared := whole.images.keys() & part.images.keys():
                raise InvalidInputError(f"another table has the image {min(shared)} too")
            if whole.marks and part.marks and whole.in_fractions != part.in_fractions:
                raise InvalidInputError("another table has its places in other units")
        whole.in_fractions |= part.in_fractions
        whole.images |= part.images
        whole.marks += part.marks
        whole.notes += [note for note in part.notes if note not in whole.notes]
    if not whole.images:
        raise InvalidInputError(f"it holds no table with rows that is called {_ROBOFLOW_TABLE}")
    return whole


READERS = [
    TableReader("csv", _TITLE, COLUMNS, parse),
    TextReader("csv", _TITLE, lambda head: bool(_retinanet_start(head)), _parse_retinanet),
    FolderReader("csv", _TITLE, {".csv"}, lambda f: bool(_roboflow_tables(f)), _parse_roboflow),
]
WRITER = Writer(
    format=Format.CSV,
    title="CSV",
    description="One row a circle, for a spreadsheet or R",
    ending="csv",
    write_text=write,
    holds_tracks=True,
    holds_tags=True,
    holds_details=True,
    holds_points=True,
)
