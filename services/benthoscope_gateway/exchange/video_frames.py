"""Puts a file's annotations on frames of the volume's videos, and takes those that it lacks."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import unquote

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.errors import InvalidInputError, UnreadableImageError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages, VideoTime, View
from benthoscope.formats.moments import frames_worth_taking, moments_of
from benthoscope.formats.names import drop_strays, match_filenames, placed
from benthoscope.labels.taxonomy import listed
from benthoscope.video.container import opened
from benthoscope.video.files import VideoFile
from benthoscope.wording import counted
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.exchange.exports import VolumeImages
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.adding.intake import Intake
from benthoscope_gateway.volumes.video.video_sources import source_of
from benthoscope_gateway.volumes.video.videos import VideoIntake

MAX_NEW_FRAMES = 50_000
_FRAMES_AT_ONCE = 200
_ROUNDING_S = 0.001
# A frame is shown for at least this long, if its video's rate is not known.
_SHORTEST_FRAME_S = 1 / 120
_GET_THE_FILE = "Connect its drive, relink the volume or upload the video, and import this again"


class OnFrames(NamedTuple):
    marked: MarkedImages
    known: dict[str, ImageFacts]  # with the frames that were taken
    filenames: dict[str, str]  # the known image for each of the file's names that has one
    missing_videos: list[str]


@dataclass
class _Video:
    """One of the volume's videos, with the frames that a file wants of it."""

    record: t.Video
    frames: list[tuple[float, str]]  # the times and names of those that are stored, in order
    lacking: list[str] = field(default_factory=list)  # by the file's names for them
    file: VideoFile | None = None

    def shown_at(self, seconds: float) -> str | None:
        """Return the stored frame that a player shows at this time, if there is one."""
        rate, seconds = self.record.frame_rate, seconds + _ROUNDING_S
        frame_s = 1 / rate if rate else _SHORTEST_FRAME_S
        after = bisect_right(self.frames, seconds, key=lambda frame: frame[0])
        start_s, name = self.frames[max(after - 1, 0)]
        return name if 0 <= seconds - start_s < frame_s - _ROUNDING_S else None


def video_intake(attempt: Attempt, volume: t.Volume) -> VideoIntake:
    """Return what takes frames into the volume for as long as the attempt is current."""

    @contextmanager
    def writing() -> Iterator[Session]:
        with attempt.transaction() as (session, _):
            yield session

    intake = Intake(attempt.backends, volume, attempt.check_in)
    return VideoIntake(intake, writing, keeps_copies=True)


def read_missing_rates(backends: Backends, volume: t.Volume) -> None:
    """Note the frame rates of videos that an earlier release has read, if their files are there."""
    with backends.db.reading() as session:
        unknown = select(t.Video).filter_by(volume_id=volume.id, frame_rate=None)
        videos = session.scalars(unknown).all()
    rates = {}
    for video in videos:
        if file := source_of(backends, volume, video):
            with suppress(UnreadableImageError), opened(file) as container:
                rates[video.id] = {"frame_rate": 1 / container.frame_s}
    if rates:
        with backends.db.writing() as session:
            update_rows(session, t.Video, rates)


def on_frames(
    attempt: Attempt,
    volume: t.Volume,
    marked: MarkedImages,
    known: Mapping[str, ImageFacts],
    filenames: Mapping[str, str],
    is_strict: bool,
) -> OnFrames:
    """Match the file's moments of videos to frames. `filenames` are the matches made by name.

    If `is_strict`, a file that does not fit its videos is refused before any frame is taken.
    """
    framer = _Framer(attempt, volume, marked, dict(known), dict(filenames), is_strict)
    return framer.run()


def on_stored_frames(
    attempt: Attempt,
    volume: t.Volume,
    marked: MarkedImages,
    known: Mapping[str, ImageFacts],
    filenames: Mapping[str, str],
) -> tuple[MarkedImages, dict[str, str]]:
    """Like `on_frames`, but it takes no frame, and silently leaves out the moments without one."""
    framer = _Framer(attempt, volume, marked, dict(known), dict(filenames), is_strict=False)
    return framer.match_stored()


@dataclass
class _Framer:
    attempt: Attempt
    volume: t.Volume
    marked: MarkedImages
    known: dict[str, ImageFacts]
    filenames: dict[str, str]
    is_strict: bool

    def __post_init__(self) -> None:
        self._moments: dict[str, VideoTime] = moments_of(self.marked.images)
        self._videos = self._match_videos() if self._moments else {}
        self._wanted: set[str] = set()
        self._notes: list[str] = []

    def run(self) -> OnFrames:
        missing = self._missing_videos()
        if not self._videos and not missing:
            return OnFrames(self.marked, self.known, self.filenames, [])
        self._choose_frames()
        if any(video.lacking for video in self._videos.values()):
            self._check()
            self._take_frames()
            self._match_shown_frames()
        marked, filenames = self._renamed(set(missing))
        return OnFrames(marked, self.known, filenames, missing)

    def match_stored(self) -> tuple[MarkedImages, dict[str, str]]:
        self._match_shown_frames()
        marked, filenames = self._renamed(set())
        return replace(marked, notes=self.marked.notes), filenames

    def _match_videos(self) -> dict[str, _Video]:
        """Return the volume's videos by the file's names for them."""
        frames = defaultdict(list)
        for name, (video, seconds, _) in moments_of(self.known).items():
            frames[video].append((seconds, name))
        with self.attempt.backends.db.reading() as session:
            records = session.scalars(select(t.Video).filter_by(volume_id=self.volume.id)).all()
        ours = {v.filename: _Video(v, sorted(frames[v.filename])) for v in records}
        ours = {name: video for name, video in ours.items() if video.frames}
        stated = sorted({moment.video for moment in self._moments.values()})
        names = match_filenames(filter(None, stated), ours)
        # A name may be quoted as a part of a URL.
        quoted = {unquote(name): name for name in stated if name and name not in names}
        free = ours.keys() - names.values()
        names |= {quoted[name]: own for name, own in match_filenames(quoted, free).items()}
        if "" in stated and len(ours) == 1:
            (names[""],) = ours
        return {name: ours[own] for name, own in names.items()}

    def _missing_videos(self) -> list[str]:
        """Return the videos that the volume lacks, of a file that is about nothing but videos."""
        stated = dict.fromkeys(moment.video for moment in self._moments.values())
        missing = [name for name in stated if name not in self._videos]
        if not missing or not self.marked.needs_its_frames:
            return []
        if self.is_strict and not self._videos:
            ours = min((moment.video for moment in moments_of(self.known).values()), default=None)
            raise InvalidInputError(
                f"None of its videos is in the volume. It has names such as {missing[0]}, and the "
                f"volume has {f'names such as {ours}' if ours else 'no videos'}"
            )
        self._notes.append(
            f"Left out the annotations of {counted(len(missing), 'video')} that the volume lacks: "
            f"{listed(missing)}. Add those, and import this again"
        )
        return missing

    def _choose_frames(self) -> None:
        self._wanted = frames_worth_taking(self.marked.marks, self._moments)
        self._wanted.update(
            name for name, facts in self.marked.images.items() if facts.tags or facts.laser_dots
        )
        self._match_shown_frames()
        for name, video, _ in self._unmatched():
            if name in self._wanted:
                video.lacking.append(name)

    def _unmatched(self) -> Iterator[tuple[str, _Video, float]]:
        for name, (video, seconds, _) in self._moments.items():
            if name not in self.filenames and video in self._videos:
                yield name, self._videos[video], seconds

    def _match_shown_frames(self) -> None:
        # In other files, a frame has one name, and its neighbours are other frames.
        if self.marked.needs_its_frames:
            for name, video, seconds in self._unmatched():
                if shown := video.shown_at(seconds):
                    self.filenames[name] = shown

    def _check(self) -> None:
        """Find the videos' files, and raise whatever the import would raise later."""
        if (count := sum(len(video.lacking) for video in self._videos.values())) > MAX_NEW_FRAMES:
            raise InvalidInputError(
                f"It needs {count:,} further frames of its videos, and the limit is "
                f"{MAX_NEW_FRAMES:,}. Split the file"
            )
        stand_ins = dict(self.filenames)
        for name, video, _ in self._unmatched():
            stand_ins[name] = video.frames[0][1]
            ours, theirs = self.known[stand_ins[name]].size, self.marked.images[name].size
            if ours and theirs and ours != theirs and self.marked.view == View.STORED:
                raise InvalidInputError(
                    f"The video {video.record.filename} is {ours[0]} x {ours[1]} px, but was "
                    f"annotated at {theirs[0]} x {theirs[1]}. Use the file that was annotated"
                )
        drop_strays(placed(self.marked, self.known, stand_ins)[0], self.known, self.is_strict)
        for video in self._videos.values():
            if video.lacking:
                video.file = source_of(self.attempt.backends, self.volume, video.record)
                if not video.file and self.is_strict and self.marked.needs_its_frames:
                    raise InvalidInputError(
                        f"It needs further frames of the video {video.record.filename}, whose "
                        f"file is not to be found. {_GET_THE_FILE}"
                    )

    def _take_frames(self) -> None:
        intake = video_intake(self.attempt, self.volume)
        total, done = sum(len(video.lacking) for video in self._videos.values()), 0
        image_ids: dict[str, int] = {}
        for video in self._videos.values():
            times = {name: self._moments[name].seconds for name in video.lacking}
            for names in batched(sorted(times, key=times.__getitem__), _FRAMES_AT_ONCE):
                if video.file:
                    with _naming_the_video(video.record):
                        taken = intake.take_frames(
                            video.file, video.record.id, map(times.__getitem__, names)
                        )
                    image_ids |= {
                        name: taken[times[name]] for name in names if times[name] in taken
                    }
                done += len(names)
                self.attempt.report_often(done, total)
        self._adopt(image_ids)

    def _adopt(self, image_ids: Mapping[str, int]) -> None:
        """Make the frames known that were taken for these names."""
        db = self.attempt.backends.db
        with db.reading() as session:
            named = select(t.Image.id, t.Image.filename)
            rows = session.execute(named.where(among(t.Image.id, set(image_ids.values()))))
            names = {row.id: row.filename for row in rows}
        taken = set(names.values())
        if new := taken - self.known.keys():
            self.known |= {n: f for n, f in VolumeImages(db, self.volume).items() if n in new}
            self._notes.append(f"Took {counted(len(new), 'further frame')} from the videos")
        if not self.marked.needs_its_frames:
            # A row that was only near such a frame gives way to the one that it was taken for.
            near = (name for name, own in self.filenames.items() if own in taken and name != own)
            for name in [name for name in near if name not in self._wanted]:
                del self.filenames[name]
        self.filenames |= {name: names[key] for name, key in image_ids.items()}
        self._videos = {
            name: replace(video, lacking=self._videos[name].lacking, file=self._videos[name].file)
            for name, video in self._match_videos().items()
        }

    def _renamed(self, missing_videos: set[str]) -> tuple[MarkedImages, dict[str, str]]:
        """Return the file with its moments named as their frames, and less those without one."""
        annotated = {mark.filename for mark in self.marked.marks} | self._wanted
        dropped = {name for name, _, _ in self._unmatched() if name in annotated}
        self._say_what_is_dropped(dropped)
        dropped.update(n for n, moment in self._moments.items() if moment.video in missing_videos)
        marked = replace(self.marked, images={}, marks=[], notes=self.marked.notes + self._notes)
        renamed = {name: own for name, own in self.filenames.items() if name in self._moments}
        for name, facts in self.marked.images.items():
            if name not in dropped:
                _add_facts(marked, renamed.get(name, name), facts)
        marked.marks = list(_once_a_frame(self.marked.marks, renamed, dropped))
        filenames = {renamed.get(name, name): own for name, own in self.filenames.items()}
        for video, start_s, end_s, tag in marked.labelled_stretches:
            for seconds, name in self._videos[video].frames if video in self._videos else ():
                if start_s <= seconds <= end_s:
                    marked.image(name).tag(*tag)
                    filenames[name] = name
        return marked, filenames

    def _say_what_is_dropped(self, dropped: set[str]) -> None:
        on_frame = Counter(marks[0].filename for marks in self.marked.annotations())
        reasons: Counter[str] = Counter()
        for name, video, seconds in self._unmatched():
            if name in dropped:
                count = on_frame[name] or 1  # a label of the whole frame, or laser points
                reasons[self._reason(video, seconds, name in self._wanted)] += count
        self._notes += [f"Left out {counted(n, 'annotation')} {why}" for why, n in reasons.items()]

    def _reason(self, video: _Video, seconds: float, was_wanted: bool) -> str:
        name, length_s = video.record.filename, video.record.length_s
        if length_s is not None and seconds > length_s:
            return (
                f"after the end of {name}, which is {length_s:,.1f} s long. If that is only a "
                "part of the video, add the whole, and import this again"
            )
        if not was_wanted:
            return (
                "between the stored frames. They are further sightings of densely tracked animals, "
                "or what a detector has seen only once"
            )
        if not video.file:
            return f"between the frames of {name}, whose file is not to be found. {_GET_THE_FILE}"
        return f"on frames of {name} that were deleted from the volume, or cannot be read"


@contextmanager
def _naming_the_video(video: t.Video) -> Iterator[None]:
    try:
        yield
    except UnreadableImageError as error:
        raise InvalidInputError(f"No frames can be taken from {video.filename}: {error}") from error


def _add_facts(marked: MarkedImages, name: str, facts: ImageFacts) -> None:
    """Add an image. Several moments may have turned out to be one frame."""
    if (earlier := marked.images.get(name)) is None:
        marked.images[name] = replace(facts)
        return
    for tag in facts.tags or ():
        earlier.tag(*tag)
    earlier.laser_dots = (*(earlier.laser_dots or ()), *(facts.laser_dots or ())) or None


def _once_a_frame(
    marks: Sequence[Mark], renamed: Mapping[str, str], dropped: set[str]
) -> Iterator[Mark]:
    """Rename the marks' images. Of a track's key frames that fall on one frame, the first stays."""
    first: dict[tuple[str, str], str] = {}
    for mark in marks:
        name = renamed.get(mark.filename, mark.filename)
        is_first = first.setdefault((mark.track, name), mark.filename) == mark.filename
        if mark.filename not in dropped and (is_first or not mark.track):
            yield mark if name == mark.filename else mark.but(filename=name)
