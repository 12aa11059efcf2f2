"""Taking the frames of a video into a volume, once, and with the right clock."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import encode_jpeg
from benthoscope.images.folders import require_interval
from benthoscope.video import clock
from benthoscope.video.container import opened
from benthoscope.video.files import START_BYTES, VideoFile, video_origin
from benthoscope.video.frame_names import frame_name
from benthoscope.video.frames import QUALITY, Frame, Frames, frames_at
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.volumes.adding.deleted_images import DeletedImages
from benthoscope_gateway.volumes.adding.intake import Intake, Row, distinct_name
from benthoscope_gateway.volumes.metadata.positions import place_images
from benthoscope_gateway.volumes.metadata.time_zones import in_time_zone
from benthoscope_gateway.volumes.video.exclusions import is_excluded
from benthoscope_gateway.volumes.video.video_sources import frames_of

# Times are stored to the microsecond, and a frame's place in its video to the millisecond.
_SAME_TIME = timedelta(milliseconds=2)


@dataclass
class VideoOutcome:
    added: int = 0
    known_as: str | None = None  # It is set if the volume had frames of this video before.
    problem: str | None = None  # why some or all of its frames are missing
    note: str | None = None


@dataclass(frozen=True)
class VideoIntake:
    """Adds those frames of videos that a volume lacks."""

    intake: Intake
    writing: Callable[[], AbstractContextManager[Session]]
    interval_s: float | None = None  # Without it, a new video's frames go by the camera's travel.
    has_stills: bool = False  # whether the videos lie among images
    keeps_copies: bool = False  # whether a video that is here under another name is read again

    def is_unchanged(self, name: str, stamp: str) -> bool:
        """Return whether a file of that name, size and time has been read to its end already."""
        videos = select(t.Video).filter_by(volume_id=self.intake.volume.id, given_name=name)
        with self.intake.backends.db.reading() as session:
            video = session.scalar(videos.filter_by(stamp=stamp).limit(1))
        return video is not None and self.interval_s in (None, video.frame_interval_s)

    def add(self, path: Path, name: str, stamp: str | None) -> VideoOutcome:
        outcome = VideoOutcome()
        try:
            with self.intake.quarantined(path, name):
                self._add(path, name, stamp, outcome)
        except UnreadableImageError as error:
            outcome.problem = str(error)
        return outcome

    def take_frames(
        self, file: VideoFile, video_id: int, times: Iterable[float]
    ) -> dict[float, int]:
        """Return, for each time, the id of the image that shows the volume's video at that time.

        Frames that the volume lacks are added. A time is left out if
        the video has no frame there, or if that frame was deleted from the volume. Raises
        `UnreadableImageError` if the file cannot be read, or is another video.
        """
        with self.intake.backends.db.reading() as session:
            video = session.get_one(t.Video, video_id)
            deleted = DeletedImages(session, video.volume_id).stamps
            own = select(t.Image.video_time_s, t.Image.id).where(frames_of(video))
            by_time = dict(session.execute(own).all())
        if video_origin(file, min(video.size_bytes or START_BYTES, START_BYTES)) != video.origin:
            raise UnreadableImageError(f"it is not the file that {video.filename} was read from")
        ids = {}
        with self.intake.quarantined(file, video.filename):
            for asked_s, frame in frames_at(file, video.filename, times, video.is_unbroken):
                self.intake.check_in()
                if frame.seconds not in by_time and deleted.get(frame.name) != video.origin:
                    self._store(video.id, frame)
                    if image := self.intake.find(filename=frame.name):
                        by_time[frame.seconds] = image.id
                if frame.seconds in by_time:
                    ids[asked_s] = by_time[frame.seconds]
        return ids

    def _add(self, path: Path, name: str, stamp: str | None, outcome: VideoOutcome) -> None:
        origin = video_origin(path)
        self._follow_growth(path, name, origin)
        outcome.known_as, known = self._known_frames(name, origin)
        interval_s = self.interval_s or (known[-1].frame_interval_s if known else None)
        if not known:
            require_interval(interval_s, self.has_stills)
        recording = clock.read_recording(path, name)
        with opened(path) as container:
            frame_rate = 1 / container.frame_s
        with self.writing() as session:
            video = self._register(session, recording, origin, outcome.known_as)
            video.frame_rate = frame_rate
            # A copy under another name must not take over the stamp of the file itself.
            stamp = (stamp if video.given_name == name else video.stamp) or ""
            reading = path.stat().st_size, interval_s
            if video.stamp is not None and (video.size_bytes, video.frame_interval_s) == reading:
                video.stamp = stamp
                return
            video.stamp, (video.size_bytes, video.frame_interval_s) = None, reading
            self._settle_chapters(session, video)
            deleted = DeletedImages(session, video.volume_id).stamps
        stored = {image.filename: image.video_time_s or 0 for image in known}
        frames = Frames(path, video.filename, interval_s, stored, self.intake.check_in)
        try:
            for frame in frames:
                if deleted.get(frame.name) != origin:
                    self._store(video.id, frame)
                    outcome.added += 1
        finally:
            if not (known or outcome.added):
                with self.writing() as session:
                    session.execute(delete(t.Video).filter_by(id=video.id))
            elif outcome.added:
                outcome.note = clock.clock_note(recording, video.start, frames.first_break_s)
        with self.writing() as session:
            session.get_one(t.Video, video.id).stamp = stamp

    def _follow_growth(self, path: Path, name: str, origin: str) -> None:
        """Recognise the whole of a video of which less than the hashed start had been copied."""
        in_volume = {"volume_id": self.intake.volume.id}
        namesakes = select(t.Video).filter_by(**in_volume, given_name=name)
        with self.intake.backends.db.reading() as session:
            short = session.scalars(namesakes.where(t.Video.size_bytes < START_BYTES)).all()
        for video in short:
            if origin != video.origin == video_origin(path, video.size_bytes):
                with self.writing() as session:
                    for table in (t.Video, t.Image):
                        rows = update(table).filter_by(**in_volume, origin=video.origin)
                        session.execute(rows.values(origin=origin))

    def _known_frames(self, name: str, origin: str) -> tuple[str | None, list[t.Image]]:
        """Return the name under which the volume has frames of this video, and those frames."""
        earlier = select(t.Image).filter_by(volume_id=self.intake.volume.id, origin=origin)
        by_video = defaultdict(list)
        with self.intake.backends.db.reading() as session:
            for image in session.scalars(earlier.order_by(t.Image.id)):
                by_video[image.filename.rpartition("/")[0]].append(image)
        for known_as in (
            name,
            distinct_name(name, origin),
            *([] if self.keeps_copies else by_video),
        ):
            if known_as in by_video:
                return known_as, by_video[known_as]
        return None, []

    def _register(
        self, session: Session, recording: clock.Recording, origin: str, known_as: str | None
    ) -> t.Video:
        """Return the video's record. A new one gets a name that no other video has."""
        volume_id, filename = self.intake.volume.id, known_as or recording.name
        lock(session, t.Volume, volume_id)
        videos = select(t.Video).filter_by(volume_id=volume_id)
        video = session.scalar(videos.filter_by(filename=filename))
        if not known_as:
            # Videos that were read before there were records of them are known only by frames.
            first_frame = select(t.Image.id).filter_by(
                volume_id=volume_id, filename=frame_name(filename, 0)
            )
            is_taken = video.origin != origin if video else session.scalar(first_frame) is not None
            if is_taken:
                filename = distinct_name(filename, origin)
                video = session.scalar(videos.filter_by(filename=filename))
        if video is None:
            video = t.Video(
                volume_id=volume_id, filename=filename, given_name=recording.name, origin=origin
            )
            session.add(video)
        if not video.size_bytes:  # It is new, or was known only by its frames.
            video.recording = clock.recording_key(recording.name)
            video.timecode_s = recording.timecode_s
            if video.stated_start is None:
                stated = api.Metadata(taken_at=recording.stated_start)
                video.stated_start = stated.taken_at
                video.has_time_zone = bool(stated.has_time_zone)
        video.length_s = recording.length_s
        return video

    def _settle_chapters(self, session: Session, video: t.Video) -> None:
        """Work out when the video began, and its later chapters too, which may have come first."""
        session.flush()
        alike = select(t.Video).filter_by(volume_id=video.volume_id, recording=video.recording)
        chapters = session.scalars(alike).all() if video.recording else [video]
        recordings = [_recording_of(chapter) for chapter in chapters]
        for chapter, recording in zip(chapters, recordings, strict=True):
            start = api.Metadata(taken_at=clock.start_of(recording, recordings)).taken_at
            if start != chapter.start:
                if chapter.id != video.id:
                    move_frames(session, chapter, start)
                    self._place(session, frames_of(chapter))
                chapter.start = start

    def _store(self, video_id: int, frame: Frame) -> None:
        volume, data = self.intake.volume, encode_jpeg(frame.pixels, QUALITY)
        sha256, (height, width) = hashlib.sha256(data).hexdigest(), frame.pixels.shape[:2]
        self.intake.backends.store.put(volume.copy_key(sha256), data)
        with self.writing() as session:
            # An earlier chapter that is uploaded meanwhile changes the start.
            lock(session, t.Video, video_id)
            video = session.get_one(t.Video, video_id)
            if frame.follows_break and video.clock_ends_s is None:
                video.clock_ends_s = frame.seconds
            taken_at = (
                None if frame.follows_break else _frame_time(video, video.start, frame.seconds)
            )
            row = self.intake.row(frame.name, sha256, width, height) | {
                **_time_columns(session, video, taken_at),
                "key": volume.copy_key(sha256),
                "video_time_s": frame.seconds,
                "frame_interval_s": video.frame_interval_s,
                "origin": video.origin,
                "unusable": is_excluded(session, video_id, frame.seconds),
            }
            insert_missing(session, t.Image, [row])
            self._place(session, t.Image.filename == frame.name)

    def _place(self, session: Session, which: ColumnElement[bool]) -> None:
        place_images(session, self.intake.backends.store, self.intake.volume.id, which)


def move_frames(session: Session, video: t.Video, start: datetime | None) -> None:
    """Give a video's frames the times for a new start. Times that were imported stay."""
    frames = select(t.Image).filter_by(volume_id=video.volume_id, origin=video.origin)
    for image in session.scalars(frames).all():
        seconds = image.video_time_s or 0
        expected = _frame_time(video, video.start, seconds)
        shown = image.clock_time or image.taken_at
        is_ours = abs(shown - expected) < _SAME_TIME if shown and expected else shown == expected
        if is_ours and image.filename.startswith(f"{video.filename}/"):
            columns = _time_columns(session, video, _frame_time(video, start, seconds))
            session.execute(update(t.Image).filter_by(id=image.id).values(columns))


def _time_columns(session: Session, video: t.Video, taken_at: datetime | None) -> Row:
    if taken_at is None:
        return {"taken_at": None, "has_time_zone": None, "clock_time": None}
    zone = session.get_one(t.Volume, video.volume_id).time_zone
    return in_time_zone({"taken_at": taken_at, "has_time_zone": video.has_time_zone}, zone)


def _frame_time(video: t.Video, start: datetime | None, seconds: float) -> datetime | None:
    follows_break = video.clock_ends_s is not None and seconds >= video.clock_ends_s
    return clock.frame_time(start and start.astimezone(UTC), seconds, follows_break)


def _recording_of(video: t.Video) -> clock.Recording:
    stated_start = video.stated_start and video.stated_start.astimezone(UTC)
    return clock.Recording(video.given_name, stated_start, video.timecode_s, video.length_s)
