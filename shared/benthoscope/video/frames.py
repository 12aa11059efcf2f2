"""Frames from a video, at an interval or at given times."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.video.container import Container, opened
from benthoscope.video.decoder import Decoded, Decoder, Shortcut, ShortcutError
from benthoscope.video.frame_names import NEAR_ENOUGH_S, frame_name, named_time
from benthoscope.video.pictures import as_shown, deinterlaced
from benthoscope.video.timeline import LONGEST_GAP_S, Timeline

QUALITY = 95
MAX_FRAMES = 1_000_000
# Players show the first picture from the start, if only the sound begins this much before it.
_LEAD_IN_S = 1
# The lengths that headers state are off by up to this much in whole files.
_LENGTH_TOLERANCE_S = 1
_ROUNDING_S = 0.001  # of the times that we and other tools store
# A frame that is further than this from a time shows something else, as after damage.
_FURTHEST_S = 0.25


@dataclass(frozen=True)
class Frame:
    name: str
    pixels: Pixels
    seconds: float  # from the start of the video
    # Nothing says how much time has passed at a break in the stamps, so the clock is lost there.
    follows_break: bool


class Frames:
    """The frames of a video at each multiple of an interval.

    Where the video has no frame at such a time, the next one is taken, and is named by its own
    time. `stored` has the names and times of frames that the caller has already, which are left
    out. Iterating raises `UnreadableImageError` after the last frame if the video ends early or
    is damaged.
    """

    def __init__(
        self, path: Path, name: str, interval_s: float, stored: Mapping[str, float] | None = None
    ) -> None:
        self._path, self._name, self._interval_s = path, name, interval_s
        self._stored = stored or {}
        self._stored_times = set(self._stored.values())
        self._step = 0  # the next multiple of the interval
        self._has_any = bool(stored)
        # These two are known once the iteration has ended.
        self.length_s: float | None = None
        self.first_break_s: float | None = None

    def __iter__(self) -> Iterator[Frame]:
        # Frames that were named by stamps with a jump in them must not come again under new names.
        keeps_gaps = any(
            seconds - named_time(name) > LONGEST_GAP_S for name, seconds in self._stored.items()
        )
        shortcut = Shortcut.SEEK
        while self.length_s is None:
            with opened(self._path) as container:
                if not container.can_seek:
                    shortcut = min(shortcut, Shortcut.SKIP)
                try:
                    yield from self._read(container, Timeline(container, keeps_gaps), shortcut)
                except ShortcutError:
                    shortcut = Shortcut(shortcut - 1)

    def _read(
        self, container: Container, timeline: Timeline, shortcut: Shortcut
    ) -> Iterator[Frame]:
        decoder = Decoder(container, timeline, shortcut)
        # A variable frame rate may be much higher in places than its average says.
        reach_s = min(container.frame_s / 2, NEAR_ENOUGH_S)
        while True:
            while frame_name(self._name, self._step * self._interval_s) in self._stored:
                self._step += 1
            wanted_s = self._step * self._interval_s
            decoded = decoder.frame_from(wanted_s - reach_s, wanted_s + reach_s)
            if decoded is None:
                break
            if self._step >= MAX_FRAMES:
                raise UnreadableImageError(f"it has over {MAX_FRAMES:,} frames at this interval")
            seconds = max(round(decoded.seconds, 3), 0)
            is_lead_in = not self._step and seconds < min(_LEAD_IN_S, self._interval_s - reach_s)
            # An interval that is shorter than a frame gives each frame once.
            self._step = max(self._step, math.floor((seconds + reach_s) / self._interval_s))
            named_s = self._step * self._interval_s
            if abs(seconds - named_s) > NEAR_ENOUGH_S and not is_lead_in:
                named_s = seconds
            self._step, self._has_any = self._step + 1, True
            name = frame_name(self._name, named_s)
            if seconds not in self._stored_times and name not in self._stored:
                break_s = timeline.first_break_s
                follows_break = break_s is not None and seconds >= break_s - reach_s
                yield Frame(name, _picture(container, decoder, decoded), seconds, follows_break)
        self.length_s, self.first_break_s = timeline.end_s, timeline.first_break_s
        if not self._has_any:
            raise UnreadableImageError("the video has no frames that can be read")
        if problem := _what_is_missing(container, timeline, decoder):
            raise UnreadableImageError(problem)


def frames_at(path: Path, name: str, times: Iterable[float]) -> Iterator[tuple[float, Frame]]:
    """Yield each of the times, in rising order, with the frame that a player shows then.

    Times at which the video has no frame that can be read are left out.
    """
    waiting = deque(sorted({seconds for seconds in times if 0 <= seconds < math.inf}))
    shortcut = Shortcut.SEEK
    while waiting:
        with opened(path) as container:
            if not container.can_seek:
                shortcut = min(shortcut, Shortcut.SKIP)
            try:
                yield from _shown_at(container, name, waiting, shortcut)
            except ShortcutError:
                shortcut = Shortcut(shortcut - 1)


def _shown_at(
    container: Container, name: str, waiting: deque[float], shortcut: Shortcut
) -> Iterator[tuple[float, Frame]]:
    timeline, frame = Timeline(container, False), None
    decoder = Decoder(container, timeline, shortcut)
    while waiting:
        wanted_s = waiting[0] + _ROUNDING_S
        earliest_s = wanted_s - container.frame_s
        if frame is None or frame.seconds < earliest_s:
            # Players go on showing the last frame when they have reached the end.
            last_s = (container.stated_length_s or math.inf) - 1.5 * container.frame_s
            if decoded := decoder.frame_from(min(earliest_s, last_s), wanted_s):
                seconds = max(round(decoded.seconds, 3), 0)
                break_s = timeline.first_break_s
                follows_break = break_s is not None and seconds >= break_s - _ROUNDING_S
                pixels = _picture(container, decoder, decoded)
                frame = Frame(frame_name(name, seconds), pixels, seconds, follows_break)
        asked_s = waiting.popleft()
        if frame and abs(frame.seconds - asked_s) < max(_FURTHEST_S, 2 * container.frame_s):
            yield asked_s, frame


def _picture(container: Container, decoder: Decoder, decoded: Decoded) -> Pixels:
    frame, stream = decoded.frame, container.stream
    if frame.interlaced_frame:
        previous, following = decoder.previous, decoder.peek()
        frame = deinterlaced(
            previous.frame if previous else None, frame, following.frame if following else None
        )
    # Only the codec knows the pixel aspect of an MPEG stream, and may change it on the way.
    source = stream.codec_context if container.is_broadcast else stream
    return as_shown(frame, source.sample_aspect_ratio)


def _what_is_missing(container: Container, timeline: Timeline, decoder: Decoder) -> str | None:
    """Return a sentence on what the file lacks, once it has been read to its end."""
    early = f"the video ends early, at {timeline.end_s:,.1f} s"
    kept = "The frames up to there were read"
    stated_s = container.stated_length_s
    read_s = max(timeline.end_s, timeline.end_of_sound_s)
    if stated_s and stated_s - read_s > max(_LENGTH_TOLERANCE_S, 2 * container.frame_s):
        return f"{early} of {stated_s:,.1f} s. {kept}"
    if container.is_cut_off:
        return f"{early}, where the file is cut off. {kept}"
    unread_bytes = container.size - timeline.bytes_read
    if container.is_broadcast and unread_bytes > max(container.size / 10, 1 << 20):
        return f"{early}, and the rest of the file cannot be read. {kept}"
    if decoder.first_damage_s is not None:
        return (
            f"the video is damaged, first at about {decoder.first_damage_s:,.0f} s. The damaged "
            "frames were left out, and the others were read"
        )
    return None
