"""Finds the frame at a time, and decodes little more than the frames that it depends on."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum

import av
from av.video.frame import PictureType

from benthoscope.video.container import Container
from benthoscope.video.damage import Damage
from benthoscope.video.timeline import Packet, Timeline

_MAX_WAITING_BYTES = 64 << 20
_SHORTEST_SEEK_S = 1
# How many frames after its decoding a keyframe may be shown, in a video with B-frames.
_KEYFRAME_DELAY = 4
# When reading straight through. Skipped frames take up places too, so it is more than the cores.
# It is fixed, since it decides how far ahead frames are skipped, and so which ones can be chosen.
_FRAMES_IN_FLIGHT = 8


class Shortcut(IntEnum):
    """How the decoder gets to a later time, from the safest way to the fastest."""

    NONE = 0  # It decodes every frame.
    SKIP = 1  # It reads every packet, but decodes only from the last keyframe before the time.
    SEEK = 2  # It finds that keyframe in the file's index.


class ShortcutError(Exception):
    """A shortcut has passed the frame that was asked for, or has led to no true keyframe."""


@dataclass(frozen=True)
class Decoded:
    seconds: float
    frame: av.VideoFrame


class Decoder:
    """Gives frames of a video in the order of their times."""

    def __init__(self, container: Container, timeline: Timeline, shortcut: Shortcut) -> None:
        self._container, self._timeline, self._shortcut = container, timeline, shortcut
        self._codec = container.stream.codec_context
        self._codec.thread_type = "AUTO"
        if shortcut == Shortcut.NONE:
            self._codec.thread_count = _FRAMES_IN_FLIGHT
        self._waiting: deque[Packet] = deque()  # read, but not decoded
        self._waiting_bytes = 0
        self._ready: deque[Decoded] = deque()
        self._is_drained = self._has_skipped = self._skips_all = False
        self._read_s = self._keyframe_s = self._keyframe_spacing_s = 0.0
        self._last_s: float | None = None
        self._damage = Damage()
        self._needed_from_s = 0.0
        self.previous: Decoded | None = None  # the frame before the last one that was returned
        self._current: Decoded | None = None
        self.first_damage_s: float | None = None  # where damage has cost a frame that was wanted

    def frame_from(
        self, earliest_s: float, latest_s: float, any_soon_after: bool = False
    ) -> Decoded | None:
        """Return the first undamaged frame at or after `earliest_s`, or None at the end.

        A shortcut may lead to a keyframe that is no later than `latest_s`. With `any_soon_after`,
        frames that no others depend on are not decoded at all, so a later one may be returned.
        """
        frame_s = self._container.frame_s
        is_interlaced = self._current and self._current.frame.interlaced_frame
        if is_interlaced:
            # Deinterlacing needs the frame before it too.
            latest_s = earliest_s - frame_s
        self._needed_from_s = earliest_s - 2 * frame_s
        self._skips_all = any_soon_after and not is_interlaced
        if self._shortcut and not (self._ready and self._ready[-1].seconds >= earliest_s):
            self._seek_towards(latest_s)
            self._read_up_to(latest_s)
        while decoded := self.peek():
            self._ready.popleft()
            if self._has_skipped:
                self._check_landing(decoded, latest_s)
            self.previous, self._current = self._current, decoded
            is_damaged = self._damage.spoils(decoded.seconds, decoded.frame)
            if decoded.seconds >= earliest_s:
                is_missing = self._damage.follows_loss and decoded.seconds > latest_s + 2 * frame_s
                if (is_damaged or is_missing) and self.first_damage_s is None:
                    self.first_damage_s = max(earliest_s, 0)
                if not is_damaged:
                    return decoded
        if self._has_skipped and self._timeline.end_s > latest_s + frame_s:
            raise ShortcutError
        return None

    def peek(self) -> Decoded | None:
        """Return the frame that comes next, without moving on to it."""
        while not self._ready and not self._is_drained:
            self._decode_packet()
        return self._ready[0] if self._ready else None

    def _seek_towards(self, seconds: float) -> None:
        if self._shortcut < Shortcut.SEEK or self._timeline.first_break_s is not None:
            return
        seconds = min(seconds, self._container.stated_length_s or 0)
        # Over a shorter distance, the keyframe may be one that has been decoded already.
        if seconds - self._read_s <= max(_SHORTEST_SEEK_S, self._keyframe_spacing_s):
            return
        # Some indexes go by the times of decoding, which are earlier than those of showing.
        early_s = max(seconds - _KEYFRAME_DELAY * self._container.frame_s, 0)
        try:
            self._timeline.seek(early_s if self._codec.has_b_frames else seconds)
        except av.FFmpegError as error:
            raise ShortcutError from error
        packet = self._timeline.next_packet()
        if packet is None or not packet.is_keyframe or packet.pts is None:
            raise ShortcutError
        self._start_afresh()
        self._read_s = self._keyframe_s = self._container.seconds(packet.pts)
        self._wait(packet)

    def _read_up_to(self, seconds: float) -> None:
        """Read packets up to that time, and drop all before the last keyframe among them."""
        while self._read_s <= seconds and (packet := self._read_packet()):
            if self._is_keyframe_by(packet, seconds):
                self._start_afresh()
            self._wait(packet)
            while self._waiting_bytes > _MAX_WAITING_BYTES:
                self._decode_packet()
                self._drop_unneeded(seconds)

    def _is_keyframe_by(self, packet: Packet, seconds: float) -> bool:
        container = self._container
        if not packet.is_keyframe or packet.is_discard or packet.pts is None:
            return False
        shown_s = container.seconds(packet.pts)
        if not container.has_presentation_times and self._codec.has_b_frames:
            shown_s += _KEYFRAME_DELAY * container.frame_s
        return shown_s <= seconds

    def _read_packet(self) -> "Packet | None":
        packet = self._timeline.next_packet()
        if packet and packet.pts is not None:
            self._read_s = self._container.seconds(packet.pts)
            spacing_s = self._read_s - self._keyframe_s
            self._keyframe_spacing_s = max(self._keyframe_spacing_s, spacing_s)
            if packet.is_keyframe:
                self._keyframe_s = self._read_s
        return packet

    def _wait(self, packet: Packet) -> None:
        self._waiting.append(packet)
        self._waiting_bytes += packet.size

    def _start_afresh(self) -> None:
        self._codec.flush_buffers()
        self._waiting.clear()
        self._ready.clear()
        self._waiting_bytes, self._current, self._last_s = 0, None, None
        self._has_skipped, self._is_drained, self._damage = True, False, Damage()

    def _drop_unneeded(self, seconds: float) -> None:
        while self._ready and self._ready[0].seconds < self._needed_from_s:
            dropped = self._ready.popleft()
            if self._has_skipped:
                self._check_landing(dropped, seconds)

    def _check_landing(self, first: Decoded, latest_s: float) -> None:
        is_whole = first.frame.key_frame or first.frame.pict_type == PictureType.I
        if not is_whole or first.seconds > latest_s:
            raise ShortcutError
        self._has_skipped = False

    def _decode_packet(self) -> None:
        container = self._container
        packet: Packet | None
        if self._waiting:
            packet = self._waiting.popleft()
            self._waiting_bytes -= packet.size
        else:
            packet = self._read_packet()
        self._is_drained = packet is None
        stamp = packet.pts if packet and container.has_presentation_times else None
        is_needed = stamp is None or (
            container.seconds(stamp) >= self._needed_from_s and not self._skips_all
        )
        self._codec.skip_frame = "DEFAULT" if is_needed else "NONREF"
        if packet and packet.dts is not None:
            self._damage.see(container.seconds(packet.dts), packet)
        try:
            frames = self._codec.decode(packet)
        except av.InvalidDataError:
            # Errors before the first frame only show that the file begins between keyframes.
            if self._last_s is not None:
                self._damage.lose_after(self._last_s)
            return
        for frame in frames:
            stamp = frame.pts if container.has_presentation_times else frame.dts
            if stamp is not None:
                self._last_s = container.seconds(stamp)
            elif self._last_s is not None:
                self._last_s += container.frame_s
            else:
                continue
            self._ready.append(Decoded(self._last_s, frame))
