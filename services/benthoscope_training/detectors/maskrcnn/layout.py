"""The dimensions of a Mask R-CNN."""

from dataclasses import dataclass
from enum import Enum, auto

from benthoscope_training.detectors.boxes import Pyramid


class Scoring(Enum):
    """How a detection's score follows from those of the two stages."""

    SECOND_STAGE = auto()
    # The two stages err differently, so together they rank better than either. These two rank
    # alike, and a network takes the one that is closer to the probability of an animal.
    GEOMETRIC_MEAN = auto()
    PRODUCT = auto()


@dataclass(frozen=True)
class Layout(Pyramid):
    # RoIAlign takes a box of this side from the first level, and moves up one with each doubling.
    pooled_side: float
    pooled_levels: int
    rpn_channels: int
    box_units: int
    # The box head sees a part of the image that is this many times as wide as the box.
    box_context: float
    mask_convs: int
    mask_channels: int
    mask_pool: int
    pixels_per_proposal: int
    scoring: Scoring
    # Whether a mask that was learnt from discs is cut off at the rim of its box's disc. After a
    # short training it fills the corners too, and the circle around it would be far too large.
    trims_masks: bool = True


COMPACT = Layout(
    channels=96,
    strides=(8, 16, 32),
    anchor_sides=(32.0, 72.0, 160.0),
    # Animals lie at any angle, and their circles have no aspect ratio.
    anchor_ratios=(1.0,),
    pooled_side=38.0,
    pooled_levels=3,
    rpn_channels=96,
    box_units=256,
    # Without some seabed around a box, the head could not tell that the box is too small.
    box_context=1.4,
    mask_convs=3,
    mask_channels=32,
    mask_pool=7,
    pixels_per_proposal=2500,
    pixels_per_detection=6000,
    max_overlap=0.4,
    scoring=Scoring.GEOMETRIC_MEAN,
)
