"""Percent cover by image, in the terms of the formats that hold it."""

from collections.abc import Sequence
from typing import NamedTuple


class CoverLine(NamedTuple):
    image: str
    points: int
    is_counted: bool  # people have labelled every point; otherwise the shares are estimated
    shares: Sequence[float]  # from 0 to 1, one for each of the table's labels


class CoverTable(NamedTuple):
    labels: Sequence[str]
    lines: Sequence[CoverLine]
