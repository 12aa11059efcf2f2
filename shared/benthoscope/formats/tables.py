"""Tables as spreadsheets save them, and as spreadsheets can safely open them."""

import csv
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice, pairwise, product
from types import SimpleNamespace, TracebackType
from typing import Any, NamedTuple

from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats import numbers, times, workbooks
from benthoscope.formats.documents import text_of
from benthoscope.formats.numbers import Notation
from benthoscope.labels.lineages import plain

DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS, _MAX_TITLE_CHARACTERS = 30, 1 << 18
# A leading apostrophe keeps a spreadsheet from running a cell as a formula.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FORMULA_STARTS = frozenset("'=+-@\t\r")
_SEPARATORS, _IN_A_LIST = re.compile(r"[\s_.-]"), str.maketrans("[](),", "     ")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_UNIT = re.compile(r"[(\[](px|pixels?|m|m2|m²|deg|°|utc)[)\]]$")
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}
_MAX_SUMMARY_ROWS, _MAX_SUMMARY_CHARACTERS = 10, 1 << 14
NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}

# An outline is one long cell.
csv.field_size_limit(4 << 20)

Cell = str | int | float | None


def rounded(*numbers: float | None) -> list[Cell]:
    """Return cells with eight significant digits, which hides the noise of floating point."""
    return [None if number is None else float(f"{number:.8g}") for number in numbers]


def _defused(text: str) -> str:
    """Keep a spreadsheet from taking a text for a formula. A plain -1.5 is a number."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def table_lines(rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    # A writer returns what its file's `write` does, which here is the line itself.
    line_of = csv.writer(SimpleNamespace(write=str)).writerow
    for row in rows:
        yield line_of(
            [_defused(c) if isinstance(c, str) and c[:1] in _FORMULA_STARTS else c for c in row]
        )


@dataclass(frozen=True)
class Columns:
    """A kind of table. Each column has our name for it, then its other names, between bars."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    never: Sequence[str] = ()  # a table with one of these is of another kind

    def positions(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Return, by our name for each column, where the header has the first of its names."""
        positions = {}
        for column in (*self.required, *self.optional):
            names = column.split("|")
            if name := next((n for n in map(simplified, names) if n in header), None):
                positions[names[0]] = [index for index, cell in enumerate(header) if cell == name]
        return positions

    def likeness(self, header: Sequence[str]) -> tuple[float, int]:
        """Return how many of the required columns a header has, and how many of all."""
        return len(self.required) - len(self.lacking(header)), len(self.positions(header))

    def lacking(self, header: Sequence[str]) -> list[str]:
        is_other = any(simplified(name) in header for name in self.never)
        positions = {} if is_other else self.positions(header)
        required = (column.split("|")[0] for column in self.required)
        return [name for name in required if name not in positions]

    def near_miss(self, header: Sequence[str]) -> "NearMissError | None":
        """Return what to tell of a header that is like this kind's but that no kind reads."""
        return None


class NoHeaderError(InvalidInputError):
    """No row of a file is the header of a kind of table that was asked for."""


class NearMissError(NoHeaderError):
    """The table is of a kind that we know but do not read, and the message says which."""


class _HeaderRow(NamedTuple):
    delimiter: str
    position: int  # among the rows, some of which may be titles above the table
    titles: list[str]


def table_in(data: bytes, kinds: Mapping[str, Columns]) -> "Table":
    """Return the table of a CSV file, or of the one sheet of a workbook that has a known header."""
    if not workbooks.is_workbook(data):
        return Table(text_of(data), kinds)
    tables: dict[str, Table] = {}
    failures: dict[str, NoHeaderError] = {}
    sheets = workbooks.sheets_of(data)
    for name, text in sheets.items():
        try:
            tables[name] = Table(text, kinds, is_sheet=True)
        except NoHeaderError as error:
            failures[name] = error
    if len(tables) > 1:
        raise InvalidInputError(
            f"several sheets hold a table that could be read: {', '.join(tables)}. Hide the "
            "others, or save the one that you mean as a file of its own"
        )
    if tables:
        return next(iter(tables.values()))
    if not failures:
        raise InvalidInputError("the workbook is empty")
    raise failures[max(failures, key=lambda name: len(sheets[name]))]


class Table:
    """A table of one of several kinds, which is told by its header."""

    def __init__(
        self,
        text: str,
        kinds: Mapping[str, Columns],
        is_sheet: bool = False,
        header: _HeaderRow | None = None,
    ) -> None:
        """Find the header of the first of `kinds` that the text has one for, unless it is given."""
        self._text, self.is_sheet = text, is_sheet
        self.kind, header = (next(iter(kinds)), header) if header else self._find_header(kinds)
        self.delimiter, self._header_index, titles = header
        self.titles = [*map(plain, titles)]
        self.header = [*map(simplified, titles)]
        positions = kinds[self.kind].positions(self.header)
        if twice := [name for name, indices in positions.items() if len(indices) > 1]:
            raise InvalidInputError(f"the column {twice[0]} appears twice")
        self.positions = {name: index for name, (index,) in positions.items()}
        used = self.positions.values()
        self.unused = [t for i, t in enumerate(self.titles) if t and i not in used]
        self._day_first: dict[int, bool | None] = {}
        self._first_line_of_totals: int | None = None

    @classmethod
    def without_header(
        cls, text: str, delimiter: str, columns: Sequence[str], title_rows: int = 0
    ) -> "Table":
        """Return a table whose columns go by their position."""
        header = _HeaderRow(delimiter, title_rows - 1, list(columns))
        return cls(text, {"table": Columns(columns)}, header=header)

    def _find_header(self, kinds: Mapping[str, Columns]) -> tuple[str, _HeaderRow]:
        """Return the table's kind and header. Without one, say what the likest row lacks."""
        rows = [
            _HeaderRow(delimiter, index, titles)
            for delimiter in DELIMITERS
            for index, titles in enumerate(self._first_rows(delimiter))
        ]
        headers = [[*map(simplified, row.titles)] for row in rows]
        for kind, columns in kinds.items():
            fitting = [i for i, header in enumerate(headers) if not columns.lacking(header)]
            if fitting:
                # A title above the table may hold a column's name too.
                return kind, rows[max(fitting, key=lambda i: columns.likeness(headers[i]))]
        for columns, header in product(kinds.values(), headers):
            if error := columns.near_miss(header):
                raise error
        detail = ""
        if headers:
            kind, header = max(
                product(kinds, headers), key=lambda pair: kinds[pair[0]].likeness(pair[1])
            )
            lacking = kinds[kind].lacking(header)
            if len(lacking) < len(kinds[kind].required):
                detail = f": a {kind} needs {', '.join(lacking)} too"
        raise NoHeaderError(f"found no header of a known table{detail}")

    def __iter__(self) -> Iterator["Row"]:
        reader = _reader(self._text, self.delimiter)
        try:
            for cells in islice(reader, self._header_index + 1, None):
                if reader.line_num == self._first_line_of_totals:
                    return
                if any(cell.strip().strip("`") for cell in cells) and not self._is_header(cells):
                    yield Row(self, cells, reader.line_num)
        except csv.Error as error:
            raise InvalidInputError(f"not a CSV table: {error}") from error

    def leave_out_totals(self) -> list[str]:
        """End a table about images above its last rows if those are totals, and return notes."""
        end = self._text.rstrip(f'{DELIMITERS}" \r\n')[-_MAX_SUMMARY_CHARACTERS:].casefold()
        if "filename" not in self.positions or not any(word in end for word in _SUMMARY_ROWS):
            return []
        last_rows = deque(self, maxlen=_MAX_SUMMARY_ROWS)
        # Where images are named without a suffix, a complete row may be about one called "total".
        has_suffixes = any("." in row.text("filename") for row in last_rows)
        notes: list[str] = []
        for row, _above in pairwise(reversed(last_rows)):
            name = row.text("filename")
            is_complete = all(map(row.text, self.positions)) and not has_suffixes
            if not row.is_summary or is_complete or (name and not _is_summary_word(name)):
                break
            self._first_line_of_totals = row.line
            notes.insert(0, f"Left out line {row.line}, which is a row of totals")
        return notes

    def notations(self, index: int) -> tuple[Notation, Notation]:
        """Return how the numbers of a column are written, and how those of the whole table are."""
        by_column, overall = self._notations
        return by_column.get(index, Notation.NONE), overall

    @cached_property
    def _notations(self) -> tuple[dict[int, Notation], Notation]:
        by_column: dict[int, Notation] = defaultdict(lambda: Notation.NONE)
        overall = Notation.NONE
        for row in self:
            for index, cell in enumerate(row.cells):
                if notation := numbers.notation_of(cell):
                    by_column[index] |= notation
                    overall |= notation
        return by_column, overall

    def day_first(self, index: int) -> bool | None:
        """Return whether a column's dates start with the day, or None if none of them tells."""
        if index not in self._day_first:
            self._day_first[index] = times.day_first(row.text_at(index) for row in self)
        return self._day_first[index]

    def _is_header(self, cells: list[str]) -> bool:
        return len(cells) == len(self.header) and all(
            simplified(cell) == title for cell, title in zip(cells, self.header, strict=True)
        )

    def _first_rows(self, delimiter: str) -> list[list[str]]:
        try:
            return list(
                islice(_reader(self._text[:_MAX_TITLE_CHARACTERS], delimiter), _MAX_TITLE_ROWS)
            )
        except csv.Error:
            return []


@dataclass(slots=True)
class Row:
    table: Table
    cells: list[str]
    line: int

    @property
    def is_summary(self) -> bool:
        return _is_summary_word(next(filter(str.strip, self.cells)))

    def reading(self) -> "Row":
        """Check the row as a whole, and name its line in any error that reading it raises."""
        # In a CSV file, a stray separator shifts the cells. In a sheet, these are notes beside it.
        beyond = self.cells[len(self.table.header) :]
        if "".join(beyond).strip() and not self.table.is_sheet:
            raise InvalidInputError(f"line {self.line} has more cells than the header")
        if self.is_summary:
            raise InvalidInputError(f"line {self.line} is a row of totals; delete it")
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if isinstance(error, InvalidInputError):
            with naming(f"line {self.line}"):
                raise error

    def text(self, name: str) -> str:
        index = self.table.positions.get(name)
        return "" if index is None else self.text_at(index)

    def text_at(self, index: int) -> str:
        cell = self.cells[index].strip() if index < len(self.cells) else ""
        return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell

    def words(self, name: str) -> str:
        return plain(self.text(name))

    def names(self, name: str) -> list[str]:
        """Read a list that has semicolons between its parts."""
        parts = map(plain, self.text(name).split(";")) if self.has(name) else ()
        return list(dict.fromkeys(filter(None, parts)))

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise InvalidInputError(f"{name} is empty")
        return text

    def has(self, name: str) -> bool:
        return self.text(name).casefold() not in NOTHING

    def number(self, name: str) -> float:
        return self.number_in(self.required(name), self.table.positions[name], name)

    def number_in(self, text: str, index: int, name: str) -> float:
        """Read a number from the cell at `index`, in the notation of that column."""

        def notations() -> tuple[Notation, Notation]:
            column, table = self.table.notations(index)
            # Spreadsheets that separate by semicolon are the ones that write decimal commas.
            if self.table.delimiter == ";" and not table and "," in text:
                return column, Notation.DECIMAL_COMMA
            # Where commas separate the cells, a decimal comma elsewhere is a slip of the hand.
            if self.table.delimiter == "," and "." in text:
                return column, column
            return column, table

        return numbers.parse(text, name, notations)

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.has(name) else None

    def numbers(self, name: str) -> list[float]:
        """Read a list of numbers in brackets, however it is nested."""
        try:
            return [*map(float, self.text(name).translate(_IN_A_LIST).split())]
        except ValueError as error:
            cell = self.text(name)[:40]
            raise InvalidInputError(f"{name} is {cell!r}, not a list of numbers") from error

    def time(self, name: str) -> datetime | None:
        """Read a time that a server wrote, which is in UTC unless it says otherwise."""
        moment = self.clock_time(name)
        return moment and times.in_utc(moment)

    def clock_time(self, name: str) -> datetime | None:
        """Read a time, which has a zone only if the cell gives one."""
        if not self.has(name):
            return None
        return times.parse(
            self.text(name), lambda: self.table.day_first(self.table.positions[name])
        )


def _is_summary_word(cell: str) -> bool:
    return cell.strip().casefold().rstrip(":") in _SUMMARY_ROWS


def _reader(text: str, delimiter: str) -> Any:
    # An io.StringIO would copy the whole text, at four bytes a character.
    lines = (line[0] for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def simplified(title: str) -> str:
    """Return a column's title without its case, its separators and a unit that is our own."""
    return _SEPARATORS.sub("", _UNIT.sub("", title.strip().casefold()))
