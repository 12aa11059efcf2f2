"""The segmenter's graph: where it is stored, and what its two signatures take and give.

`ENCODE` takes the `pixels` of a square crop, and gives its `FEATURES`. `PROMPT` takes those, with
`points` in the crop's pixels, the `roles` of the points, a `prior` mask and `has_prior`. It gives
the logits of four `masks` and their predicted IoU, as `scores`. The first mask is meant for a
prompt that leaves no doubt. The others are roughly a part, a larger part and the whole.
"""

from enum import IntEnum

SAM_2_TINY = "facebook/sam2.1-hiera-tiny"
# A graph is exported once, so any change to what it computes needs a new key.
SEGMENTER_KEY = "segmenters/sam2.1-tiny-1"
ENCODE, PROMPT = "encode", "prompt"
FEATURES = ("fine", "middle", "coarse")
# The network's windows of attention fill this side exactly. At 512 px, a third would be padding.
CROP_PX = 448
MASK_STRIDE = 4


class Role(IntEnum):
    """What a point of a prompt says."""

    OUTSIDE = 0
    INSIDE = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3
