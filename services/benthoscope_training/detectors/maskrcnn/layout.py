"""The dimensions of each network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pyramid:
    channels: int
    # One entry a pyramid level.
    strides: tuple[int, ...]
    anchor_sides: tuple[float, ...]
    anchor_ratios: tuple[float, ...]
    pixels_per_detection: int
    max_overlap: float


@dataclass(frozen=True)
class Layout(Pyramid):
    """Of a Mask R-CNN."""

    # RoIAlign takes a box of this side from the first level, and moves up one with each doubling.
    pooled_side: float
    pooled_levels: int
    rpn_channels: int
    box_units: int
    # How much larger than a box the part is that the box head sees.
    box_context: float
    mask_convs: int
    mask_channels: int
    mask_pool: int
    pixels_per_proposal: int
    # Whether a detection's score takes its proposal's into account.
    joint_score: bool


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
    # The two stages err differently, so their geometric mean ranks better than either.
    joint_score=True,
)

PUBLISHED = Layout(
    channels=256,
    strides=(4, 8, 16, 32, 64),
    anchor_sides=(32.0, 64.0, 128.0, 256.0, 512.0),
    anchor_ratios=(0.5, 1.0, 2.0),
    pooled_side=56.0,
    pooled_levels=4,
    rpn_channels=512,
    box_units=1024,
    box_context=1.0,
    mask_convs=4,
    mask_channels=256,
    mask_pool=14,
    pixels_per_proposal=1000,
    pixels_per_detection=10_000,
    max_overlap=0.3,
    joint_score=False,
)

RETINANET = Pyramid(
    channels=96,
    strides=(8, 16, 32),
    anchor_sides=(28.0, 64.0, 144.0),
    anchor_ratios=(1.0,),
    pixels_per_detection=2000,
    max_overlap=0.4,
)
