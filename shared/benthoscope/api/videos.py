"""Playing a volume's videos, and excluding stretches of them."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from benthoscope.api.fields import Id, Record, Request
from benthoscope.api.geometry import Geometry
from benthoscope.api.review import Status

MAX_EXCLUSIONS = 1000
MAX_SECONDS = 10_000_000
MAX_SCENE_S = 30
FRAMES_BESIDE = 4  # A piece of seabed is usually in three successive frames.
FRAME_TIMES_HEADER = "Benthoscope-Frame-Times"

Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS, description="From the video's start.")]


class PieceFormat(StrEnum):
    MP4 = "mp4"  # with H.264
    WEBM = "webm"  # with VP9, for browsers that were built without H.264


class Video(Record):
    id: int
    volume_id: int
    filename: str = Field(description="The names of its frames begin with this and a slash.")
    start: datetime | None
    length_s: float = Field(description="If its file states none, this is an estimate.")
    frame_count: int = Field(description="The images that were taken from it.")


class Stretch(Request):
    """A part of a video, with both of its ends."""

    start_s: Seconds
    end_s: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_s < self.start_s:
            raise ValueError("A stretch cannot end before it starts")
        return self


class SceneChoice(Stretch):
    region_id: Id | None = Field(default=None, description="Only this animal, even if rejected.")


class Exclusion(Record):
    start_s: float
    end_s: float


class VideoDetails(Video):
    has_file: bool = Field(description="Without its file, it cannot be played or give new frames.")
    exclusions: list[Exclusion]


class VideoFrame(Record):
    image_id: int
    filename: str
    image_width: int
    image_height: int
    seconds: float
    unusable: bool


class Moment(Request):
    seconds: Seconds


class Sighting(Record):
    region_id: int
    status: Status
    label_ids: list[int]
    geometry: Geometry
    circle: list[float] = Field(description="As x, y, r.")
    track: str | None = Field(description="The sightings of one animal share it.")


class SceneFrame(VideoFrame):
    sightings: list[Sighting]


class Scene(Record):
    """What a player draws over a stretch."""

    frames: list[SceneFrame] = Field(description="Those in it, and a few on either side.")


class FrameView(Record):
    image_id: int
    matrix: list[float] = Field(description="From its pixels to those of the middle picture.")


class PictureView(Record):
    seconds: float
    matrix: list[float] = Field(description="From the middle picture's pixels to its own.")


class Views(Record):
    """Where the seabed of the nearest stored frames lies during one second.

    Each matrix is 3 x 3, by rows, and is for pictures of the stored frames' size. A frame or a
    picture that could not be matched is left out.
    """

    frames: list[FrameView]
    pictures: list[PictureView] = Field(description="About ten, in the order of time.")
