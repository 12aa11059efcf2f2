"""Dates, times and time zones as people write them. A time without a zone is given none."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from benthoscope.errors import InvalidInputError

_SHORT_FIRST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{2,4})\b")
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_ZONE_NAME = re.compile(r"\d\s*(?:[AP]M\s+)?(?!UTC$|GMT$|[AP]M$|Z$)[A-Z]{2,5}$|(UTC|GMT)\s*[+-]")
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_ADVICE = "Write it like 2026-01-05 09:00:00"


def day_first(texts: Iterable[str]) -> bool | None:
    """Return whether a column's dates start with the day, or None if none of them tells."""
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
        return _normalised(datetime.fromisoformat(text))
    short = _SHORT_FIRST.match(text)
    order = starts_with_day() if short else None
    if short and order is None and int(short[1]) != int(short[3]):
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
                return _normalised(first)
    raise InvalidInputError(f"{text[:40]!r} is not a whole, clear date. {_ADVICE}")


def _normalised(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment


def in_utc(moment: datetime) -> datetime:
    """Convert to UTC, for sources whose standard says that a time without a zone is in UTC."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_zone(text: str) -> tzinfo:
    """Read UTC, an offset such as +10:00, or a place such as Europe/Oslo.

    `str()` of the result is its usual spelling. Abbreviations are refused, since most have
    several meanings.
    """
    words = "".join(text.split()).casefold().replace("\N{MINUS SIGN}", "-")
    if words in ("utc", "gmt", "z"):
        return UTC
    if offset := _OFFSET.fullmatch(words):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    if place := _places().get(words.replace("_", "")):
        return ZoneInfo(place)
    raise InvalidInputError(
        f"{text[:40]!r} is not a time zone. Write UTC, an offset such as +10:00, or a name such as "
        "Europe/Oslo"
    )


@cache
def _places() -> dict[str, str]:
    # Etc/GMT+10 is ten hours behind UTC, which nobody expects.
    names = (name for name in available_timezones() if "/" in name and "Etc/" not in name)
    return {name.casefold().replace("_", ""): name for name in names}


def read_clock(shown: datetime, zone: tzinfo) -> datetime | None:
    """Return the time in UTC at which a clock in that zone showed this.

    Return None if it showed it twice or never, because summer time began or ended then.
    """
    first, second = (shown.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first if first == second else None


def left_out_without_zone(count: int) -> list[str]:
    """Return the note for a format that holds only times in UTC, if any were left out."""
    if not count:
        return []
    times = "The time of 1 image was" if count == 1 else f"The times of {count:,} images were"
    return [
        f"{times} left out, because the zone is not known. State the volume's time zone, or write "
        "each time with its zone, like 2026-01-05 09:00:00+10:00"
    ]
