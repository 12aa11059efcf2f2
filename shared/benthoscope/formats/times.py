"""Dates and times as people write them. One without a zone is in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from benthoscope.errors import InvalidInputError

_SHORT_FIRST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{2,4})\b")
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_ZONE_NAME = re.compile(r"\d\s*(?:[AP]M\s+)?(?!UTC$|GMT$|[AP]M$|Z$)[A-Z]{2,5}$|(UTC|GMT)\s*[+-]")
_ADVICE = "Write it like 2026-01-05 09:00:00"


def day_first(texts: Iterable[str]) -> bool | None:
    """Whether a column's dates start with the day, if any of them tells."""
    orders = set()
    for text in texts:
        if found := _SHORT_FIRST.match(text):
            if found[2] == "." or int(found[1]) > 12:
                orders.add(True)
            elif int(found[3]) > 12:
                orders.add(False)
    return orders.pop() if len(orders) == 1 else None


def parse(text: str, starts_with_day: Callable[[], bool | None] = lambda: None) -> datetime:
    with suppress(ValueError, OverflowError):
        return in_utc(datetime.fromisoformat(text))
    short, order = _SHORT_FIRST.match(text), None
    if short and (order := starts_with_day()) is None and int(short[1]) != int(short[3]):
        raise InvalidInputError(f"the date {text[:40]} could start with day or month. {_ADVICE}")
    # The parser fills in whatever is missing, and guesses at zones and two-digit years.
    if len(text) < 60 and re.search(r"\d{4}", text) and not _ZONE_NAME.search(text):
        with suppress(ValueError, OverflowError):
            first, second = (
                parser.parse(
                    _EXIF_DATE.sub(r"\1-\2-\3", text), default=default, dayfirst=bool(order)
                )
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
            if first == second and not (short and len(short[4]) < 4):
                return in_utc(first)
    raise InvalidInputError(f"{text[:40]!r} is not a whole, clear date. {_ADVICE}")


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
