"""Asking the segmenter for an animal's outline."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from benthoscope.api.fields import Record, Request
from benthoscope.api.geometry import Geometry

MAX_CLICKS = 32
_MAX_PX = 1e7
_Coordinate = Annotated[float, Field(ge=-_MAX_PX, le=_MAX_PX)]


class Click(Request):
    """A place in pixels of the image as stored."""

    x: _Coordinate
    y: _Coordinate
    inside: bool = Field(default=True, description="False says that it is no part of the animal.")


class OutlinePrompt(Request):
    """What is known of one animal. To refine its outline, send the same again with more clicks."""

    clicks: list[Click] = Field(
        default=[], max_length=MAX_CLICKS, description="In the order in which they were made."
    )
    box: list[_Coordinate] | None = Field(
        default=None,
        min_length=4,
        max_length=4,
        description="Left, top, right and bottom of a close box around the animal.",
    )
    radius: float | None = Field(
        default=None,
        gt=0,
        le=_MAX_PX,
        description="Roughly half of the animal's length, in pixels. A box overrules it.",
    )

    @model_validator(mode="after")
    def _names_an_animal(self) -> Self:
        if self.box is None and not any(click.inside for click in self.clicks):
            raise ValueError("give a box, or a click inside the animal")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is left, top, right and bottom, and must have an area")
        return self


class Outline(Record):
    geometry: Geometry | None = Field(description="A polygon. Null if the segmenter sees nothing.")
    doubt: float = Field(description="From 0 to 1. It ranks outlines, and is no probability.")
