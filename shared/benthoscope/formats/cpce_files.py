"""The layout of CPCe's .cpc files, each of which holds the sample points of one image."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats import numbers
from benthoscope.formats.numbers import Notation

# CPCe is a Windows program that knows no Unicode.
ENCODING = "cp1252"
_NUMBER = r" *-?\d+(?:\.\d*)?(?:e[-+]?\d+)? *"
FIRST_LINE = re.compile(rf' *"[^"\n]*" *, *"[^"\n]*" *(?:,{_NUMBER}){{4}}', re.IGNORECASE)
_CORNERS = 4
_MAX_FIELDS, _MAX_LINE = 100, 5000


class CpcePoint(NamedTuple):
    x: float  # in the file's own units, which are usually fifteenths of a pixel
    y: float
    name: str  # its number or letter
    code: str
    notes_code: str


@dataclass(frozen=True)
class CpceFile:
    code_file: str
    image_path: str
    size: tuple[float, float]  # of the image, in the file's own units
    shown_size: tuple[float, float]
    corners: Sequence[tuple[float, float]]  # of the area in which the points were placed
    points: Sequence[CpcePoint]
    fields: Sequence[str]  # the lines of the project, the site and so on, as they stand

    def text(self) -> str:
        lines = [
            _line(self.code_file, self.image_path, *self.size, *self.shown_size),
            *(_line(*corner) for corner in self.corners),
            _line(len(self.points)),
            *(_line(point.x, point.y) for point in self.points),
            *(_line(point.name, point.code, "Notes", point.notes_code) for point in self.points),
            *self.fields,
        ]
        return "".join(f"{line}\r\n" for line in lines)


def _line(*values: str | float) -> str:
    # The format has no way to escape a quote.
    return ",".join(
        '"{}"'.format(value.replace('"', "'")) if isinstance(value, str) else f"{value:.12g}"
        for value in values
    )


def text_of(data: bytes) -> str:
    """Decode line by line, since a file that was saved as UTF-8 may be joined to others."""
    lines = data.replace(codecs.BOM_UTF8, b"").splitlines(keepends=True)
    return "".join(map(_decoded, lines))


def _decoded(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode(ENCODING, errors="replace")


def files_in(text: str) -> Iterator[CpceFile]:
    """Read one file, or several that have been joined end to end."""
    numbered = enumerate(re.split(r"\r\n?|\n", text), start=1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip(" \t\x1a")]
    starts = [at for at, (_, line) in enumerate(lines) if FIRST_LINE.fullmatch(line)]
    if not starts or starts[0]:
        raise InvalidInputError(
            "it does not start as CPCe's files do, with two paths in quotes and four numbers"
        )
    for start, end in pairwise([*starts, len(lines)]):
        if len(starts) == 1:
            yield _parse(lines[start:end])
        else:
            first = lines[start][0] - 1
            with naming("the file for {}".format(lines[start][1].split('"')[3][-80:])):
                yield _parse([(number - first, line) for number, line in lines[start:end]])


def _parse(lines: Sequence[tuple[int, str]]) -> CpceFile:
    rest = iter(lines)

    def cells(count: int, what: str, texts: int = 0) -> list[str]:
        number, line = next(rest, (0, ""))
        if not number:
            raise InvalidInputError(f"it is cut short: it ends before {what}")
        if len(line) > _MAX_LINE:
            raise InvalidInputError(f"line {number} is over {_MAX_LINE:,} characters long")
        found = [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True))]
        are_numbers = (re.fullmatch(_NUMBER, cell, re.IGNORECASE) for cell in found[texts:])
        if len(found) != count or not all(are_numbers):
            raise InvalidInputError(f"line {number} should be {what}, but is {line[:60]}")
        return found

    def pair(what: str) -> tuple[float, float]:
        x, y = map(_number, cells(2, what))
        return x, y

    code_file, image_path, *sizes = cells(6, "the paths and sizes", texts=2)
    width, height, shown_width, shown_height = map(_number, sizes)
    if not image_path or min(width, height) <= 0:
        raise InvalidInputError("its first line names no image, or gives it no size")
    corners = [pair("a corner of the sampled area") for _ in range(_CORNERS)]
    count = int(_number(cells(1, "the number of points")[0]))
    places = [pair(f"the place of point {at + 1} of {count}") for at in range(count)]
    codes = [cells(4, f"the code of point {at + 1} of {count}", texts=4) for at in range(count)]
    points = [
        CpcePoint(x, y, name, code, notes_code)
        for (x, y), (name, code, _, notes_code) in zip(places, codes, strict=True)
    ]
    fields = [line for _, line in rest]
    if len(fields) > _MAX_FIELDS or any('","Notes","' in line for line in fields):
        raise InvalidInputError(f"it has more lines than its {count} points need")
    shown_size = shown_width, shown_height
    return CpceFile(code_file, image_path, (width, height), shown_size, corners, points, fields)


def _number(text: str) -> float:
    return numbers.parse(text, "a value", lambda: (Notation.DECIMAL_POINT,) * 2)
