"""BIIGLE's video annotations, as its CSV report and its API give them.

An annotation is one animal, with a shape at each of its key frames. Each key frame becomes a
sighting on a frame that is named by its time, and the sightings share a track.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations import biigle
from benthoscope.formats.declaration import TableReader
from benthoscope.formats.documents import check_count
from benthoscope.formats.marks import LabelledStretch, Mark, MarkedImages, Tag, VideoTime
from benthoscope.formats.names import relative_name
from benthoscope.formats.tables import Columns, Row, Table
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.labels.lineages import SEPARATOR, Lineage, folded, tree_of_paths
from benthoscope.video.frame_names import frame_name
from benthoscope.wording import counted

T = TypeVar("T")

WHOLE_FRAME = "wholeframe"
_LATEST_S = 1_000_000
_LASER = re.compile(r"laser[ _-]?(point|dot|spot|pointer)?s?")
_TIMES = TypeAdapter(list[FiniteFloat | None])
_POINTS = TypeAdapter(list[list[FiniteFloat]])
COLUMNS = Columns(
    ("video_filename|filename", "label_name", "shape_name", "points", "frames"),
    ("label_hierarchy", "firstname", "lastname", "annotation_id", "created_at", "attributes"),
)


class KeyFrame(NamedTuple):
    seconds: float
    geometry: Geometry | None  # none for the whole frame
    follows_gap: bool = False  # the annotation is not there between the previous one and this


class GivenLabel(NamedTuple):
    name: str
    credit: str = ""
    made_at: datetime | None = None


@dataclass
class VideoAnnotation:
    id: str
    video: str
    key_frames: Sequence[KeyFrame]
    labels: list[GivenLabel]

    @property
    def marks_lasers(self) -> bool:
        names = (folded(label.name.rpartition(SEPARATOR)[2]) for label in self.labels)
        return any(map(_LASER.fullmatch, names))


def key_frames_in(
    shape: Shape | None, times: Sequence[float | None], points: Sequence[Sequence[float]]
) -> tuple[KeyFrame, ...]:
    """Check an annotation's lists, in which a gap is a time of None. No shape is a whole frame."""
    if shape and len(points) != len(times):
        raise InvalidInputError(
            f"it has {counted(len(times), 'time')}, but {counted(len(points), 'list')} of points"
        )
    key_frames: list[KeyFrame] = []
    follows_gap = False
    for index, seconds in enumerate(times):
        if seconds is None or (shape and not points[index]):
            follows_gap = bool(key_frames)
            continue
        if not 0 <= seconds <= _LATEST_S:
            raise InvalidInputError(f"the time {seconds:g} s is not in any video")
        geometry = Geometry.checked(shape, points[index]) if shape else None
        key_frames.append(KeyFrame(seconds, geometry, follows_gap))
        follows_gap = False
    if not key_frames:
        raise InvalidInputError("it has no time")
    return tuple(sorted(key_frames, key=lambda key_frame: key_frame.seconds))


def add_annotations(marked: MarkedImages, annotations: Iterable[VideoAnnotation]) -> None:
    """Add animals as tracks, whole-frame annotations as images' labels, and lasers as dots."""
    marked.needs_its_frames = True
    dots: dict[str, list[float]] = defaultdict(list)
    lasers = 0
    for annotation in annotations:
        frames = _by_frame(marked, annotation)
        if annotation.key_frames[0].geometry is None:
            _label_frames(marked, annotation, frames)
        elif annotation.marks_lasers:
            lasers += 1
            for name, (_, geometry, _) in frames.items():
                dots[name] += _dots_in(geometry) if geometry else ()
        else:
            _add_track(marked, annotation, frames)
    for name, points in dots.items():
        marked.images[name].laser_dots = tuple(points)
    if lasers:
        marked.notes.append(
            f"Laser points are not counted as animals. They are {counted(lasers, 'annotation')} "
            f"on {counted(len(dots), 'frame')}"
        )


def _by_frame(marked: MarkedImages, annotation: VideoAnnotation) -> dict[str, KeyFrame]:
    """Add the frames of an annotation's key frames, and return those by the frames' names."""
    frames: dict[str, KeyFrame] = {}
    for key_frame in annotation.key_frames:
        name = frame_name(annotation.video, key_frame.seconds)
        facts = marked.image(name)
        facts.moment = facts.moment or VideoTime(annotation.video, key_frame.seconds)
        frames.setdefault(name, key_frame)
    return frames


def _add_track(
    marked: MarkedImages, annotation: VideoAnnotation, frames: dict[str, KeyFrame]
) -> None:
    check_count(len(marked.marks) + len(frames) * len(annotation.labels))
    marked.marks += [
        Mark.at(
            name, geometry, label=label, made_at=made_at, group=annotation.id, track=annotation.id
        ).credited(credit)
        for name, (_, geometry, _) in frames.items()
        if geometry
        for label, credit, made_at in annotation.labels
    ]


def _label_frames(
    marked: MarkedImages, annotation: VideoAnnotation, frames: dict[str, KeyFrame]
) -> None:
    tags = [Tag(label.name, label.credit) for label in annotation.labels if label.name]
    previous = None
    for name, key_frame in frames.items():
        for tag in tags:
            marked.images[name].tag(*tag)
            if previous and not key_frame.follows_gap:
                times = previous.seconds, key_frame.seconds
                marked.labelled_stretches.append(LabelledStretch(annotation.video, *times, tag))
        previous = key_frame


def _dots_in(geometry: Geometry) -> Sequence[float]:
    """Return the laser dots that a shape marks: a line's ends, or any other shape's middle."""
    return geometry.points if geometry.shape == Shape.LINE else geometry.circle[:2]


def video_name(filename: str) -> str:
    """Return the name of a video, which in a remote volume is the end of a URL."""
    return relative_name(biigle.without_query(filename))


def parse(tables: Iterable[Table]) -> MarkedImages:
    """Read a report. A zipped one has a table for each label tree or user."""
    rows: dict[tuple[str, str, tuple[KeyFrame, ...]], list[tuple[Lineage, GivenLabel]]] = {}
    sizes: dict[str, tuple[int, int] | None] = {}
    lineage, name_of = cache(biigle.label_lineage), cache(video_name)
    for table in tables:
        for row in table:
            with row.reading():
                video = name_of(row.required("video_filename"))
                sizes[video] = sizes.get(video) or biigle.attributes_in(row).size
                given = GivenLabel("", biigle.credit_in(row), row.time("created_at"))
                # A spreadsheet may round long ids until they are equal, so the places must agree.
                rows.setdefault((row.text("annotation_id"), video, _key_frames(row)), []).append(
                    (lineage(row.text("label_hierarchy"), row.words("label_name")), given)
                )
    marked = MarkedImages()
    marked.labels, names = tree_of_paths(each for own in rows.values() for each, _ in own)
    annotations: dict[str, VideoAnnotation] = {}
    for number, ((key, video, key_frames), own) in enumerate(rows.items(), start=1):
        unique = key if key and key not in annotations else f"{key} #{number}".strip()
        labels = [given._replace(name=names[each]) for each, given in own]
        annotations[unique] = VideoAnnotation(unique, video, key_frames, labels)
    add_annotations(marked, annotations.values())
    for name, facts in marked.images.items():
        facts.size = sizes[name.rpartition("/")[0]]
        # The report does not say whether the name is quoted as a part of a URL.
        if unquote(name) != name:
            marked.original_names[name] = unquote(name)
    return marked


def _key_frames(row: Row) -> tuple[KeyFrame, ...]:
    name = row.required("shape_name")
    shape = biigle.SHAPES.get(name.casefold())
    if not shape and name.casefold() != WHOLE_FRAME:
        raise InvalidInputError(f"the shape {name[:40]} is not one that BIIGLE has")
    times = _list_in(row, "frames", _TIMES, "[2.4,4.0]")
    points = _list_in(row, "points", _POINTS, "[[330,110],[338,420]]") if shape else []
    return key_frames_in(shape, times, points)


def _list_in(row: Row, column: str, kind: TypeAdapter[T], example: str) -> T:
    try:
        return kind.validate_json(row.required(column))
    except ValidationError as error:
        raise InvalidInputError(
            f"{column} is {row.text(column)[:40]!r}, not a list of numbers such as {example}"
        ) from error


READERS = [
    TableReader("biigle-video", "BIIGLE video report", COLUMNS, lambda table, _: parse([table]))
]
