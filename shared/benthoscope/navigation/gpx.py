"""The track points of a GPX file, as a table that is then read like any other log."""

import re

from benthoscope.errors import InvalidInputError
from benthoscope.formats.documents import head_of, walk_xml
from benthoscope.formats.tables import table_lines

# GPX says that its times are in UTC. Its elevation is that of a receiver, and no camera's depth.
_HEADER = "time (UTC)", "latitude", "longitude"
_POINTS = "trkpt", "rtept", "wpt"
_START = re.compile(r"\s*<")


def is_xml(data: bytes) -> bool:
    return bool(_START.match(head_of(data)))


def as_table(data: bytes) -> str:
    """Return the points that have a time. Routes and waypoints serve only if there is no track."""
    points = _Points()
    walk_xml(data, points.start, points.end, points.text)
    rows = next(filter(None, points.rows.values()), None)
    if not rows:
        raise InvalidInputError(
            "it has no GPX points with a time, so it cannot be joined to images"
        )
    return "".join([*table_lines([_HEADER]), *table_lines(rows)])


class _Points:
    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[str, str, str]]] = {kind: [] for kind in _POINTS}
        self._open: list[str] = []
        self._position, self._time = ("", ""), ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag.rpartition(":")[2])
        if self._open[-1] in _POINTS:
            self._position, self._time = (attributes.get("lat", ""), attributes.get("lon", "")), ""

    def text(self, text: str) -> None:
        if len(self._open) > 1 and self._open[-1] == "time" and self._open[-2] in _POINTS:
            self._time += text

    def end(self, _: str) -> None:
        name = self._open.pop()
        if name in _POINTS and self._time.strip():
            self.rows[name].append((self._time.strip(), *self._position))
