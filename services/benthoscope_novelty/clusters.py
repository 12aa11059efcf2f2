"""Group images by their background."""

import cv2
import numpy as np

from benthoscope.arrays import Floats, Ints, Pixels

_ITERATIONS = 20


def background_features(pixels: Pixels) -> Floats:
    """Return brightness, two hues and roughness, as logarithms so that they weigh alike."""
    step = max(1, min(pixels.shape[:2]) // 128)
    red, green, blue = np.log(np.median(pixels[::step, ::step], axis=(0, 1)) + 16)
    rows = pixels[::step, :, 1].astype(np.float32)
    roughness = np.abs(rows - cv2.blur(rows, (9, 1))).mean()
    return np.array([green, 2 * (red - green), 2 * (blue - green), np.log(roughness + 0.5) - green])


def nearest(features: Floats, centres: Floats) -> Ints:
    indices: Ints = np.linalg.norm(features[:, None] - centres, axis=-1).argmin(axis=1)
    return indices


def cluster_centres(features: Floats, most: int, rng: np.random.Generator) -> Floats:
    """Return at most `most` centres by k-means. Every centre is nearest to some image."""
    distinct = np.unique(features, axis=0)
    centres: Floats = rng.choice(distinct, min(most, len(distinct)), replace=False)
    for _ in range(_ITERATIONS):
        members = nearest(features, centres)
        centres = np.array([features[members == k].mean(axis=0) for k in np.unique(members)])
    return centres.take(np.unique(nearest(features, centres)), axis=0)
