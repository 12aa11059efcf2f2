"""Images as samples of the seabed: their scale, their overlap, and lengths drawn on them."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import MAX_BATCH, Id, Name, Record, Request
from benthoscope.api.perspective import Perspective

Segment = Annotated[
    list[float], Field(min_length=4, max_length=4, description="x, y, x, y in image pixels.")
]
OwnedOutline = Annotated[
    list[list[list[list[float]]]] | None,
    Field(
        description="The part that the frame owns, in its pixels: polygons, each a list of closed "
        "rings of x and y, as in a MultiPolygon of GeoJSON. Empty if it owns nothing, and null if "
        "it owns all of its seabed outside the zones."
    ),
]


class Optics(Request):
    """The properties of a volume's camera from which its scale follows."""

    laser_spacing_m: float | None = Field(
        default=None, ge=0.001, le=100, description="Between the two dots that are farthest apart."
    )
    field_of_view_deg: float | None = Field(
        default=None, ge=1, le=170, description="Across the image's width, in water."
    )


class ScaleSource(StrEnum):
    """Where a frame's scale comes from. The first source that an image has is used."""

    DRAWN = "drawn"  # laser dots that a person has placed
    METADATA = "metadata"
    LASERS = "lasers"
    HEIGHT = "height"
    GIVEN = "given"  # one width of the view for a whole camera or video


class ScaleHold(StrEnum):
    """Why a frame's scale is held back until a person has looked at it."""

    UNCONFIRMED_DOTS = "unconfirmed_dots"
    UNUSUAL = "unusual"
    UNLIKELY_SPACING = "unlikely_spacing"
    HEIGHT_DISAGREES = "height_disagrees"
    UNCLEAR_FOOTPRINT = "unclear_footprint"
    OBLIQUE = "oblique"
    TILT_DISAGREES = "tilt_disagrees"


# Each can follow "These frames have no scale, because".
HOLD_REASONS = {
    ScaleHold.UNCONFIRMED_DOTS: "the automatically detected laser dots were not confirmed",
    ScaleHold.UNUSUAL: "the scale is far from the survey's usual one, and was not confirmed",
    ScaleHold.UNLIKELY_SPACING: "lasers are seldom under 2 cm or over 2 m apart. Check the unit of "
    "their spacing",
    ScaleHold.HEIGHT_DISAGREES: "the height and the field of view disagree with the lasers or the "
    "metadata on the frames that have both",
    ScaleHold.UNCLEAR_FOOTPRINT: "it is not known whether the footprint in the metadata includes "
    "the black or transparent surround",
    ScaleHold.OBLIQUE: "the camera may look at the seabed at an angle, and its geometry is not "
    "known. Give it under Check the scale, or with `benthoscope volume camera`",
    ScaleHold.TILT_DISAGREES: "the camera's tilt, as it was given, disagrees with the frames' "
    "motion. Look at it under Check the scale, or with `benthoscope volume camera`",
}


class Footprint(StrEnum):
    """What the area in an image's metadata covers."""

    IMAGE = "image"  # the whole rectangle, surround included
    SEABED = "seabed"


class FrameRules(Request):
    """What a person has decided for all frames of a volume."""

    checks_overlap: bool = Field(
        default=True, description="If false, every usable frame counts whole."
    )
    footprint: Footprint | None = Field(
        default=None, description="Needed only for images with a footprint and with surround."
    )


class Frame(Image):
    """An image as a sample of the seabed.

    It owns the part of its countable seabed that no earlier usable frame has shown countably.
    `area_m2` is the area of that part, and is null if there is none or it is not measured. An
    unusable frame owns nothing, and has the area that it would have alone. `transect` falls back on
    its folder or video.
    """

    transect: str | None = None  # a folder's path may be longer than a name
    unusable: bool
    fully_searched: bool = Field(description="A person has said that it holds nothing more.")
    review_withdrawn: bool = Field(default=False, description="It counts as not reviewed.")
    scale_source: ScaleSource | None
    scale_hold: ScaleHold | None = Field(
        default=None, description="While it is set, the frame has no scale and no area."
    )
    perspective: Perspective | None = Field(
        default=None,
        description="Of an oblique camera. `metres_per_px` is then only typical of the near strip.",
    )
    to_metres: list[list[float]] | None = Field(
        default=None,
        description="The 3 x 3 matrix that carries pixels to metres on the seabed, if the frame "
        "has a scale and even a slight tilt. Measure with it, and not with `metres_per_px`.",
    )
    seabed_share: float | None = Field(
        default=None, description="The share that is not black or transparent surround."
    )
    laser_dots: Segment | None
    are_dots_drawn: bool = Field(description="A person placed them, or said that there are none.")
    is_measured: bool = Field(description="It has been checked for overlap, dots and surround.")
    overlaps_id: int | None = Field(
        description="The earlier counted image that shows the most of its seabed, if any does."
    )
    unmatched_id: int | None = Field(
        default=None,
        description="An image of an earlier pass. Positions put this one on it, but nothing there "
        "matches, so it has no area until a person says that the two show different seabed.",
    )
    distinct_from_ids: list[int] = Field(
        default=[], description="The images that a person has said it does not overlap."
    )
    is_counted: bool = Field(description="It is usable, and owns a part of the seabed.")
    owned_share: float = Field(default=1, description="Of the pixels of its countable seabed.")
    owned_outline: OwnedOutline = None
    whole_area_m2: float | None = Field(
        default=None, description="Of its countable seabed, with what other frames own."
    )


class FrameChange(Request):
    """A change to some frames. Fields that are null stay as they are."""

    image_ids: list[Id] = Field(min_length=1, max_length=MAX_BATCH)
    unusable: bool | None = Field(default=None, description="For training and for the area.")
    fully_searched: bool | None = None
    review_withdrawn: bool | None = Field(
        default=None,
        description="They are not reviewed, whatever an import or a finished review says.",
    )
    transect: Name | None = None
    scale_confirmed: bool | None = Field(
        default=None, description="Their present scales are right, however unusual."
    )


class LaserDots(Request):
    dots: Segment | None = Field(description="Null says that the image has no usable pair.")
    others_follow: bool = Field(
        default=False,
        description="Choose the dots of this camera's other frames by this example, and use them.",
    )


class LaserState(StrEnum):
    WAITING = "waiting"  # dots were found that nobody has confirmed
    CONFIRMED = "confirmed"
    NONE = "none"  # a person has said that there are no lasers
    NOT_FOUND = "not_found"


class Camera(Record):
    """A volume's images of one size, and the laser dots that were found in them."""

    name: str = Field(description="The images' size, such as 1920x1080.")
    frames: int
    with_dots: int
    waiting: int = Field(description="The frames whose dots nobody has confirmed.")
    state: LaserState
    samples: list[Frame] = Field(description="A few frames from all over the survey, to judge by.")
    fingerprint: str = Field(description="It changes when the dots that wait do.")


class LaserDecision(StrEnum):
    CONFIRM = "confirm"
    NONE = "none"  # there are no lasers
    UNDO = "undo"  # the dots wait again


class LaserRuling(Request):
    decision: LaserDecision
    camera: Name | None = Field(default=None, description="Default: all of the volume's.")
    fingerprint: Name | None = Field(
        default=None, description="The camera's, so that only the dots that you saw are confirmed."
    )


class HeldScale(Record):
    """A scale that a person can confirm."""

    image_id: int
    filename: str
    hold: ScaleHold
    source: ScaleSource
    metres_per_px: float
    usual_metres_per_px: float | None = Field(description="Null if no scale is usual.")


class ScaleChecks(Record):
    """The guesses about a volume's scale that a person has to look at."""

    cameras: list[Camera] = Field(description="Those with dots, and the largest of the others.")
    held: list[HeldScale] = Field(description=f"The first {MAX_BATCH:,}, the most unusual first.")
    held_count: int
    unmeasured: int = Field(description="The usable frames that measuring has not read yet.")
    unclear_footprints: int = Field(description="The frames that wait for the rule on footprints.")


class OverlapRuling(Request):
    other_id: Id
    is_distinct: bool = Field(description="The two show different seabed. False takes that back.")


class OverlapPair(Record):
    """Two frames that show the same seabed, by their pictures or only by their positions."""

    image: Image
    earlier: Image
    is_distinct: bool = Field(description="A person has overruled it.")
    is_unmatched: bool = Field(default=False, description="Only their positions say so.")
    outline: list[list[float]] | None = Field(
        description="The corners of the earlier image, as x and y in the pixels of the later one."
    )
    earlier_outline: list[list[float]] | None = Field(description="And the other way round.")
    owned_share: float = Field(default=1, description="Of the later image, as in `Frame`.")
    owned_outline: OwnedOutline = None


class NewLength(Request):
    line: Segment


class Length(Record):
    region_id: int
    line: Segment
    metres: float | None = Field(description="Null while its image has no scale.")
