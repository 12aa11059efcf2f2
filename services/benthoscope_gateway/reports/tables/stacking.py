"""One table from those of several volumes, whose columns may differ."""

import csv
import io
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from benthoscope.formats.tables import Cell, table_lines
from benthoscope_gateway.reports.tables.cells import Rows

_VOLUME = "volume"
# A title, and how often it has come before. A label may be called "unlabelled", for example.
_Column = tuple[Cell, int]


class Stack:
    """Collects rows in a temporary file, since a zip is written one member at a time."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = io.TextIOWrapper(spool, "utf-8", newline="")
        self._parts: list[tuple[list[_Column], int]] = []  # each with its number of rows

    def add(self, volume: str | None, rows: Rows) -> None:
        """A table gets `volume` as its last column, unless it has a place for it."""
        header, count = tuple(next(rows)), 0
        if _VOLUME not in header:
            header, rows = (*header, _VOLUME), ((*row, volume) for row in rows)
        for line in table_lines(rows):
            self._spool.write(line)
            count += 1
        columns = [(title, header[:place].count(title)) for place, title in enumerate(header)]
        self._parts.append((columns, count))

    def write_to(self, file: IO[bytes]) -> None:
        """Write all rows under one header, and close the file."""
        columns = [*dict.fromkeys(column for own, _ in self._parts for column in own)]
        with io.TextIOWrapper(file, "utf-8", newline="") as text:
            text.writelines(table_lines([[title for title, _ in columns]]))
            self._spool.seek(0)
            if all(own == columns for own, _ in self._parts):
                shutil.copyfileobj(self._spool, text)
            else:
                csv.writer(text).writerows(self._aligned(columns))

    def _aligned(self, columns: Sequence[_Column]) -> Iterator[list[str]]:
        """A cell is empty where a volume lacks the column."""
        rows = csv.reader(self._spool)
        for own, count in self._parts:
            places = {column: place for place, column in enumerate(own)}
            order = [places.get(column) for column in columns]
            for row in islice(rows, count):
                yield ["" if place is None else row[place] for place in order]
