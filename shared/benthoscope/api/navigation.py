"""Navigation logs, the starts of videos, and counts along the path."""

from datetime import date, datetime
from enum import StrEnum
from typing import Literal, Self

from pydantic import Field, model_validator

from benthoscope.api.fields import Name, PathText, Record, Request

MAX_LOGS = 200
MAX_PREVIEW_POINTS = 1500
MAX_SEGMENT_COUNTS = 100_000  # segments times labels, in one reply
DEFAULT_GAP_S = 60
DEFAULT_SEGMENT_M = 50
_CENTURY_S = 100 * 366 * 86_400

LengthUnit = Literal["m", "cm", "mm", "ft", "fathoms"]


class ColumnRole(StrEnum):
    TIME = "time"  # with or without its date
    DATE = "date"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"
    EASTING = "easting"
    NORTHING = "northing"
    DEPTH = "depth"
    HEIGHT = "height"  # above the seabed
    IMAGE = "image"  # the name of an image, by which its row is joined in place of the time
    VIDEO_TIME = "video_time"  # It only serves to suggest when a video began.


class LogReading(Request):
    """How a log's columns are read. What is left out is recognised."""

    columns: dict[ColumnRole, PathText | None] = Field(
        default={}, description="The title of each role's column. Null: no column has that role."
    )
    depth_unit: LengthUnit | None = None
    height_unit: LengthUnit | None = None
    depth_sign: Literal["positive", "negative"] | None = Field(
        default=None, description="Of depths below the surface."
    )
    epsg: int | None = Field(
        default=None, ge=1, le=999_999, description="The projection of eastings and northings."
    )
    day_first: bool | None = Field(default=None, description="Whether 01/02/2026 is in February.")
    first_date: date | None = Field(
        default=None, description="Of the first row, in a log that has only times of day."
    )


class LogOptions(Request):
    """How a log is read, and how its times meet those of the images."""

    reading: LogReading = LogReading()
    time_zone: Name | None = Field(default=None, description="Of the log's times that state none.")
    camera_time_zone: Name | None = Field(
        default=None, description="Of the images' times that state none. Default: the volume's."
    )
    offset_s: float = Field(
        default=0,
        ge=-_CENTURY_S,
        le=_CENTURY_S,
        description="It is added to the camera's times. It is positive if that clock was behind.",
    )
    max_gap_s: float = Field(
        default=DEFAULT_GAP_S,
        gt=0,
        le=3600,
        description="Nothing is interpolated between rows that are further apart.",
    )
    within: PathText | None = Field(default=None, description="Only this subfolder or video.")
    replaces: bool = Field(
        default=True, description="If false, it only fills in the values that an image lacks."
    )


class NavigationLog(Record):
    id: int
    volume_id: int
    name: str
    created_at: datetime
    is_applied: bool = Field(description="Until it is, no image has any of its values.")
    options: LogOptions = Field(description="Until then, what earlier logs and the volume suggest.")


class LogColumn(Record):
    title: str
    role: ColumnRole | None = Field(description="Null if it is not read.")
    unit: str | None
    example: str


class PreviewPoint(Record):
    latitude: float
    longitude: float
    starts_line: bool


class Coverage(Record):
    """How many images of one video or folder a log covers."""

    name: str = Field(description="It is empty for the images that are in no subfolder.")
    video_id: int | None
    images: int
    covered: int
    in_gaps: int = Field(description="Their times lie between rows that are too far apart.")
    outside: int = Field(description="Their times lie before or after the log, or it omits them.")
    without_time: int
    without_zone: int = Field(description="Only one of the two clocks has a known zone.")
    first_time: str | None = Field(description="On the log's clock, if that can be worked out.")
    last_time: str | None


class ClockSuggestion(Record):
    text: str
    options: LogOptions


class LogPreview(Record):
    """What was understood of a log, and what it gives the volume's images."""

    log: NavigationLog
    options: LogOptions = Field(description="Those that this preview was made with.")
    columns: list[LogColumn]
    problem: str | None = Field(default=None, description="Why it cannot be applied like this.")
    rows: int = 0
    positions: int = Field(default=0, description="How many rows have a position.")
    first_time: str | None = None
    last_time: str | None = None
    has_time_zone: bool = False
    volume_time_zone: str | None = Field(default=None, description="The camera's, by default.")
    length_m: float | None = Field(default=None, description="Of the smoothed path, without gaps.")
    path: list[PreviewPoint] = Field(default=[], description="Thinned out for a map.")
    image_places: list[PreviewPoint] = Field(default=[], description="Thinned out for a map.")
    images: int = 0
    covered: int = Field(default=0, description="How many images get any value.")
    placed: int = Field(default=0, description="How many of them get a position.")
    coverage: list[Coverage] = Field(default=[], description="The first 200, uncovered ones first.")
    suggestion: ClockSuggestion | None = None
    video_start: str | None = Field(
        default=None, description="When the video began, if the log has a column of video times."
    )
    notes: list[str] = Field(default=[])


class VideoStart(Request):
    start: datetime = Field(
        description="The time of the video's beginning. Without a zone, it is the camera's clock."
    )


class SegmentSize(Request):
    """Give one of the two."""

    length_m: float | None = Field(default=None, ge=0.1, le=1e6)
    duration_s: float | None = Field(default=None, ge=1, le=1e6)

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.length_m is None) == (self.duration_s is None):
            raise ValueError("give either a length or a duration")
        return self


class PathCount(Record):
    """One label on one stretch. Each density comes with the count that it was made from."""

    found: int | None = Field(description="Null if none were found and none were looked for.")
    per_m2: float | None
    per_m2_found: int | None
    area_m2: float | None
    per_m: float | None
    per_m_found: int | None
    length_m: float | None = Field(description="Of the path along which it has been counted.")


class PathStretch(Record):
    """A transect, or a segment of one."""

    transect: str
    segment: int | None = Field(
        description="From 1. Null for a whole transect, and for the frames that no segment can "
        "hold, as they lack a position or a time."
    )
    start: float | None = Field(description="In metres or seconds from the transect's start.")
    end: float | None
    length_m: float | None
    no_length: str | None = Field(
        default=None, description="Why its length and its counts per metre are held back."
    )
    duration_s: float | None
    taken_at: str | None = Field(description="Of its first frame.")
    latitude: float | None = Field(description="Of its middle frame.")
    longitude: float | None
    depth_m: float | None = Field(description="The mean of its frames.")
    first_image_id: int
    frames: int
    reviewed_frames: int = Field(description="Those that are counted and completely reviewed.")
    counts: list[PathCount] = Field(description="In the order of the labels.")


class PathLabel(Record):
    label_id: int | None
    name: str


class PathCounts(Record):
    """Counts and densities along the path."""

    size: SegmentSize
    level: str | None
    labels: list[PathLabel] = Field(description="The first stands for all animals.")
    transects: list[PathStretch]
    segments: list[PathStretch]
    unmeasured: int = Field(description="Frames that wait to be checked for overlap.")
    no_density: str | None = Field(description="Why all densities are held back.")
    notes: list[str]
