"""The picture by which a person judges a sample point."""

from benthoscope.api.review import Square
from benthoscope.cover.context import context_px
from benthoscope_gateway.annotations.patches import patch_of_square
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t

# She needs to see the colony that a point lies on, which is more than the classifier does.
_SIDE_IN_CONTEXTS = 2
_PATCH_PX = 256


def square_of(image: t.Image, x: float, y: float) -> Square:
    """Return the part of the image that the patch of a point shows."""
    return Square(x=x, y=y, side=_SIDE_IN_CONTEXTS * context_px(image.width, image.height))


def point_patch(backends: Backends, image: t.Image, x: float, y: float) -> bytes:
    """Return a JPEG with the point in its middle. Raise `UnreadableImageError` if there is none."""
    return patch_of_square(backends.store, image, square_of(image, x, y), _PATCH_PX)
