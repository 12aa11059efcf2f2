"""CoralNet's table of annotations, which has a row for each sample point."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Content, Format
from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.declaration import Annotations, TableReader, Writer
from benthoscope.formats.marks import AnnotatedImage, Context, ImageFacts, Mark, MarkedImages
from benthoscope.formats.questions import Answers
from benthoscope.formats.sample_points import UNNAMED
from benthoscope.formats.tables import Cell, Columns, Row, Table, simplified, table_lines
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import listed
from benthoscope.metadata import attributes
from benthoscope.metadata.checks import Remarks, Stated
from benthoscope.metadata.fill_values import number_in
from benthoscope.wording import counted

_ROBOT = "robot"
# Alleviate is the robot too, where it was sure enough for CoralNet to ask nobody.
_MACHINES = {_ROBOT, "alleviate"}
_MAX_CODE, _MAX_POINTS_OF_AN_IMAGE = 10, 1000
_OWN_COLUMNS = {"name", "labelcode", "labelid", "machinesuggestion1", "dateannotated"}
_POSITION = ("Transect", "Latitude", "Longitude")
_OF_A_POINT = ("Row", "Column", "Label")
_OF_AN_ANSWER = ("Annotator", "Date annotated", "Machine suggestion 1", "Machine confidence 1")
_PEOPLE = "people"
_ANNOTATORS = Question(
    name="annotators",
    text="The file has the robot's suggestions, but no column Annotator to show which labels are "
    "the robot's. Export it with that column, or say whose the labels are.",
    choices={
        _PEOPLE: "people have confirmed all of them",
        _ROBOT: "take those that equal the first suggestion for the robot's",
    },
)


@dataclass(frozen=True)
class _CoralNetColumns(Columns):
    """Other tables have rows and columns too, so one of CoralNet's own titles is needed."""

    def lacking(self, header: Sequence[str]) -> list[str]:
        return super().lacking(header) or (["name"] if _OWN_COLUMNS.isdisjoint(header) else [])


COLUMNS = _CoralNetColumns(
    ("name|filename|image name|image|file", "row", "column|col"),
    (
        *("label|label code|label name|short code|code", "label id", "annotator"),
        *("date annotated", "machine suggestion 1", "machine confidence 1"),
    ),
)


def parse(table: Table, answers: Answers) -> MarkedImages:
    marked, of_images = MarkedImages(sampled_in="CoralNet"), _ImageColumns(table)
    names_annotators = "annotator" in table.positions
    for row in table:
        # Outside the block below, since this may ask a question that is not about one line.
        is_robots = not names_annotators and _may_be_the_robots(row, answers)
        with row.reading():
            name = sys.intern(row.required("name"))
            marked.add_sample_point(_point(row, name, is_robots))
            of_images.read(row, name)
    if not marked.sample_points:
        raise InvalidInputError("it has CoralNet's columns, but no points")
    of_images.give_to(marked)
    if not names_annotators and answers.given(_ANNOTATORS) is None:
        marked.notes.append(
            "The file has no column Annotator, so its labels are taken as people's. CoralNet's "
            "exports also hold its robot's labels, which only that column tells apart"
        )
    return marked


def _may_be_the_robots(row: Row, answers: Answers) -> bool:
    is_suggested = row.has("machine suggestion 1") and _suggestion_agrees(row)
    return is_suggested and answers.to(_ANNOTATORS) == _ROBOT


def _suggestion_agrees(row: Row) -> bool:
    # A suggestion is a code, so beside a label's number nothing shows that it is another.
    label = row.text("label").casefold()
    return not label or label == row.text("machine suggestion 1").casefold()


def _point(row: Row, name: str, is_robots: bool) -> Mark:
    # A code such as NA is a label like any other.
    label, author = row.words("label"), row.words("annotator")
    if not label and row.has("label id"):
        label = f"CoralNet label {row.number('label id'):.0f}"
    is_robots = is_robots or author.casefold() in _MACHINES
    score = None
    if is_robots and _suggestion_agrees(row) and row.has("machine confidence 1"):
        score = min(max(row.number("machine confidence 1") / 100, 0), 1)
    return Mark.drawn(
        name,
        Shape.POINT,
        (_pixels(row, "column"), _pixels(row, "row")),
        label=sys.intern(label),
        score=score,
        author=sys.intern(author or (_ROBOT if is_robots else "")),
        author_kind=AgentKind.MODEL if is_robots else AgentKind.IMPORTED,
        made_at=row.time("date annotated"),
    )


def _pixels(row: Row, name: str) -> float:
    """CoralNet has whole pixels, so 1.252 is a fraction only if its column has others."""
    number = row.number(name)
    if not number.is_integer() and not row.table.notations(row.table.positions[name])[0]:
        raise InvalidInputError(
            f"{name} is {row.text(name)}, but should be whole pixels without a thousands separator"
        )
    return number


class _ImageColumns:
    """Collects what the rows repeat about each image, such as its site.

    CoralNet keeps all of it as free text. What is no transect or position becomes an attribute.
    """

    def __init__(self, table: Table) -> None:
        titled = {
            at: title.removeprefix(attributes.PREFIX)
            for at, title in enumerate(table.titles)
            if title and at not in table.positions.values()
            if not table.header[at].startswith(("machinesuggestion", "machineconfidence"))
        }
        self._names = attributes.distinct_names(titled)
        self._by_image: dict[str, dict[str, str]] = {}
        self._varying: dict[str, None] = {}

    def read(self, row: Row, image: str) -> None:
        own = self._by_image.setdefault(image, {})
        for at, name in self._names.items():
            if (text := row.text_at(at)) and own.setdefault(name, text) != text:
                self._varying[name] = None

    def give_to(self, marked: MarkedImages) -> None:
        remarks, stated = Remarks(), {}
        by_image = {
            image: attributes.within_limits(
                {name: text for name, text in own.items() if name not in self._varying}
            )
            for image, own in self._by_image.items()
        }
        attributes.tidy(by_image, self._names.values(), remarks)
        for image, own in by_image.items():
            stated[image] = _take_stated(own)
            marked.images[image].attributes = own or None
        marked.set_metadata(stated, remarks)
        if kept := attributes.columns_of(by_image.values()).values():
            marked.notes.append(
                f"These columns were kept as attributes of the images: {', '.join(kept)}"
            )
        if self._varying:
            marked.notes.append(f"These columns were not read: {', '.join(self._varying)}")


def _take_stated(own: dict[str, str]) -> Stated:
    """Move an image's transect, and its position if that is in degrees, out of its attributes."""
    names = {simplified(name): name for name in own}
    stated = Stated(transect=own.pop(names["transect"]) if "transect" in names else None)
    position = [names.get(title, "") for title in ("latitude", "longitude")]
    latitude, longitude = (number_in(own.get(name, "")) for name in position)
    if latitude is not None and longitude is not None:
        stated.latitude, stated.longitude = latitude, longitude
        for name in position:
            del own[name]
    return stated


def write(points: Annotations, context: Context) -> Iterator[str]:
    """Write the table as CoralNet exports it, where the annotator shows what is a machine's."""
    return table_lines(_exported_rows(points, context))


def _exported_rows(points: Annotations, context: Context) -> Iterator[Sequence[Cell]]:
    columns = attributes.columns_of(facts.attributes or {} for facts in context.images.values())
    taken = ("Name", *_OF_A_POINT, *_OF_AN_ANSWER, "Label code", "Label ID")
    titles = attributes.titles_for(columns.values(), taken)
    # Each of these is a column either from the attributes or from the metadata, never twice.
    position = [title for title in _POSITION if simplified(title) not in columns]
    yield "Name", *titles, *position, *_OF_A_POINT, *_OF_AN_ANSWER
    code_of, by_machines = cache(partial(_code, context=context)), 0
    for image in context.each_image(points):
        metadata = image.facts.metadata
        stated = metadata.transect, metadata.latitude, metadata.longitude
        known = dict(zip(_POSITION, stated, strict=True))
        own = {k: str(v) for k, v in known.items() if v is not None}
        cells = attributes.cells_of(own | (image.facts.attributes or {}), columns)
        of_image = image.name, *cells, *map(known.get, position)
        for mark, *_ in image.annotations:
            code = code_of(mark.label)
            yield *of_image, *_pixel(mark, image.facts), code, *_answer_cells(mark, code)
            by_machines += bool(mark.label) and mark.is_a_prediction
    if by_machines:
        context.notes.append(
            f"The file has a machine's label for {counted(by_machines, 'point')}, which its column "
            "Annotator shows. CoralNet takes every uploaded label as confirmed, so upload the "
            f"format {Format.CORALNET_UPLOAD} instead"
        )


def _answer_cells(mark: Mark, code: str) -> tuple[Cell, ...]:
    if not mark.label:
        return None, None, None, None
    made_at = mark.made_at.isoformat(" ", "seconds") if mark.made_at else None
    if not mark.is_a_prediction:
        return mark.author or UNNAMED, made_at, None, None
    author = mark.author if mark.author.casefold() in _MACHINES else _ROBOT
    return author, made_at, code, None if mark.score is None else round(100 * mark.score)


def write_for_upload(points: Annotations, context: Context) -> Iterator[str]:
    """Write the points with people's labels only."""
    yield from table_lines([("Name", *_OF_A_POINT)])
    code_of = cache(partial(_code, context=context))
    by_machines, codes, crowded = 0, set(), []
    for image in context.each_image(points):
        yield from table_lines(
            (image.name, *_pixel(mark, image.facts), code_of(_persons_label(mark)))
            for mark, *_ in image.annotations
        )
        codes |= {code_of(_persons_label(mark)) for mark, *_ in image.annotations}
        by_machines += _count_by_machines(image)
        if len(image.annotations) > _MAX_POINTS_OF_AN_IMAGE:
            crowded.append(image.name)
    if by_machines:
        context.notes.append(
            f"Left the label empty for {counted(by_machines, 'point')} that only a machine has "
            "labelled, since CoralNet would take it as confirmed"
        )
    if long := sorted(code for code in codes if len(code) > _MAX_CODE):
        context.notes.append(
            f"CoralNet takes codes of {_MAX_CODE} characters at most. Give each of these labels "
            f"its code as a synonym: {listed(long)}"
        )
    if crowded:
        context.notes.append(
            f"CoralNet takes {_MAX_POINTS_OF_AN_IMAGE:,} points an image at most, and these have "
            f"more: {listed(crowded)}"
        )


def _persons_label(mark: Mark) -> str:
    return "" if mark.is_a_prediction else mark.label


def _count_by_machines(image: AnnotatedImage) -> int:
    return sum(bool(mark.label) and mark.is_a_prediction for mark, *_ in image.annotations)


def _code(name: str, context: Context) -> str:
    """Return a label's name, or its first synonym that is short enough if the name is not."""
    synonyms = context.labels[name].synonyms if name in context.labels else ()
    return next((code for code in (name, *synonyms) if len(code) <= _MAX_CODE), name)


def _pixel(mark: Mark, facts: ImageFacts) -> tuple[int, int]:
    """Return the row and the column of the image's pixel that is nearest."""
    width, height = facts.size or (sys.maxsize, sys.maxsize)
    return min(round(mark.y), height - 1), min(round(mark.x), width - 1)


READERS = [TableReader("coralnet", "CoralNet table of points", COLUMNS, parse)]
WRITER = Writer(
    format=Format.CORALNET,
    title="CoralNet points",
    description="One row a sample point, as CoralNet exports them, with who labelled it",
    ending="coralnet.csv",
    write_text=write,
    content=Content.SAMPLE_POINTS,
)
UPLOAD_WRITER = Writer(
    format=Format.CORALNET_UPLOAD,
    title="CoralNet upload",
    description="The points with people's labels only, to upload to CoralNet",
    ending="coralnet-upload.csv",
    write_text=write_for_upload,
    content=Content.SAMPLE_POINTS,
)
