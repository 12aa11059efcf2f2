"""Says why a log does not cover some images, and which whole hours would make it do so."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from benthoscope.api.navigation import ClockSuggestion
from benthoscope.arrays import Floats
from benthoscope.navigation.joining import Joined, Joiner, Outcome, Shot
from benthoscope.navigation.logs import moment_of, seconds_of
from benthoscope.wording import counted

_HOUR_S = 3600
# The nearest come first, so that they win a tie.
_ZONES = sorted(range(-12, 15), key=abs)
_OFFSETS = sorted(range(-26, 27), key=abs)


def time_text(seconds: float, is_utc: bool) -> str:
    return f"{moment_of(round(seconds)):%Y-%m-%d %H:%M:%S}{' UTC' if is_utc else ''}"


def span_of(seconds: Floats, is_utc: bool) -> tuple[str | None, str | None]:
    known = seconds[np.isfinite(seconds)]
    if not len(known):
        return None, None
    return time_text(known.min(), is_utc), time_text(known.max(), is_utc)


def notes_on(joiner: Joiner, joined: Joined) -> Iterator[str]:
    """Yield a sentence for each reason why images get nothing."""
    fixes, counts = joiner.fixes, np.bincount(joined.outcomes, minlength=len(Outcome)).tolist()
    images = [counted(count, "image") for count in counts]
    if counts[Outcome.OUTSIDE] and fixes.log.names:
        yield f"The log has no row with values for {images[Outcome.OUTSIDE]}"
    elif counts[Outcome.OUTSIDE]:
        first, last = span_of(joined.seconds[joined.outcomes == Outcome.OUTSIDE], fixes.is_utc)
        start, end = span_of(fixes.leading.seconds, fixes.is_utc)
        yield (
            f"The log does not cover {images[Outcome.OUTSIDE]}, taken from {first} to {last}. "
            f"It runs from {start} to {end}"
        )
    if counts[Outcome.IN_A_GAP]:
        yield (
            f"The log has gaps of more than {fixes.max_gap_s:g} s at the times of "
            f"{images[Outcome.IN_A_GAP]}. Nothing is interpolated across them"
        )
    if counts[Outcome.NO_ZONE] and fixes.is_utc:
        yield (
            f"The log's times have a zone, but that of {images[Outcome.NO_ZONE]} is not known. "
            "State the camera's time zone"
        )
    elif counts[Outcome.NO_ZONE]:
        yield (
            f"The log's times have no zone, but those of {images[Outcome.NO_ZONE]} have one. "
            "State the log's time zone"
        )
    if counts[Outcome.NO_TIME]:
        yield (
            f"There is no time for {images[Outcome.NO_TIME]}. State when each video began, or "
            "import a table with the times of stills"
        )


def suggestion_for(joiner: Joiner, shots: Sequence[Shot], joined: Joined) -> ClockSuggestion | None:
    """Return the zone or the offset in whole hours with which the log covers the most images."""
    return _likely_zone(joiner, shots, joined) or _likely_offset(joiner, joined)


def _likely_zone(joiner: Joiner, shots: Sequence[Shot], joined: Joined) -> ClockSuggestion | None:
    lacking = compress(shots, joined.outcomes == Outcome.NO_ZONE)
    moments = filter(None, (shot.utc or shot.reading for shot in lacking))
    seconds = np.array([*map(seconds_of, moments)]) + joiner.options.offset_s
    # A camera that is ahead of UTC needs hours taken off. A log that is needs them added.
    clock, field, sign = (
        ("camera", "camera_time_zone", -1) if joiner.fixes.is_utc else ("log", "time_zone", 1)
    )
    best = _best_shift(joiner, seconds, [sign * hours for hours in _ZONES])
    if not best.covered:
        return None
    zone = f"UTC{sign * best.hours:+03d}:00" if best.hours else "UTC"
    text = f"If the {clock}'s time zone is {zone}, {best.outcome()}"
    return ClockSuggestion(text=text, options=joiner.options.model_copy(update={field: zone}))


def _likely_offset(joiner: Joiner, joined: Joined) -> ClockSuggestion | None:
    best = _best_shift(joiner, joined.seconds, _OFFSETS)
    # A log that covers most of what it could may simply have begun late.
    if best.covered <= 2 * (joined.outcomes == Outcome.COVERED).sum():
        return None
    side = "behind" if best.hours > 0 else "ahead of"
    hours = counted(abs(best.hours), "hour")
    text = f"If the camera's clock was {hours} {side} the log's, {best.outcome()}"
    change = {"offset_s": joiner.options.offset_s + best.hours * _HOUR_S}
    return ClockSuggestion(text=text, options=joiner.options.model_copy(update=change))


class _Shift(NamedTuple):
    hours: int
    covered: int
    rivals: int  # the other shifts that cover as many

    def outcome(self) -> str:
        text = f"the log covers {counted(self.covered, 'image')}"
        if self.rivals:
            others = counted(self.rivals, "other whole hour")
            text += f". It does so for {others} too, so check the time of an event that you know"
        return text


def _best_shift(joiner: Joiner, seconds: Floats, shifts: Sequence[int]) -> _Shift:
    series, max_gap_s = joiner.fixes.leading, joiner.fixes.max_gap_s
    counts = [int(series.covers(seconds + hours * _HOUR_S, max_gap_s).sum()) for hours in shifts]
    most = max(counts)
    return _Shift(shifts[counts.index(most)], most, counts.count(most) - 1)
