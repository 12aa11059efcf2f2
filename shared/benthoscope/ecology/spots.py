"""Small red or green spots in one frame, which may be laser dots."""

from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.ecology.overlap import reduced

_SIDE_PX = 960
_DOT_SIGMA = 1 / 400  # of the longer side
_RED, _GREEN, _BLUE = 0, 1, 2
_FAINTEST = 3  # grey levels
_MOST_SPOTS = 10  # of each colour
_EDGE = 0.03  # burnt-in text lies here
# A frame has four lasers at most, and perhaps a few small animals of their colour. The spot of
# this rank therefore shows how strong the seabed's own spots are.
_CLUTTER_RANK = 8
_RING = np.exp(2j * np.pi * np.arange(32) / 32)


class Spot(NamedTuple):
    """A point, in the image's pixels, that is redder or greener than what is around it."""

    x: float
    y: float
    colour: int  # the channel: 0 for red, 1 for green
    strength: float  # the light that it adds to that channel alone, in grey levels
    prominence: float  # its strength as a multiple of the frame's clutter
    isolation: float  # 1 if nothing close by has its colour, 0 on a string or an edge


def find_spots(pixels: Pixels) -> list[Spot]:
    """Return the strongest red and green spots of a frame."""
    small = reduced(pixels, _SIDE_PX)
    height, width = small.shape[:2]
    sigma = max(1.2, _DOT_SIGMA * max(height, width))
    coarse = cv2.medianBlur(reduced(small, 160), 9)
    around = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
    added = cv2.split(cv2.subtract(small, around))
    zoom_x, zoom_y = pixels.shape[1] / width, pixels.shape[0] / height
    spots = []
    for colour, other in ((_RED, _GREEN), (_GREEN, _RED)):
        excess = cv2.subtract(added[colour], cv2.max(added[other], added[_BLUE]))
        blobs = _blobs(excess, sigma)
        clutter = blobs[_CLUTTER_RANK - 1][2] if len(blobs) >= _CLUTTER_RANK else _FAINTEST
        for x, y, strength, isolation in blobs:
            centre = round((x + 0.5) * zoom_x, 2), round((y + 0.5) * zoom_y, 2)
            measures = (round(each, 2) for each in (strength, strength / clutter, isolation))
            spots.append(Spot(*centre, colour, *measures))
    return spots


def _blobs(excess: Pixels, sigma: float) -> list[tuple[float, float, float, float]]:
    """Return x, y, strength and isolation of the peaks in one colour, strongest first."""
    height, width = excess.shape
    reach = round(4 * sigma)
    window = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    # A bright dot is white in the middle, and its colour is a ring.
    filled = cv2.morphologyEx(excess, cv2.MORPH_CLOSE, window[: reach | 1, : reach | 1])
    smooth = cv2.GaussianBlur(filled.astype(np.float32), (0, 0), sigma)
    response = smooth - cv2.blur(smooth, (4 * reach + 1, 4 * reach + 1))
    is_peak = (response == cv2.dilate(response, window)) & (response > _FAINTEST)
    ys, xs = np.divmod(np.flatnonzero(is_peak), width)
    edge_x, edge_y = (max(reach, _EDGE * side) for side in (width, height))
    inside = (xs >= edge_x) & (xs < width - edge_x) & (ys >= edge_y) & (ys < height - edge_y)
    peaks = np.column_stack([xs, ys])[inside][np.argsort(-response[ys, xs][inside])]
    blobs: list[tuple[float, float, float, float]] = []
    for x, y in peaks[: 4 * _MOST_SPOTS].tolist():
        if any(np.hypot(x - blob[0], y - blob[1]) <= 1.5 * reach for blob in blobs):
            continue
        strength = float(response[y, x])
        near = response[y - reach : y + reach + 1, x - reach : x + reach + 1]
        top = cv2.moments(np.maximum(near - strength / 2, 0))
        dx, dy = (top[name] / top["m00"] - reach for name in ("m10", "m01"))
        blobs.append((x + dx, y + dy, strength, _isolation(smooth, x, y, 2.25 * reach)))
        if len(blobs) == _MOST_SPOTS:
            break
    return blobs


def _isolation(smooth: Floats, x: int, y: int, radius: float) -> float:
    """Return how far the colour has faded, at its strongest on a ring around a peak."""
    ring = complex(x, y) + radius * _RING
    ys = ring.imag.round().astype(int).clip(0, smooth.shape[0] - 1)
    xs = ring.real.round().astype(int).clip(0, smooth.shape[1] - 1)
    return max(0.0, 1 - float(smooth[ys, xs].max() / smooth[y, x]))
