"""How much of an image around a sample point is looked at."""

import math

# A survey's camera is set up to frame its subjects, so their size in pixels follows the image's.
_SHARE_OF_IMAGE = 0.086
# A smaller square has too little texture. A larger one comes from a mosaic, whose size says
# nothing about its subjects.
_LEAST_PX, _MOST_PX = 64, 448


def context_px(width: int, height: int) -> int:
    """Return the side of the square around a point that the embedder is shown."""
    return min(max(round(_SHARE_OF_IMAGE * math.sqrt(width * height)), _LEAST_PX), _MOST_PX)
