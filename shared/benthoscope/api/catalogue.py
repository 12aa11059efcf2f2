"""Volumes, images, labels, agents and models."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from benthoscope.api.exchange import Remote
from benthoscope.api.fields import MAX_ID, Id, Name, PathText, Record, Request
from benthoscope.api.jobs import Task
from benthoscope.labels.taxonomy import LabelKind
from benthoscope.models.detector_folder import Manifest

MAX_OFFERED_FILES = 300_000
FrameInterval = Annotated[float, Field(ge=0.01, le=86_400)]


class _Reading(Request):
    frame_interval_s: FrameInterval | None = Field(
        default=None,
        description="The time between frames of videos. Without it, frames are chosen by how far "
        "the camera has moved, and videos among images are skipped.",
    )


class Addition(_Reading):
    folder: PathText | None = Field(default=None, description="Default: the volume's own.")


class Relinking(Request):
    folder: PathText = Field(description="Where the images are now, under any names.")


class NewVolume(_Reading):
    name: Name
    folder: PathText | None = Field(
        default=None,
        description="A folder on the server, or s3://bucket/prefix. Leave out to upload.",
    )


class Volume(Record):
    id: int
    name: str
    folder: str | None
    created_at: datetime
    image_count: int
    first_image_id: int | None = Field(default=None, description="In the order of their names.")
    skipped_count: int
    unsent_count: int = Field(default=0, description="Skipped files that are still to be uploaded.")
    remote: Remote | None = Field(default=None, description="Where it was pulled from or pushed.")
    task: Task | None = Field(description="The latest reading, relinking, measuring, pull or push.")


class Metadata(Record):
    model_config = ConfigDict(allow_inf_nan=False)

    taken_at: datetime | None = None
    has_time_zone: bool | None = Field(
        default=None,
        description="Unless it is true, `taken_at` is a clock's reading, whose Z means nothing.",
    )
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    depth_m: float | None = Field(default=None, description="Below the surface.")
    altitude_m: float | None = Field(default=None, description="Above the seabed.")
    area_m2: float | None = Field(default=None, gt=0, description="The image's footprint.")
    metres_per_px: float | None = Field(default=None, ge=1e-7, le=100)
    transect: Name | None = Field(default=None, description="Or the station.")

    @model_validator(mode="after")
    def _in_utc(self) -> Self:
        if moment := self.taken_at:
            if not 1900 < moment.year < 3000:
                raise ValueError("the year of the time cannot be right")
            if "has_time_zone" not in self.model_fields_set:
                self.has_time_zone = moment.tzinfo is not None
            if moment.tzinfo is not UTC:
                self.taken_at = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        return self

    @property
    def utc_time(self) -> datetime | None:
        """When the image was taken, or None if the zone of its time is not known."""
        return self.taken_at if self.has_time_zone else None


class Image(Metadata):
    id: int
    volume_id: int
    filename: str
    width: int
    height: int
    sha256: str
    video_time_s: float | None = Field(default=None, description="Of a frame, in its video.")
    orientation: int = Field(
        default=1,
        description="Its EXIF orientation, which sizes and coordinates ignore. "
        "It is 0 for an image of an earlier release, until an import or export has read it.",
    )
    attributes: Annotated[dict[str, str], BeforeValidator(lambda stored: stored or {})] = Field(
        default={}, description="The other columns of imported tables, such as a site, as text."
    )


class Neighbours(Record):
    """An image's position among its volume's images, which are ordered by name."""

    position: int
    previous_id: int | None
    next_id: int | None


class Folder(Record):
    """A folder on the server, or a prefix of a bucket."""

    path: str | None = Field(description="Null for the list of allowed roots.")
    parent: str | None = Field(description="Null if that is not allowed.")
    subfolders: list[str]
    image_count: int = Field(description="The images and videos directly in it.")
    video_count: int = Field(default=0, description="How many of those are videos.")


_Share = Annotated[float, Field(ge=0, le=1)]


class NewZone(Request):
    """A rectangle in every image of a volume, in fractions of the image's width and height."""

    left: _Share
    top: _Share
    right: _Share
    bottom: _Share

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self


class Zone(Record):
    id: int
    left: float
    top: float
    right: float
    bottom: float


class SkipKind(StrEnum):
    UNREADABLE = "unreadable"  # an image or a video that could not be read, or not all of it
    UNSUPPORTED = "unsupported"  # a kind of file that is not read, such as RAW or HEIC
    TWIN = "twin"  # a RAW or HEIC file beside an image of the same name, so nothing is missing
    UNSENT = "unsent"  # its upload has failed or is not finished
    COPY = "copy"  # the volume has its content; only the reply to an upload says so
    DELETED = "deleted"  # an image that was deleted, and is not taken in again while it is listed


class SkippedFile(Record):
    filename: str
    reason: str
    kind: SkipKind = SkipKind.UNREADABLE

    def under(self, prefix: str) -> Self:
        return self.model_copy(update={"filename": prefix + self.filename})


class OfferedFile(Request):
    name: str = Field(min_length=1, max_length=4096, description="Its path within the folder.")
    size_bytes: int = Field(ge=0, le=MAX_ID)
    modified_ms: int = Field(ge=-MAX_ID, le=MAX_ID, description="Milliseconds since 1970.")


class NewUploads(_Reading):
    folder: PathText | None = Field(default=None, description="Its name. Null for single files.")
    files: list[OfferedFile] = Field(max_length=MAX_OFFERED_FILES)


class PlannedFile(Record):
    name: str = Field(description="As it was offered.")
    filename: str = Field(description="The name under which to upload it.")
    is_known: bool = Field(description="Whether the volume has a file of this name, size and time.")


class UploadPlan(Record):
    files: list[PlannedFile]
    ignored_count: int = Field(description="Hidden files, notes, tables and sidecars.")
    subfolder: str | None = Field(
        default=None, description="Where the files go, if their own names are taken in the volume."
    )


class FailedUpload(Request):
    filename: PathText
    reason: PathText


class Upload(Record):
    image: Image | None = Field(default=None, description="The volume's image of this content.")
    frames: int = Field(default=0, description="How many images a video has added.")
    was_known: bool = Field(default=False, description="Whether the volume had it already.")
    skipped: SkippedFile | None = None
    notes: list[str] = Field(default=[], description="Such as why frames have no clock time.")


class NewLabel(Request):
    name: Name
    parent_id: Id | None = None
    rank: Name | None = None
    grouping: Name | None = Field(default=None, description="Makes it a group of that grouping.")
    kind: LabelKind | None = Field(default=None, description="Default: that of its parent.")


class Synonym(Record):
    id: int
    name: str


class Label(Record):
    id: int
    name: str
    parent_id: int | None = None
    rank: str | None = None
    aphia_id: int | None = Field(default=None, description="In WoRMS.")
    kind: LabelKind | None = Field(
        default=None,
        description="Its own kind, or else its nearest ancestor's, or else organism if it or an "
        "ancestor has an AphiaID. Null if that is not known.",
    )
    own_kind: LabelKind | None = Field(default=None, description="As stated for this label.")
    colour: str | None = Field(default=None, description="Six hex digits, if one was chosen.")
    description: str | None = None
    grouping: str | None = Field(default=None, description="Set for a group.")
    group_ids: list[int] = Field(default=[], description="They hold for the labels below it too.")
    synonyms: list[Synonym] = Field(default=[], description="With the labels merged into it.")
    at_level_id: int | None = Field(
        default=None, description='What it counts as at the level asked for. Null at "object".'
    )


class AgentKind(StrEnum):
    PERSON = "person"
    MODEL = "model"
    PROGRAM = "program"
    IMPORTED = "imported"  # whoever or whatever another tool names as the author


class NewAgent(Request):
    name: Name
    kind: Literal[AgentKind.MODEL, AgentKind.PROGRAM] = AgentKind.PROGRAM


class Agent(Record):
    id: int
    name: str
    kind: AgentKind


class Model(Record):
    id: int
    job_id: int | None = Field(description="Null for an uploaded model.")
    description: str = Field(default="", description="Its architecture, and if it was uploaded.")
    created_at: datetime
    manifest: Manifest


class ModelResult(Record):
    """How a detector's candidates were judged, on images that it was not trained on."""

    model_id: int
    job_id: int
    trained_here: bool | None = Field(
        description="If so, the images that it learnt from are left out. Null if uploaded."
    )
    images: int = Field(description="How many it has searched.")
    checked_images: int = Field(
        default=0, description="Those of them that a person has audited or searched in full."
    )
    annotations: int = Field(description="The animals that she found in the checked images.")
    recall: float | None = Field(description="Null without an animal in a checked image.")
    precision: float | None = Field(
        description="In the checked images. Without any, it is given once no candidate waits."
    )
    average_precision: float | None
    no_recall: str | None = Field(default=None, description="Why it is null, and how to get it.")


class Comparison(Record):
    items: list[ModelResult]


class NewTimeZone(Request):
    name: Name | None = Field(
        description="UTC, an offset such as +10:00, or a name such as Europe/Oslo. "
        "Null takes the statement back."
    )


class ClockReading(Record):
    """One image's time, by which a person can tell the zone of the clock."""

    filename: str
    shown: str = Field(description="What the clock showed, such as 2026-01-05 19:00:00.")
    utc: datetime | None = Field(description="Null until the zone has been stated.")
    gps_offset: str | None = Field(description="The clock's zone by the image's GPS time.")


class TimeZone(Record):
    """The time zone that applies to those of a volume's times that have none."""

    name: str | None = Field(description="Null until someone has stated it.")
    unknown: int = Field(description="Images whose time still has no zone.")
    example: ClockReading | None = Field(description="Null if every time came with its zone.")


class Device(Record):
    """What a training service computes on."""

    gpu: str | None = Field(description="The name of the GPU. Null for the CPU.")
    gpu_is_missing: bool = Field(description="Libraries for a GPU are installed; none was found.")
    also_searches: bool = Field(
        description="Otherwise searches run on a model server of their own, such as a sidecar."
    )
