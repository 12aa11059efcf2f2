import cv2

from benthoscope.arrays import Pixels


def rescale(pixels: Pixels, scale: float) -> Pixels:
    """Resize so that a coordinate maps to `scale` times itself."""
    if scale == 1:
        return pixels
    if min(pixels.shape[:2]) * scale < 1:
        pixels = pad_to_multiple(pixels, int(1 / scale) + 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=method)


def pad_to_multiple(pixels: Pixels, multiple: int) -> Pixels:
    """Mirror the bottom and right edges outwards, which adds no contrast of its own."""
    below, right = (-side % multiple for side in pixels.shape[:2])
    if below == right == 0:
        return pixels
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT)
