"""A shape on an image, as requests and replies hold it."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from benthoscope.api.fields import Request
from benthoscope.errors import InvalidInputError
from benthoscope.geometry import shapes
from benthoscope.geometry.shapes import Shape


class Geometry(Request):
    """A shape in pixels of the image as stored, with the origin at the top left."""

    # A reply takes it straight from the library's type.
    model_config = ConfigDict(from_attributes=True)

    shape: Shape
    points: list[float] = Field(
        description="A circle's are x, y, r. Any other shape's are x, y, x, y, ...: a rectangle's "
        "four corners or the four ends of an ellipse's axes in order, or else the vertices."
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        try:
            shapes.check_points(self.shape, self.points)
        except InvalidInputError as error:
            raise ValueError(str(error)) from error
        return self

    @classmethod
    def of(cls, geometry: shapes.Geometry) -> Self:
        return cls(shape=geometry.shape, points=list(geometry.points))

    def checked(self) -> shapes.Geometry:
        """Return the library's type. A collapsed shape becomes the line or point that it is."""
        return shapes.Geometry.checked(self.shape, self.points)
