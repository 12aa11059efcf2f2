"""One table from those of several volumes, whose columns may differ."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from benthoscope.formats.tables import Cell, table_lines
from benthoscope_gateway.reports.tables.cells import Rows

_VOLUME = "volume"


class Stack:
    """Collects rows in a temporary file, since a zip is written one member at a time."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = io.TextIOWrapper(spool, "utf-8", newline="")
        self._parts: list[tuple[Sequence[Cell], int]] = []  # a header, and how many rows follow it

    def add(self, volume: str | None, rows: Rows) -> None:
        """A table gets `volume` as its last column, unless it has a place for it."""
        header, count = tuple(next(rows)), 0
        if _VOLUME not in header:
            header, rows = (*header, _VOLUME), ((*row, volume) for row in rows)
        for line in table_lines(rows):
            self._spool.write(line)
            count += 1
        self._parts.append((header, count))

    def write_to(self, file: IO[bytes]) -> None:
        """Write all rows under one header. A cell is empty where a volume lacks the column."""
        titles = [*dict.fromkeys(title for header, _ in self._parts for title in header)]
        with io.TextIOWrapper(file, "utf-8", newline="") as text:
            text.writelines(table_lines([titles]))
            csv.writer(text).writerows(self._aligned(titles))

    def _aligned(self, titles: Sequence[Cell]) -> Iterator[list[str]]:
        self._spool.seek(0)
        rows = csv.reader(self._spool)
        for header, count in self._parts:
            places = {title: place for place, title in enumerate(header)}
            order = [places.get(title) for title in titles]
            for row in islice(rows, count):
                yield ["" if place is None else row[place] for place in order]
