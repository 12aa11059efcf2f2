"""What images are clustered by: two principal components of a thumbnail, and its entropy."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.filters.rank import entropy
from skimage.morphology import disk

from benthoscope.arrays import Floats, Pixels

_COMPONENTS = 2
_COLUMNS_AT_ONCE = 20_000


def thumbnail_and_entropy(pixels: Pixels, side: int, entropy_radius: int) -> tuple[Pixels, float]:
    """Return the thumbnail as one row, and its summed local entropy."""
    thumbnail = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    return thumbnail.ravel(), float(entropy(grey, disk(entropy_radius)).sum())


@dataclass(frozen=True)
class Projection:
    """Brings each feature of the images that it was fitted on to the range from 0 to 1."""

    axes: Floats  # (components, thumbnail values)
    lowest: Floats
    spread: Floats

    def features(self, thumbnails: Pixels, entropies: Floats) -> Floats:
        components = [self.axes @ row for row in thumbnails]
        scaled: Floats = (np.column_stack([components, entropies]) - self.lowest) / self.spread
        return scaled


def fit_projection(thumbnails: Pixels, entropies: Floats) -> Projection:
    """Fit a PCA by the Gram matrix, in blocks, since thumbnails as floats would fill memory."""
    blocks = np.array_split(thumbnails, 1 + thumbnails.shape[1] // _COLUMNS_AT_ONCE, axis=1)

    def centred(block: Pixels) -> Floats:
        values: Floats = block - block.mean(axis=0, dtype=np.float32)
        return values

    gram = np.sum([block @ block.T for block in map(centred, blocks)], axis=0)
    weights = np.linalg.eigh(gram)[1][:, -_COMPONENTS:].T
    axes = np.hstack([weights @ block for block in map(centred, blocks)])
    raw = Projection(axes, np.zeros(1), np.ones(1)).features(thumbnails, entropies)
    return Projection(axes, raw.min(axis=0), np.maximum(np.ptp(raw, axis=0), 1e-9))
