"""Labels, volumes and images."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.catalogue import SkipKind
from benthoscope.labels.taxonomy import LabelKind
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference, unique_name


class LabelTree(Base):
    __tablename__ = "label_trees"

    project_id: Mapped[int] = owner("projects", index=True)
    name: Mapped[str]
    # The label of each class number in exports. Null stands for annotations without a label, and
    # a name for a label that has been deleted.
    class_label_ids: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")


class Label(Base):
    __tablename__ = "labels"
    __table_args__ = (UniqueConstraint("tree_id", "folded_name"), FRESH_IDS)

    tree_id: Mapped[int] = owner("label_trees")
    parent_id: Mapped[int | None] = reference("labels")
    name: Mapped[str]
    folded_name: Mapped[str]  # "Sea pen" and "sea pen" are one label
    # Set if its name starts with ancestors only to tell it from a namesake: the name without them.
    short_name: Mapped[str | None]
    # Ids in Darwin Core follow from it, so they stay the same when the label is renamed.
    first_name: Mapped[str | None] = mapped_column(
        default=lambda context: context.get_current_parameters()["name"]
    )
    # What WoRMS calls its AphiaID. It holds that id too, and is void once the label has another.
    worms_record: Mapped[dict[str, Any] | None]
    colour: Mapped[str | None]  # six hex digits
    description: Mapped[str | None]
    source_id: Mapped[str | None]
    rank: Mapped[str | None]
    kind: Mapped[LabelKind | None]  # as stated for this label itself
    grouping: Mapped[str | None]
    group_ids: Mapped[list[Any]] = mapped_column(default=list)
    # A merged label stays as a synonym, so the verdicts that name it need no change.
    synonym_of_id: Mapped[int | None] = reference("labels")
    # Of a merged label: the names of its columns whose values the other label took from it.
    lent: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    # Files that were written before it, or an ancestor, was moved or renamed still mean this label.
    former_lineages: Mapped[list[Any]] = mapped_column(default=list)


class Example(Base):
    """A starred region. While it is an annotation, it is an example of the labels that it has."""

    __tablename__ = "examples"
    __table_args__ = (UniqueConstraint("region_id"),)

    region_id: Mapped[int] = owner("regions")


class Volume(Dated, Base):
    __tablename__ = "volumes"
    __table_args__ = (FRESH_IDS,)

    project_id: Mapped[int] = owner("projects", index=True)
    name: Mapped[str]
    folder: Mapped[str | None]
    collection: Mapped[str] = mapped_column(default=unique_name)
    remote: Mapped[dict[str, Any] | None]
    ifdo_header: Mapped[dict[str, Any] | None]
    # Set while a push has sent something and had no answer.
    unconfirmed_write_at: Mapped[datetime | None]
    deleted_at: Mapped[datetime | None]
    optics: Mapped[dict[str, Any] | None]
    frame_rules: Mapped[dict[str, Any] | None]  # as `api.frames.FrameRules` has them
    # By the name of the camera, as `api.perspective.CameraSetup` has them.
    camera_setups: Mapped[dict[str, Any] | None]
    time_zone: Mapped[str | None]  # of the times that came without one
    segment_size: Mapped[dict[str, Any] | None]  # as `api.navigation.SegmentSize` has it

    @property
    def key(self) -> str:
        return f"volumes/{self.collection}"

    def copy_key(self, sha256: str) -> str:
        """Return the object key of the stored copy of an image that is not read from a folder."""
        return f"{self.key}/uploads/{sha256}"

    def video_key(self, origin: str) -> str:
        """Return the object key of the stored copy of a video that is not read from a folder."""
        return f"{self.key}/videos/{origin}"

    def tiles_key(self, sha256: str) -> str:
        return f"{self.key}/tiles/{sha256}"


class Image(Base):
    __tablename__ = "images"
    __table_args__ = (
        UniqueConstraint("volume_id", "filename"),
        Index(None, "volume_id", "id"),
        Index(None, "volume_id", "sha256"),
        Index(None, "volume_id", "origin"),
        Index(None, "volume_id", "sensor", "white_level"),
        FRESH_IDS,
    )

    volume_id: Mapped[int] = owner("volumes")
    filename: Mapped[str]
    key: Mapped[str]
    sha256: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    taken_at: Mapped[datetime | None]
    # False while `taken_at` is only a clock's reading. Null where 0.4.0 stored the time.
    has_time_zone: Mapped[bool | None]
    # The clock's reading, where `taken_at` was worked out from it and the volume's time zone.
    clock_time: Mapped[datetime | None]
    latitude: Mapped[float | None]
    longitude: Mapped[float | None]
    depth_m: Mapped[float | None]
    altitude_m: Mapped[float | None]
    # What a navigation log gave it, and what it had before. See `volumes.metadata.positions`.
    logged_position: Mapped[dict[str, Any] | None]
    logged_depth: Mapped[dict[str, Any] | None]
    logged_altitude: Mapped[dict[str, Any] | None]
    area_m2: Mapped[float | None]
    video_time_s: Mapped[float | None]
    frame_interval_s: Mapped[float | None]
    # Recognises its source without reading all of it: a file's size and time, a video's first
    # bytes, or an id on another server.
    origin: Mapped[str | None]
    # Its EXIF tag, or `geometry.orientation.UNREAD`. Our own coordinates ignore it.
    orientation: Mapped[int] = mapped_column(default=1, server_default="1")
    url: Mapped[str | None]  # where it is hosted
    uuid: Mapped[str | None]
    metres_per_px: Mapped[float | None]
    # Of a GeoTIFF: the metres east and north to the next column, and then to the next row.
    ground_steps: Mapped[list[Any] | None]
    # Of an image of more than 8 bits: what recorded it, and the value that it alone would show as
    # white. All of a sensor's images are shown with the highest of their levels.
    sensor: Mapped[str | None]
    white_level: Mapped[float | None]
    transect: Mapped[str | None]
    attributes: Mapped[dict[str, Any] | None]  # the other columns of imported tables, as text
    unusable: Mapped[bool] = mapped_column(default=False)
    fully_searched: Mapped[bool] = mapped_column(default=False)
    # A person has said that it is not reviewed, whatever an import or a finished review says.
    review_withdrawn: Mapped[bool] = mapped_column(default=False)
    # Names the images that came before it when overlap and lasers were looked for.
    measured_after: Mapped[str | None]
    # Names the images that it has been compared with because their positions are near.
    crossings_checked: Mapped[str | None]
    spots: Mapped[list[Any] | None]  # what may be laser dots, as `ecology.spots.Spot` has them
    # Laser dots as x, y, x, y. A person's are empty where she has said that there are none.
    found_dots: Mapped[list[Any] | None]
    drawn_dots: Mapped[list[Any] | None]
    dot_ruling: Mapped[str | None] = mapped_column(String(32))  # what a person said of its dots
    # An unusual scale that a person has confirmed, in metres per pixel.
    confirmed_scale: Mapped[float | None]
    # The share of the image that is not surround. It is null until measuring has read the image.
    seabed_share: Mapped[float | None]
    seabed_map: Mapped[str | None]  # as `ecology.seabed` encodes it; null without surround

    volume: Mapped[Volume] = relationship()


class Video(Base):
    """A video that frames were taken from. Of one that 0.5.0 read, the size is 0."""

    __tablename__ = "videos"
    __table_args__ = (
        UniqueConstraint("volume_id", "filename"),
        Index(None, "volume_id", "given_name"),
        Index(None, "volume_id", "recording"),
    )

    volume_id: Mapped[int] = owner("volumes")
    filename: Mapped[str]  # what the names of its frames begin with
    given_name: Mapped[str]  # It differs from `filename` if another video had that name.
    recording: Mapped[str | None]  # what the chapters of one recording have in common
    origin: Mapped[str]  # as its frames have it
    size_bytes: Mapped[int]
    stamp: Mapped[str | None]  # the file's size and time, once it has been read to its end
    frame_interval_s: Mapped[float | None]  # It is null if frames go by the camera's travel.
    frame_rate: Mapped[float | None]  # the file's own. Earlier releases did not note it.
    length_s: Mapped[float | None]
    timecode_s: Mapped[float | None]
    # When it began by its name or header, and by the chapters before it too.
    stated_start: Mapped[datetime | None]
    start: Mapped[datetime | None]
    has_time_zone: Mapped[bool]
    clock_ends_s: Mapped[float | None]  # the first frame after a break in its time stamps
    file_key: Mapped[str | None]  # of its file, if that was read from a folder or a bucket

    @property
    def is_unbroken(self) -> bool:
        """Whether it has been read to its end, and no frame followed a break in its stamps."""
        return self.stamp is not None and self.clock_ends_s is None


class VideoExclusion(Base):
    """A stretch of a video whose frames are unusable, also those that are taken later."""

    __tablename__ = "video_exclusions"
    __table_args__ = (UniqueConstraint("video_id", "start_s", "end_s"),)

    video_id: Mapped[int] = owner("videos")
    start_s: Mapped[float]
    end_s: Mapped[float]
    # The times of the frames that a person had marked one by one. They stay so when this ends.
    unusable_before_s: Mapped[list[Any]]

    def covers(self, seconds: float) -> bool:
        return self.start_s <= seconds <= self.end_s


class Zone(Base):
    """A part of every frame whose regions nobody is asked about, in shares of the frame."""

    __tablename__ = "zones"
    # Ids tell whether a volume's zones have changed, so none is used twice.
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    left: Mapped[float]
    top: Mapped[float]
    right: Mapped[float]
    bottom: Mapped[float]


class SkippedFile(Base):
    __tablename__ = "skipped_files"
    __table_args__ = (UniqueConstraint("volume_id", "filename"),)

    volume_id: Mapped[int] = owner("volumes")
    filename: Mapped[str]
    reason: Mapped[str]
    kind: Mapped[SkipKind] = mapped_column(server_default=SkipKind.UNREADABLE.value)
    stamp: Mapped[str | None]  # the size and time of a file whose upload is awaited
