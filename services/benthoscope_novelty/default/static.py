"""What stays put while the seabed moves: burnt-in text, dirt on the lens, parts of the vehicle."""

import cv2
import numpy as np

from benthoscope.arrays import Floats

_SAME_VIEW_CORRELATION = 0.5
_MIN_MOVING_VIEWS = 3
# With fewer views than this, animals could share a spot in a quarter of them by chance.
_MIN_VIEWS_FOR_QUANTILE = 12
_MARGIN_SHARE = 0.06
# The share of static novelty that is taken away, in the frame's (margin, middle). Never all of it
# in the middle, and none there when the camera stands still, for then the animals are static too.
_MOVING_WEIGHTS, _FIXED_WEIGHTS = (1.0, 0.8), (0.6, 0.0)


class StaticFinder:
    """Collects the novelty maps of images of one size, and finds what they have in common."""

    def __init__(self) -> None:
        self._views: list[list[Floats]] = []
        self._fingerprints: list[Floats] = []
        self._images = 0

    def add(self, maps: list[Floats]) -> None:
        self._images += 1
        # A vehicle that hovers shows one view many times, and must count once.
        own = _fingerprint(maps[0])
        likeness = (np.median((own * seen).sum(axis=1)) for seen in self._fingerprints)
        if max(likeness, default=0) < _SAME_VIEW_CORRELATION:
            self._fingerprints.append(own)
            self._views.append([novelty.astype(np.float16) for novelty in maps])

    def static_maps(self) -> list[Floats]:
        """Return what to subtract from each octave's map. One image cannot tell what stays put."""
        if self._images == 1:
            return []
        count = len(self._views)
        rank = 3 * count // 4 if count >= _MIN_VIEWS_FOR_QUANTILE else 0
        weights = _MOVING_WEIGHTS if count >= _MIN_MOVING_VIEWS else _FIXED_WEIGHTS
        return [
            np.maximum(np.sort(octave, axis=0)[rank], 0) * _weight_map(octave[0].shape, *weights)
            for octave in zip(*self._views, strict=True)
        ]


def _fingerprint(novelty: Floats) -> Floats:
    """Return the fine texture of 16 blocks as unit vectors, so that a few spots cannot decide."""
    step = max(1, min(novelty.shape) // 128)
    texture = (novelty - cv2.blur(novelty, (7, 7)))[::step, ::step]
    texture = np.pad(texture, [(0, -side % 4) for side in texture.shape])
    blocks = np.stack(
        [b.ravel() for band in np.split(texture, 4) for b in np.split(band, 4, axis=1)]
    )
    units: Floats = blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 1e-6)
    return units


def _weight_map(shape: tuple[int, int], margin: float, middle: float) -> Floats:
    weights = np.full(shape, margin, np.float16)
    top, left = (round(side * _MARGIN_SHARE) for side in shape)
    weights[top : shape[0] - top, left : shape[1] - left] = middle
    return weights
