"""Circles as a table with the columns filename, x, y, r, score and label."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import Mark, MarkedImages

COLUMNS = ("filename", "x", "y", "r", "score", "label")
_REQUIRED = COLUMNS[:4]
_MAX_TITLE_ROWS = 30
# A leading apostrophe keeps a spreadsheet from running a cell as a formula.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}

Cell = str | int | float | None


def table_lines(rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(
            f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row
        )
        yield line.getvalue()


def write(marks: Iterable[Mark]) -> Iterator[str]:
    yield from table_lines([COLUMNS])
    yield from table_lines(
        (m.filename, round(m.x, 2), round(m.y, 2), round(m.r, 2), round(m.score, 6), m.label)
        for m in marks
    )


def parse(text: str) -> MarkedImages:
    try:
        delimiter, header_index, header = _find_header(text)
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        marks = []
        for row in islice(rows, header_index + 1, None):
            if any(cell.strip() for cell in row) and _column_names(row) != header:
                marks.append(_mark(header, row, rows.line_num, delimiter))
    except csv.Error as error:
        raise InvalidInputError(f"not a CSV table: {error}") from error
    return MarkedImages(marks)


def _column_names(row: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]", "", cell).casefold() for cell in row]


def _find_header(text: str) -> tuple[str, int, list[str]]:
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(islice(rows, _MAX_TITLE_ROWS)):
            header = _column_names(row)
            if set(_REQUIRED) <= set(header):
                if twice := [name for name in COLUMNS if header.count(name) > 1]:
                    raise InvalidInputError(f"the column {twice[0]} appears twice")
                return delimiter, index, header
    raise InvalidInputError(f"found no header with the columns {', '.join(_REQUIRED)}")


def _mark(header: list[str], row: list[str], line: int, delimiter: str) -> Mark:
    if any(cell.strip() for cell in row[len(header) :]):
        raise InvalidInputError(f"line {line} has more cells than the header")
    cells = dict.fromkeys(COLUMNS, "") | {
        name: cell.strip() for name, cell in zip(header, row, strict=False)
    }
    if missing := [name for name in _REQUIRED if not cells[name]]:
        raise InvalidInputError(f"line {line} has no {missing[0]}")

    def number(name: str) -> float:
        cell = cells[name] or "1"
        # Spreadsheets that separate by semicolon are the ones that write decimal commas.
        if delimiter != ";" and _MAYBE_THOUSANDS.fullmatch(cell):
            raise InvalidInputError(
                f"line {line}: the comma in {name} {cell} is ambiguous; use a decimal point"
            )
        try:
            value = float(cell.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InvalidInputError(f"line {line}: {name} is {cell[:40]!r}, which is not a number")
        return value

    if cells["filename"].casefold().rstrip(":") in _SUMMARY_ROWS:
        raise InvalidInputError(f"line {line} is a row of totals, not a circle; delete it")
    if number("r") <= 0:
        raise InvalidInputError(f"line {line}: the radius must be positive")
    return Mark(
        _text(cells["filename"]),
        number("x"),
        number("y"),
        number("r"),
        number("score"),
        " ".join(_text(cells["label"]).split()),
    )


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
