"""How the tables write times and lists."""

from collections.abc import Iterable, Iterator, Sequence

from benthoscope.formats.tables import Cell
from benthoscope_gateway.ecology.counts import CountedFrame

# A table's header, and then its rows.
Rows = Iterator[Sequence[Cell]]


def time_of(frame: CountedFrame) -> str | None:
    """Return the frame's time, with an offset only if its zone is known."""
    if frame.taken_at is None:
        return None
    return (frame.utc_time or frame.taken_at.replace(tzinfo=None)).isoformat()


def joined(parts: Iterable[str | None]) -> str | None:
    """Write a list in one cell as Darwin Core does, since a label may hold a semicolon."""
    return " | ".join(dict.fromkeys(filter(None, parts))) or None
