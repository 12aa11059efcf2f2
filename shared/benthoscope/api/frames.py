"""Images as samples of the seabed: their scale, their overlap, and lengths drawn on them."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import MAX_BATCH, Id, Name, Record, Request

Segment = Annotated[
    list[float], Field(min_length=4, max_length=4, description="x, y, x, y in image pixels.")
]


class Optics(Request):
    """What a volume's camera tells about scale."""

    laser_spacing_m: float | None = Field(
        default=None, ge=0.001, le=100, description="Between the two dots that are farthest apart."
    )
    field_of_view_deg: float | None = Field(
        default=None, ge=1, le=170, description="Across the image's width, in water."
    )


class ScaleSource(StrEnum):
    """The first that an image has counts."""

    DRAWN = "drawn"  # laser dots that a person has placed
    METADATA = "metadata"
    LASERS = "lasers"
    HEIGHT = "height"


class Frame(Image):
    """Its area is by its scale, less the zones. `transect` falls back on its folder or video."""

    transect: str | None = None  # a folder's path may be longer than a name
    unusable: bool
    fully_searched: bool = Field(description="A person has said that it holds nothing more.")
    scale_source: ScaleSource | None
    laser_dots: Segment | None
    are_dots_drawn: bool = Field(description="A person placed them, or said that there are none.")
    is_measured: bool = Field(description="Whether overlap and lasers have been looked for.")
    overlaps_id: int | None = Field(description="The counted image that shows the same seabed.")
    is_counted: bool = Field(description="Usable, and overlaps no counted image.")


class FrameChange(Request):
    """What is null stays as it is."""

    image_ids: list[Id] = Field(min_length=1, max_length=MAX_BATCH)
    unusable: bool | None = Field(default=None, description="For training and for the area.")
    fully_searched: bool | None = None
    transect: Name | None = None


class LaserDots(Request):
    dots: Segment | None = Field(description="Null says that the image has no usable pair.")


class NewLength(Request):
    line: Segment


class Length(Record):
    region_id: int
    line: Segment
    metres: float | None = Field(description="Null while its image has no scale.")
