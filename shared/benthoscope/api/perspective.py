"""Cameras: how they look at the seabed, and what follows for each frame."""

from enum import StrEnum
from itertools import combinations
from typing import Annotated, Self

from pydantic import Field, model_validator

from benthoscope.api.catalogue import Image
from benthoscope.api.fields import Name, Record, Request

MOST_TILT_DEG = 80
MAX_CAMERAS = 20
MAX_FOLDERS = 1000
# Three lasers whose triangle is smaller, in square metres, lie almost on a line.
_SMALLEST_TRIANGLE_M2 = 1e-4

LaserPlace = Annotated[
    list[Annotated[float, Field(ge=-2, le=2)]], Field(min_length=2, max_length=2)
]


class TiltSource(StrEnum):
    """Where a camera's tilt comes from."""

    FLAT = "flat"  # It is taken to look straight down, whatever its motion shows.
    GIVEN = "given"
    LASERS = "lasers"
    MOTION = "motion"


class FixedScale(Request):
    """One height or one width for many frames. It serves those that have no scale of their own."""

    height_m: float | None = Field(
        default=None,
        ge=0.05,
        le=50,
        description="Of the lens above the seabed, as on a sledge. It needs the field of view.",
    )
    view_width_m: float | None = Field(
        default=None,
        ge=0.01,
        le=100,
        description="The seabed across the image's centre. It is not used for an oblique camera.",
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.height_m and self.view_width_m:
            raise ValueError("Give either the height or the width of the view")
        return self


class CameraSetup(FixedScale):
    """What a person has said of a camera. The field of view is in the volume's optics."""

    tilt_from: TiltSource | None = Field(
        default=None, description="Null: it looks straight down, unless its motion shows otherwise."
    )
    tilt_deg: float | None = Field(
        default=None, ge=0, le=90, description="From straight down, towards the image's top."
    )
    tilt_column: Name | None = Field(
        default=None, description="An attribute of the images. Its degrees are added to `tilt_deg`."
    )
    within: dict[Annotated[str, Field(min_length=1, max_length=4096)], FixedScale] | None = Field(
        default=None,
        max_length=MAX_FOLDERS,
        description="By the name of a video or subfolder, what holds there in place of the "
        "camera's height or width.",
    )
    lasers: list[LaserPlace] | None = Field(
        default=None,
        min_length=3,
        max_length=4,
        description="Each parallel laser's metres to the right of the lens and above it, as seen "
        "from behind the camera.",
    )
    near_share: float | None = Field(
        default=None,
        ge=0.05,
        le=1,
        description="How far the counted strip reaches into the image from its near edge. "
        "Default: to 1.5 times that edge's distance.",
    )
    overrules_motion: bool = Field(
        default=False, description="The tilt is right, even if the frames' motion disagrees."
    )

    def scale_within(self, folder: str) -> FixedScale:
        """Return what holds for the frames of a video or subfolder."""
        own = (self.within or {}).get(folder)
        return own if own and (own.height_m or own.view_width_m) else self

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.tilt_from == TiltSource.GIVEN and not self.tilt_column:
            if self.tilt_deg is None:
                raise ValueError("Give the tilt, or the column that has it")
            if self.tilt_deg > MOST_TILT_DEG:
                raise ValueError(f"The tilt may be {MOST_TILT_DEG}° from straight down at most")
        if self.tilt_from == TiltSource.LASERS and not self.lasers:
            raise ValueError("Give the places of three or four lasers")
        for (ax, ay), (bx, by), (cx, cy) in combinations(self.lasers or (), 3):
            if abs((bx - ax) * (cy - ay) - (cx - ax) * (by - ay)) / 2 < _SMALLEST_TRIANGLE_M2:
                raise ValueError("Three of the lasers lie almost on a line, which shows no tilt")
        return self


class Perspective(Record):
    """How a frame of an oblique camera shows the seabed."""

    tilt_from: TiltSource
    tilt_deg: float = Field(description="From straight down.")
    near_strip: list[list[float]] = Field(
        description="The corners of the part in which animals are counted, as x and y in pixels."
    )
    near_share: float = Field(description="How far that part reaches into the image.")
    height_m: float | None = Field(description="Above the seabed. Null without a scale.")


class CameraCheck(Record):
    """A volume's images of one size, and what is known of their tilt."""

    name: str = Field(description="The images' size, such as 1920x1080.")
    frames: int = Field(description="The usable ones.")
    folders: list[str] = Field(
        default=[], description=f"The first {MAX_FOLDERS:,} of its videos and subfolders."
    )
    setup: CameraSetup
    oblique_frames: int = Field(description="Those whose motion shows an oblique camera.")
    motion_tilt_deg: float | None = Field(
        description="The usual tilt that the motion shows. It needs the field of view."
    )
    tilt_deg: float | None = Field(description="The usual tilt in use. Null for a flat scale.")
    held_frames: int = Field(description="Those without a scale, since their tilt is in question.")
    disagreeing_frames: int = Field(description="Those among them that `overrules_motion` frees.")
    problems: list[str] = Field(description="Sentences that say what is missing or in doubt.")
    samples: list[Image] = Field(description="A few frames from all over the survey, to judge by.")


class CameraChecks(Record):
    cameras: list[CameraCheck] = Field(
        description=f"At most {MAX_CAMERAS}, those with held frames first. No mosaics or maps."
    )
