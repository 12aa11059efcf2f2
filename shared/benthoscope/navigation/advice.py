"""Says why a log does not cover some images, and which whole hours would make it do so."""

from collections.abc import Iterator, Sequence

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
    fixes, options = joiner.fixes, joiner.options
    lacks_zone = joined.outcomes == Outcome.NO_ZONE
    if lacks_zone.any():
        moments = (
            shot.utc or shot.reading for shot, it in zip(shots, lacks_zone, strict=True) if it
        )
        seconds = np.array([seconds_of(moment) for moment in moments if moment]) + options.offset_s
        # A camera that is ahead of UTC needs hours taken off. A log that is needs them added.
        hours, sign, to_beat = _ZONES, -1 if fixes.is_utc else 1, 0.0
    else:
        covered = int((joined.outcomes == Outcome.COVERED).sum())
        # A log that covers most of the images may simply have begun late.
        seconds, hours, sign, to_beat = joined.seconds, _OFFSETS, 1, 2 * covered
    shifted = (seconds + sign * hour * _HOUR_S for hour in hours)
    counts = [int(fixes.leading.covers(each, fixes.max_gap_s).sum()) for each in shifted]
    best = max(counts)
    if best <= to_beat:
        return None
    hour, change = hours[counts.index(best)], dict[str, object]()
    if lacks_zone.any():
        zone = f"UTC{hour:+03d}:00" if hour else "UTC"
        change["camera_time_zone" if fixes.is_utc else "time_zone"] = zone
        condition = f"If the {'camera' if fixes.is_utc else 'log'}'s time zone is {zone}"
    else:
        change["offset_s"] = options.offset_s + hour * _HOUR_S
        side = "behind" if hour > 0 else "ahead of"
        condition = f"If the camera's clock was {counted(abs(hour), 'hour')} {side} the log's"
    text = f"{condition}, the log covers {counted(best, 'image')}"
    if others := counts.count(best) - 1:
        text += (
            f". It does so for {counted(others, 'other whole hour')} too, so check a known event"
        )
    return ClockSuggestion(text=text, options=options.model_copy(update=change))
