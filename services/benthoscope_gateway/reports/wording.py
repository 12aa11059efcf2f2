"""Numbers as a reader wants them, rounded as in the app."""

import math
from decimal import ROUND_HALF_UP, Decimal

from benthoscope.api.ecology import Interval
from benthoscope.wording import counted as counted


def _rounded(number: float, places: int) -> str:
    """Round halves up. Python's own formats would round 106.5 to the even 106."""
    return f"{Decimal(str(number)).quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}"


def whole(number: float) -> str:
    return _rounded(number, 0)


def percent(share: float) -> str:
    return f"{whole(100 * share)}%"


def cover(share: float) -> str:
    """Show a share as a percentage with one decimal. What is there never reads as nothing."""
    return "<0.1" if 1e-9 < share < 0.0005 else _rounded(round(100 * share, 9), 1)


def figure(number: float, digits: int = 3) -> str:
    """Show three digits, or all those before the point, and never an exponent."""
    places = max(digits - 1 - math.floor(math.log10(number)), 0) if number > 0 else 0
    text = _rounded(number, places)
    return text.rstrip("0").rstrip(".") if places else text


def parts(interval: Interval, is_total: bool = False) -> tuple[str, str, str]:
    """Return the value and the two ends of its interval, as text."""
    shown = whole if is_total else figure
    return shown(interval.value), shown(interval.low), shown(interval.high)


def margin(interval: Interval, is_total: bool = False) -> str:
    """Misses make an interval longer above, and then one margin for both sides would mislead."""

    def shown(distance: float) -> str:
        return whole(distance) if is_total else figure(round(distance, 9), digits=2)

    below, above = interval.value - interval.low, interval.high - interval.value
    if max(below, above) < 1e-9:
        return ""
    if min(below, above) > 0.8 * max(below, above):
        return f"± {shown(max(below, above))}"
    return f"+{shown(above)} \N{MINUS SIGN}{shown(below)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
