"""The contrast boost that makes faint animals visible. It is used only for display."""

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels

# What a patch shows beyond the edge of its image.
OUTSIDE = (24, 24, 24)
_MID_GREY = 124
# Sediment ends up with about this mean deviation, of 255.
_TEXTURE = 15.0
_MAX_GAIN = 7.0
# Compression leaves blotches of colour, which a full boost would make garish.
_COLOUR_SHARE = 0.6


def gain_for(deviations: Floats) -> float:
    """Return the gain for pixels that differ from their background by `deviations`."""
    return float(np.clip(0.85 * _TEXTURE / (np.median(np.abs(deviations)) + 1e-3), 1, _MAX_GAIN))


def boost(pixels: Pixels, background: Floats, gain: float) -> Pixels:
    """Amplify what differs from the background. Extremes are compressed, so shells keep detail."""
    mixing = _COLOUR_SHARE * np.eye(3) + (1 - _COLOUR_SHARE) / 3
    deviation = cv2.transform(pixels.astype(np.float32) - background, mixing * gain / _MID_GREY)
    boosted: Pixels = (_MID_GREY * (1 + np.tanh(deviation))).astype(np.uint8)
    return boosted


def boost_patch(patch: Pixels) -> Pixels:
    """Boost a patch against the colour of its rim, since an animal may fill the middle."""
    sample = patch[2::6, 2::6].astype(np.float32)
    rim = np.ones(sample.shape[:2], bool)
    rim[3:-3, 3:-3] = False
    in_image = rim & (np.abs(sample - OUTSIDE).max(axis=2) > 3)
    sample = sample[in_image if in_image.any() else rim]
    background = np.median(sample, axis=0)
    return boost(patch, background, gain_for(sample - background))
