"""Frames from a video, by the camera's travel, at an interval or at given times."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.reformatter import VideoReformatter

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError
from benthoscope.video.choosing import Chooser
from benthoscope.video.container import Container, opened
from benthoscope.video.decoder import Decoded, Decoder, Shortcut, ShortcutError
from benthoscope.video.files import VideoFile
from benthoscope.video.frame_names import NEAR_ENOUGH_S, frame_name, named_time
from benthoscope.video.leaping import leap
from benthoscope.video.pictures import as_shown, whole_frame
from benthoscope.video.timeline import LONGEST_GAP_S, Timeline
from benthoscope.video.travel import SIDE_PX

QUALITY = 95
MAX_FRAMES = 1_000_000
# Players show the first picture from the start, if only the sound begins this much before it.
_LEAD_IN_S = 1
# The lengths that headers state are off by up to this much in whole files.
_LENGTH_TOLERANCE_S = 1
_ROUNDING_S = 0.002  # of the times that we and other tools store
# A frame that is further than this from a time shows something else, as after damage.
_FURTHEST_S = 0.25
# So many frames in a row may be ones that no others depend on.
_SKIPS_BEYOND = 3


@dataclass(frozen=True)
class Frame:
    name: str
    pixels: Pixels
    seconds: float  # from the start of the video
    # Nothing says how much time has passed at a break in the stamps, so the clock is lost there.
    follows_break: bool


class _Moment(NamedTuple):
    """A frame that has not been turned into pixels yet."""

    seconds: float
    follows_break: bool
    picture: av.VideoFrame
    pixel_aspect: Fraction | None

    def named(self, name: str) -> Frame:
        pixels = as_shown(self.picture, self.pixel_aspect)
        return Frame(name, pixels, self.seconds, self.follows_break)


class Frames:
    """The frames of a video at each multiple of an interval, or else by the camera's travel.

    Where the video has no frame at such a time, the next one is taken, and is named by its own
    time. `stored` has the names and times of frames that the caller has already, which are left
    out. `check_in` is called now and then while no frame is due. Iterating raises
    `UnreadableImageError` after the last frame if the video ends early or is damaged.
    """

    def __init__(
        self,
        file: VideoFile,
        name: str,
        interval_s: float | None,
        stored: Mapping[str, float] | None = None,
        check_in: Callable[[], None] = lambda: None,
    ) -> None:
        self._file, self._name, self._interval_s, self._check_in = file, name, interval_s, check_in
        self._stored = stored or {}
        self._stored_times = sorted(self._stored.values())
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
        shortcut = Shortcut.SEEK if self._interval_s else Shortcut.NONE
        while self.length_s is None:
            with opened(self._file) as container:
                if not container.can_seek:
                    shortcut = min(shortcut, Shortcut.SKIP)
                try:
                    yield from self._read(_Reader(container, shortcut, keeps_gaps))
                except ShortcutError:
                    shortcut = Shortcut(shortcut - 1)

    def _read(self, reader: "_Reader") -> Iterator[Frame]:
        if self._interval_s:
            yield from self._by_interval(reader, self._interval_s)
        else:
            yield from self._by_travel(reader)
        self.length_s, self.first_break_s = reader.timeline.end_s, reader.timeline.first_break_s
        if not self._has_any:
            raise UnreadableImageError("the video has no frames that can be read")
        if problem := _what_is_missing(reader.container, reader.timeline, reader.decoder):
            raise UnreadableImageError(problem)

    def _by_interval(self, reader: "_Reader", interval_s: float) -> Iterator[Frame]:
        reach_s = reader.reach_s
        while True:
            while frame_name(self._name, self._step * interval_s) in self._stored:
                self._step += 1
            wanted_s = self._step * interval_s
            decoded = reader.decoder.frame_from(wanted_s - reach_s, wanted_s + reach_s)
            if decoded is None:
                break
            if self._step >= MAX_FRAMES:
                raise UnreadableImageError(f"it has over {MAX_FRAMES:,} frames at this interval")
            seconds = _time_of(decoded)
            is_lead_in = not self._step and seconds < min(_LEAD_IN_S, interval_s - reach_s)
            # An interval that is shorter than a frame gives each frame once.
            self._step = max(self._step, math.floor((seconds + reach_s) / interval_s))
            named_s = self._step * interval_s
            if abs(seconds - named_s) > NEAR_ENOUGH_S and not is_lead_in:
                named_s = seconds
            self._step, self._has_any = self._step + 1, True
            name = frame_name(self._name, named_s)
            if not self._has_stored(seconds, 0) and name not in self._stored:
                yield reader.moment(decoded).named(name)

    def _by_travel(self, reader: "_Reader") -> Iterator[Frame]:
        """The choice depends on the video alone, so reading it again gives the same frames."""
        previous_s = -math.inf
        for count, moment in enumerate(_chosen(reader, self._check_in)):
            if count >= MAX_FRAMES:
                raise UnreadableImageError(f"it has over {MAX_FRAMES:,} frames")
            is_lead_in = not count and moment.seconds < _LEAD_IN_S
            name = frame_name(self._name, 0 if is_lead_in else moment.seconds)
            # Another machine's rounding may have chosen a neighbour, which is as good.
            as_good_s = min((moment.seconds - previous_s) / 2, _FURTHEST_S)
            previous_s, self._has_any = moment.seconds, True
            if not self._has_stored(moment.seconds, as_good_s) and name not in self._stored:
                yield moment.named(name)

    def _has_stored(self, seconds: float, within_s: float) -> bool:
        times = self._stored_times
        return bisect_left(times, seconds - within_s) < bisect_right(times, seconds + within_s)


class _Reader:
    """An open video, with what decodes it."""

    def __init__(self, container: Container, shortcut: Shortcut, keeps_gaps: bool = False) -> None:
        self.container, self.timeline = container, Timeline(container, keeps_gaps)
        self.decoder = Decoder(container, self.timeline, shortcut)
        # A variable frame rate may be much higher in places than its average says.
        self.reach_s = min(container.frame_s / 2, NEAR_ENOUGH_S)
        # The last frame begins a little after this.
        self.nearly_over_s = (container.stated_length_s or math.inf) - 1.5 * container.frame_s

    def moment(self, decoded: Decoded) -> _Moment:
        """Call it for the frame that the decoder has just returned."""
        seconds, break_s = _time_of(decoded), self.timeline.first_break_s
        follows_break = break_s is not None and seconds >= break_s - self.reach_s
        return _Moment(seconds, follows_break, *whole_frame(self.container, self.decoder, decoded))


def _time_of(decoded: Decoded) -> float:
    return max(round(decoded.seconds, 3), 0)


def _chosen(reader: _Reader, check_in: Callable[[], None]) -> Iterator[_Moment]:
    """Look at the video a few times a second, and yield the moments that are chosen.

    They are chosen among the frames that had to be decoded anyway, which saves a second pass.
    """
    chooser, scaler = Chooser[_Moment](), VideoReformatter()
    wanted_s, can_skip, size = -reader.reach_s, False, None
    while decoded := reader.decoder.frame_from(wanted_s, wanted_s, can_skip):
        check_in()
        frame = decoded.frame
        zoom = min(1, SIDE_PX / max(frame.width, frame.height))
        size = size or (math.ceil(frame.width * zoom), math.ceil(frame.height * zoom))
        grey = scaler.reformat(frame, *size, "gray", interpolation="AREA").to_ndarray()
        yield from chooser.see(decoded.seconds, grey, reader.moment(decoded))
        wanted_s = decoded.seconds + max(chooser.pause_s - reader.reach_s, _ROUNDING_S)
        can_skip = chooser.pause_s > _SKIPS_BEYOND * reader.container.frame_s
        if decoded.seconds < reader.nearly_over_s:
            wanted_s = min(wanted_s, reader.nearly_over_s)
    yield from chooser.finish()


def frames_at(
    file: VideoFile, name: str, times: Iterable[float], is_unbroken: bool = False
) -> Iterator[tuple[float, Frame]]:
    """Yield each of the times, in rising order, with the frame that a player shows then.

    Times at which the video has no frame that can be read are left out. If its stamps are known to
    be unbroken, an MPEG stream is not read from its start.
    """
    waiting = deque(sorted({seconds for seconds in times if 0 <= seconds < math.inf}))
    shortcut = Shortcut.SEEK
    while waiting:
        with opened(file) as container:
            leaps = is_unbroken and container.is_broadcast and shortcut == Shortcut.SEEK
            if not (container.can_seek or leaps):
                shortcut = min(shortcut, Shortcut.SKIP)
            reader = _Reader(container, Shortcut.SKIP if leaps else shortcut)
            try:
                if leaps:
                    leap(container, reader.timeline, waiting[0])
                yield from _shown_at(reader, name, waiting)
            except ShortcutError:
                shortcut = Shortcut(shortcut - 1)


def _shown_at(reader: _Reader, name: str, waiting: deque[float]) -> Iterator[tuple[float, Frame]]:
    frame, frame_s = None, reader.container.frame_s
    while waiting:
        wanted_s = waiting[0] + _ROUNDING_S
        # Players go on showing the last frame when they have reached the end.
        earliest_s = min(wanted_s - frame_s, reader.nearly_over_s)
        is_later = frame is None or frame.seconds < earliest_s
        if is_later and (decoded := reader.decoder.frame_from(earliest_s, wanted_s)):
            frame = reader.moment(decoded).named(frame_name(name, _time_of(decoded)))
        asked_s = waiting.popleft()
        if frame and abs(frame.seconds - asked_s) < max(_FURTHEST_S, 2 * frame_s):
            yield asked_s, frame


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
