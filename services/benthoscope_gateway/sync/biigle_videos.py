"""A volume of videos on a BIIGLE server."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat

from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations.biigle import SHAPES
from benthoscope.formats.annotations.biigle_video import (
    WHOLE_FRAME,
    GivenLabel,
    KeyFrame,
    VideoAnnotation,
    key_frames_in,
)
from benthoscope.formats.marks import MarkedImages, closed_points
from benthoscope.formats.times import in_utc
from benthoscope.geometry.shapes import Shape
from benthoscope.images.folders import MAX_FILE_BYTES
from benthoscope_gateway.exchange.remote_survey import RemoteImage, RemoteSurvey, labelled
from benthoscope_gateway.sync.biigle import Biigle, GivenBy, Named, former_user

# BIIGLE gives the end of an annotation session without a zone.
_ANY_ZONE = timedelta(days=1)


class VideoRecord(BaseModel):
    """What BIIGLE knows of a video. It knows nothing until it has processed the file."""

    duration: float | None = None
    size: int | None = None  # in bytes
    width: int | None = None
    height: int | None = None


class _Session(BaseModel):
    ends_at: datetime


class _Attached(GivenBy):
    created_at: datetime | None = None


class _Annotation(BaseModel):
    id: int
    shape_id: int = Field(validation_alias=AliasChoices("shape_id", "shape"))
    frames: list[FiniteFloat | None]
    points: list[list[FiniteFloat]] = []
    labels: list[_Attached]
    created_at: datetime | None = None


class VideoListing(NamedTuple):
    marked: MarkedImages  # with only the labels, and notes
    annotations: list[VideoAnnotation]
    label_ids: dict[str, list[int]]  # of every annotation, also one that could not be read
    shapes: dict[str, Shape]  # of those that have one


class BiigleVideos:
    def __init__(self, biigle: Biigle) -> None:
        self.survey, self._web = biigle, biigle.web

    def record(self, video_id: int) -> VideoRecord:
        return self._web.get(f"/api/v1/videos/{video_id}", VideoRecord)

    def download(self, video: RemoteImage, path: Path) -> None:
        with path.open("w+b") as file:
            address = f"{self._web.site}/api/v1/videos/{video.id}/file"
            self._web.download(address, file, MAX_FILE_BYTES)

    def may_hide_annotations(self) -> bool:
        """Return whether an annotation session may be going on, which hides some annotations."""
        sessions = self._web.get(f"{self.survey.path}/annotation-sessions", list[_Session])
        return any(in_utc(each.ends_at) + _ANY_ZONE > datetime.now(UTC) for each in sessions)

    def annotations(self, names: Mapping[int, str]) -> VideoListing:
        """Read the annotations of some videos, which are given by their ids with our names."""
        found = [
            (name, annotation)
            for key, name in names.items()
            for annotation in self._web.get(f"/api/v1/videos/{key}/annotations", list[_Annotation])
        ]
        in_use = [each.label for _, annotation in found for each in annotation.labels]
        marked, label_names = labelled((), self.survey.labels_with(in_use))
        listing = VideoListing(marked, [], {}, {})
        for name, annotation in found:
            key = str(annotation.id)
            listing.label_ids[key] = [each.label.id for each in annotation.labels]
            try:
                shape = self._shape_of(annotation)
                key_frames = key_frames_in(shape, annotation.frames, annotation.points)
            except (InvalidInputError, KeyError):
                continue
            labels = [_given(each, annotation, label_names) for each in annotation.labels]
            listing.annotations.append(VideoAnnotation(key, name, key_frames, labels))
            if shape:
                listing.shapes[key] = shape
        unread = len(found) - len(listing.annotations)
        marked.left_out(unread, "annotations whose shape or times cannot be read")
        return listing

    def create(
        self, video_id: int, shape: Shape, key_frames: Sequence[KeyFrame], label: int
    ) -> str:
        """Create an annotation without its gaps, which older servers take only in an update."""
        (shape_id,) = (key for key, own in self.survey.shapes.items() if own == shape)
        content = _lists([key_frame._replace(follows_gap=False) for key_frame in key_frames])
        content |= {"shape_id": shape_id, "shape": shape_id, "label_id": label}
        return str(self._web.post(f"/api/v1/videos/{video_id}/annotations", content, Named).id)

    def replace(self, annotation: str, key_frames: Sequence[KeyFrame]) -> None:
        """Give an annotation other key frames of its shape. Repeating this does no harm."""
        self._web.write("PUT", _path_of(annotation), _lists(key_frames))

    def attach(self, annotation: str, label: int) -> None:
        self._web.post(f"{_path_of(annotation)}/labels", {"label_id": label}, Named)

    def link(self, annotation: str, other: str) -> None:
        """Move the other's key frames and labels into the annotation. The two must not overlap."""
        self._web.post(f"{_path_of(annotation)}/link", {"annotation_id": int(other)}, Named)

    def _shape_of(self, annotation: _Annotation) -> Shape | None:
        name = self.survey.shape_names[annotation.shape_id]
        return None if name == WHOLE_FRAME else SHAPES[name]


def videos_of(survey: RemoteSurvey) -> BiigleVideos | None:
    """Return the survey as a volume of videos, if it is one."""
    return BiigleVideos(survey) if isinstance(survey, Biigle) and survey.holds_videos else None


def _path_of(annotation: str) -> str:
    return f"/api/v1/video-annotations/{int(annotation)}"


def _given(attached: _Attached, annotation: _Annotation, names: Mapping[int, str]) -> GivenLabel:
    moment = attached.created_at or annotation.created_at
    author = attached.user.name if attached.user else former_user(None)
    return GivenLabel(names[attached.label.id], author, moment and in_utc(moment))


def _lists(key_frames: Sequence[KeyFrame]) -> dict[str, Any]:
    times: list[float | None] = []
    points: list[list[float]] = []
    for seconds, geometry, follows_gap in key_frames:
        if follows_gap and times:
            times.append(None)
            points.append([])
        times.append(seconds)
        points.append(closed_points(geometry) if geometry else [])
    return {"frames": times, "points": points}
