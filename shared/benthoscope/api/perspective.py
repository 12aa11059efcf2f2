"""Oblique cameras: how they look at the seabed, and what follows for each frame."""

from pydantic import Field

from benthoscope.api.fields import Record


class Perspective(Record):
    """How a frame of an oblique camera shows the seabed."""

    tilt_deg: float = Field(description="From straight down.")
    near_strip: list[list[float]] = Field(
        description="The corners of the part in which animals are counted, as x and y in pixels."
    )
    height_m: float | None = Field(description="Above the seabed. Null without a scale.")
    to_metres: list[list[float]] | None = Field(
        description="The 3 x 3 matrix that carries pixels to metres on the seabed, from the point "
        "beneath the camera. Null without a scale."
    )
