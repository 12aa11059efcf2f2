"""Our own table, with the columns filename, x, y, r, score and label."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Context, Mark, MarkedImages, by_label
from benthoscope.formats.tables import Cell, Columns, Row, Table, table_lines
from benthoscope.geometry.shapes import Shape, checked

_PLAIN = ("filename", "x", "y", "r", "score", "label")
_FURTHER = ("region_id", "author", "author_kind", "shape", "outline")
COLUMNS = Columns(_PLAIN[:4], (*_PLAIN[4:], *_FURTHER))
_AND = "; "


def write_circles(marks: Iterable[Mark]) -> Iterator[str]:
    yield from table_lines([_PLAIN])
    yield from table_lines(map(_circle_cells, marks))


def write(annotations: Iterable[list[Mark]], _: Context) -> Iterator[str]:
    """A row for each label of each annotation."""
    yield from table_lines([(*_PLAIN, *_FURTHER, "triage_confidence")])
    for annotation in annotations:
        for marks in by_label(annotation):
            mark, named = marks[0], [mark for mark in marks if mark.author]
            authors = _AND.join(m.author for m in named), _AND.join(m.author_kind for m in named)
            has_outline = mark.outline and mark.shape != Shape.CIRCLE
            outline = json.dumps([round(n, 2) for n in mark.outline]) if has_outline else ""
            further = mark.group, *authors, mark.shape, outline, mark.triage_confidence
            yield from table_lines([(*_circle_cells(mark), *further)])


def _circle_cells(m: Mark) -> tuple[Cell, ...]:
    score = None if m.score is None else round(m.score, 6)
    return m.filename, round(m.x, 2), round(m.y, 2), round(m.r, 2), score, m.label


def parse(table: Table) -> MarkedImages:
    marked = MarkedImages()
    for row in table:
        with row.reading():
            mark = Mark.drawn(
                row.required("filename"),
                Shape.CIRCLE,
                [row.number(name) for name in "xyr"],
                score=row.number("score") if row.text("score") else None,
                label=row.words("label"),
                group=row.text("region_id"),
            )
            for credited in _credited(_shaped(mark, row), row):
                marked.add(credited)
    return marked


def _shaped(mark: Mark, row: Row) -> Mark:
    # Other tables have a column of that name too, with other things in it.
    if "outline" not in row.table.places or not (name := row.text("shape").casefold()):
        return mark
    if name not in list(Shape):
        raise InvalidInputError(f"the shape {name[:40]} is none of {', '.join(Shape)}")
    if name in (Shape.CIRCLE, Shape.POINT):
        return replace(mark, shape=Shape(name))
    shape, outline = checked(Shape(name), row.numbers("outline"))
    return replace(mark, shape=shape, outline=() if shape == Shape.POINT else outline)


def _credited(mark: Mark, row: Row) -> list[Mark]:
    kinds = [kind.strip() for kind in row.text("author_kind").casefold().split(";")]
    names = row.words("author").split(_AND)
    if len(names) != len(kinds) or not mark.group:
        # An author who cannot be told from the others must not lend a machine a person's name.
        names, kinds = [row.words("author")], [min(kinds, key=lambda kind: kind == "person")]
    known = {str(kind): kind for kind in AgentKind}
    return [
        replace(mark, author=name, author_kind=known.get(kind, AgentKind.IMPORTED))
        for name, kind in zip(names, kinds, strict=True)
    ]
