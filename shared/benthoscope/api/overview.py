"""What the app's first page, a volume's overview and its gallery show."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from benthoscope.api.fields import Name, Record, Request

MAX_GALLERY_PAGE = 200
MAX_MAP_PLACES = 600


class VolumeChange(Request):
    name: Name


class VolumeCard(Record):
    """How far the work on a volume has come."""

    id: int
    name: str
    created_at: datetime
    cover_image_id: int | None = Field(description="Null if the volume has no images.")
    image_count: int
    unsent_count: int = Field(description="Files whose upload has failed or is not finished.")
    annotation_count: int
    annotated_images: int
    job_count: int
    searched_images: int = Field(description="Those that some detector has searched.")
    finished_images: int = Field(description="Those in a search whose review is finished.")
    activity: str | None = Field(description="The title of a task that is working on it.")


class Place(Record):
    image_id: int
    filename: str
    latitude: float
    longitude: float
    annotation_count: int
    starts_line: bool = Field(description="It begins a transect, or follows a long pause.")


class PathMap(Record):
    """Where a volume's images were taken."""

    places: list[Place] = Field(
        description=f"In the order of the path. At most {MAX_MAP_PLACES}, evenly spread along it."
    )
    positioned_images: int


class GalleryOrder(StrEnum):
    NAME = "name"
    MOST_ANNOTATIONS = "most-annotations"


class GalleryImage(Record):
    id: int
    filename: str
    annotation_count: int
    unusable: bool


class GalleryPage(Record):
    items: list[GalleryImage]
    page: int = Field(
        description="Counted from 1. It is the last page if a later one was asked for."
    )
    total: int = Field(description="How many images match, on all pages.")
