"""Numbers and lists as a reader wants them, rounded as in the app."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import partial

from benthoscope.api.comparison import BY_VOLUME, GroupComparison, GroupEstimate
from benthoscope.api.ecology import Interval

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
# The app's messages give their advice last, and begin it with one of these words. A note may end
# with a count after that.
_ADVICE = re.compile(
    r"\. (?:Audit|Check|Choose|Exclude|Give|Import|Label|Look|Mark|Review|Say|Start|Train|"
    r"An admin can|If it is no longer|In the table of images,) .*?(?=(?:: [\d,]+)?$)"
)


def rounded(number: float, places: int) -> str:
    """Round halves up. Python's own formats would round 106.5 to the even 106."""
    return f"{Decimal(str(number)).quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}"


def whole(number: float) -> str:
    return rounded(number, 0)


def percent(share: float) -> str:
    return f"{whole(100 * share)}%"


def cover(share: float) -> str:
    """Show a share as a percentage with one decimal. What is there never reads as nothing."""
    return "<0.1" if 1e-9 < share < 0.0005 else rounded(round(100 * share, 9), 1)


def _places(number: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(number)), 0) if number > 0 else 0


def figure(number: float, digits: int = 3) -> str:
    """Show three digits, or all those before the point, and never an exponent."""
    text = rounded(number, places := _places(number, digits))
    return text.rstrip("0").rstrip(".") if places else text


def places_for(numbers: Iterable[float | None]) -> int:
    """Return the decimals for numbers side by side: three digits of the greatest, two of all."""
    if not (known := [*filter(None, numbers)]):
        return 2
    return max(_places(max(known), 3), _places(min(known), 2))


def parts(interval: Interval, is_total: bool = False) -> tuple[str, str, str]:
    """Return the value and the two ends of its interval, as text with the same decimals."""
    shown = partial(rounded, places=0 if is_total else places_for([interval.value]))
    return shown(interval.value), shown(interval.low), shown(interval.high)


def ends(estimate: GroupEstimate, places: int) -> list[str]:
    """Return the ends of its interval, if it has one."""
    if estimate.low is None or estimate.high is None:
        return []
    return [rounded(estimate.low, places), rounded(estimate.high, places)]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def degrees(angle: float, sides: str, places: int = 4) -> str:
    """`sides` is "NS" or "EW"."""
    return f"{abs(angle):.{places}f}".rstrip("0").rstrip(".") + f"°{sides[int(angle < 0)]}"


def joined(phrases: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


def span(numbers: Collection[float], shown: Callable[[float], str] = figure) -> str:
    """Such as "3 to 12", or "3" if the least and the greatest read alike."""
    return " to ".join(dict.fromkeys((shown(min(numbers)), shown(max(numbers)))))


def without_advice(text: str) -> str:
    """Drop the sentences that tell a user what to do next, and the last full stop."""
    return _ADVICE.sub("", text).removesuffix(".")


def group_noun(comparison: GroupComparison) -> str:
    """Return what a group is, for use in a sentence. A report's reader knows no volumes."""
    title = comparison.by_title
    if comparison.selection.by == BY_VOLUME:
        return "survey"
    return title[:1].lower() + title[1:] if title[1:2].islower() and len(title) > 2 else title


def day(when: date) -> str:
    """Such as "5 January 2026", in whatever locale the server runs."""
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def has_several_taxa(comparison: GroupComparison) -> bool:
    """Otherwise there is nothing to say of diversity."""
    return any(group.diversity and group.diversity.richness > 1 for group in comparison.groups)
