"""Numbers as a reader wants them."""

import math

from benthoscope.api.ecology import Interval


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _decimals(number: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(number)), 0) if number > 0 else 0


def figure(number: float) -> str:
    """To three digits, and never with an exponent."""
    return f"{number:,.{_decimals(number, 3)}f}"


def _places(interval: Interval) -> int:
    """As many as its width can back: a margin of 0.5 has one digit, and one of 0.25 two."""
    width = interval.high - interval.low
    return _decimals(width / 6, 1) if width > 1e-9 else _decimals(interval.value, 3)


def parts(interval: Interval, whole: bool = False) -> tuple[str, str, str]:
    """The value and the two ends."""
    places = 0 if whole else _places(interval)
    value, low, high = (f"{n:,.{places}f}" for n in (interval.value, interval.low, interval.high))
    return value, low, high


def margin(interval: Interval, whole: bool = False) -> str:
    """Misses make an interval longer above, and then one margin for both sides would mislead."""
    below, above = interval.value - interval.low, interval.high - interval.value
    places = 0 if whole else _places(interval)
    if max(below, above) < 1e-9:
        return ""
    if min(below, above) > 0.8 * max(below, above):
        return f"± {max(below, above):,.{places}f}"
    return f"+{above:,.{places}f} \N{MINUS SIGN}{below:,.{places}f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
