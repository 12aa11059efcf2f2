"""Laser dots. A frame gives spots that may be dots, and the survey decides which of them are.

Lasers are fixed to the camera. Their pair keeps its direction, and its middle moves along a line as
its spacing changes with height. Red animals do neither.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.stats import median_abs_deviation, siegelslopes

from benthoscope.arrays import Bools, Floats, Ints, Pixels
from benthoscope.ecology.overlap import reduced

# x and y in the image's pixels, strength in grey levels, and the colour's channel.
Spot = list[float]

_SIDE_PX = 960
_DOT_SIGMA = 1 / 400  # of the longer side
_RED, _GREEN = 0, 1
_FAINTEST, _NOISE_SIGMAS = 3, 6
_MOST_SPOTS = 5  # of each colour
_EDGE = 0.03  # burnt-in text lies here
_LEAST_ROUND = 0.3
_CLOSEST = 0.02  # of the longer side
_MOST_UNEQUAL = 6
_LEAST_BRIGHT = 0.4  # of the usual pair
# How far a pair may be from the usual one: in the log of its spacing, in radians, and in spacings.
_ZOOM, _TURN, _SHIFT = np.log(2), np.radians(6), 0.3
_FEWEST_FRAMES, _LEAST_SHARE = 3, 0.1
_SAMPLE = 500


def find_spots(pixels: Pixels) -> list[Spot]:
    """Small round places that are redder or greener than what is around them."""
    small = reduced(pixels, _SIDE_PX)
    height, width = small.shape[:2]
    sigma = max(1.2, _DOT_SIGMA * max(height, width))
    coarse = cv2.medianBlur(reduced(small, 160), 9)
    around = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
    added = cv2.split(cv2.subtract(small, around))
    to_image = pixels.shape[1] / width, pixels.shape[0] / height
    spots = []
    for colour in (_RED, _GREEN):
        others = cv2.max(added[1 - colour], added[2])
        excess = cv2.subtract(added[colour], others)
        for x, y, strength in _blobs(excess, sigma):
            place = np.multiply((x + 0.5, y + 0.5), to_image)
            spots.append([*place.round(2).tolist(), round(strength, 1), colour])
    return spots


def _blobs(excess: Pixels, sigma: float) -> list[tuple[float, float, float]]:
    height, width = excess.shape
    reach = round(4 * sigma)
    window = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    # A bright dot is white in the middle, and its colour is a ring.
    filled = cv2.morphologyEx(excess, cv2.MORPH_CLOSE, window[: reach | 1, : reach | 1])
    smooth = cv2.GaussianBlur(filled.astype(np.float32), (0, 0), sigma)
    response = smooth - cv2.blur(smooth, (4 * reach + 1, 4 * reach + 1))
    least = max(_FAINTEST, _NOISE_SIGMAS * float(median_abs_deviation(response[::8, ::8], None)))
    highest = cv2.dilate(response, window)
    ys, xs = np.divmod(np.flatnonzero((response == highest) & (response > least)), width)
    edge_x, edge_y = (max(reach, _EDGE * side) for side in (width, height))
    inside = (xs >= edge_x) & (xs < width - edge_x) & (ys >= edge_y) & (ys < height - edge_y)
    peaks = np.column_stack([xs, ys])[inside][np.argsort(-response[ys, xs][inside])]
    blobs: list[tuple[float, float, float]] = []
    for x, y in peaks[: 4 * _MOST_SPOTS].tolist():
        strength = float(response[y, x])
        near = response[y - reach : y + reach + 1, x - reach : x + reach + 1]
        shape = cv2.moments(np.maximum(near - strength / 2, 0))
        spread = [[shape["mu20"], shape["mu11"]], [shape["mu11"], shape["mu02"]]]
        narrow, wide = np.linalg.eigvalsh(spread)
        is_new = all(np.hypot(x - blob[0], y - blob[1]) > 1.5 * reach for blob in blobs)
        if is_new and narrow >= _LEAST_ROUND * wide:
            dx, dy = (shape[name] / shape["m00"] - reach for name in ("m10", "m01"))
            blobs.append((x + dx, y + dy, strength))
    return blobs[:_MOST_SPOTS]


def choose_pairs(
    spots: Sequence[Sequence[Spot]],
    side_px: int,
    marked: Mapping[int, Sequence[float]] | None = None,
) -> list[list[float] | None]:
    """For each frame of one camera, the two outer dots as x, y, x, y, unless they are in doubt."""
    chosen: list[list[float] | None] = [None] * len(spots)
    frames, colours, strengths, ends = _pairs(spots, side_px)
    if marked:
        examples = np.array([*marked.values()], float).view(complex)
        is_like = np.any([_resemble(ends, example) for example in examples], axis=0)
        frames, colours, strengths, ends = (a[is_like] for a in (frames, colours, strengths, ends))
    if (usual := _usual_pair(frames, colours, ends)) is None:
        return chosen
    fitting = np.flatnonzero((colours == colours[usual]) & _resemble(ends, ends[usual]))
    frames, ends = frames[fitting], ends[fitting]
    is_reversed = (np.diff(ends) / np.diff(ends[fitting == usual])).real < 0
    ends = np.where(is_reversed, ends[:, ::-1], ends)
    is_bright = strengths[fitting] > _LEAST_BRIGHT * np.median(strengths[fitting])
    is_regular = is_bright & _are_regular(ends)
    frames, ends = frames[is_regular], ends[is_regular]
    is_alone = np.bincount(frames)[frames] == 1
    for frame, (a, b) in zip(frames[is_alone].tolist(), ends[is_alone].tolist(), strict=True):
        chosen[frame] = [a.real, a.imag, b.real, b.imag]
    return chosen


def _pairs(spots: Sequence[Sequence[Spot]], side_px: int) -> tuple[Ints, Floats, Floats, Floats]:
    """Each possible pair's frame, colour, strength, and ends as complex numbers."""
    rows = [
        (frame, a[3], a[2] + b[2], complex(*a[:2]), complex(*b[:2]))
        for frame, own in enumerate(spots)
        for a, b in combinations(own, 2)
        if a[3] == b[3] and 1 / _MOST_UNEQUAL < a[2] / b[2] < _MOST_UNEQUAL
    ]
    table = np.array(rows, complex).reshape(-1, 5)
    table = table[abs(table[:, 3] - table[:, 4]) > _CLOSEST * side_px]
    return table[:, 0].real.astype(int), table[:, 1].real, table[:, 2].real, table[:, 3:]


def _resemble(ends: Floats, usual: Floats) -> Bools:
    spans, span = ends[:, 1] - ends[:, 0], usual[1] - usual[0]
    change = np.log((spans / span) ** 2) / 2  # squared, since a pair has no first dot
    shift = abs(ends.mean(1) - usual.mean()) / np.minimum(abs(spans), abs(span))
    is_like: Bools = (abs(change.real) < _ZOOM) & (abs(change.imag) < _TURN) & (shift < _SHIFT)
    return is_like


def _usual_pair(frames: Ints, colours: Floats, ends: Floats) -> int | None:
    """Three lasers make three pairs that recur. This is a typical one of the widest kind."""
    if not len(frames):
        return None
    rng = np.random.default_rng(0)
    sample = rng.permutation(len(frames))[: 10 * _SAMPLE]
    frames, colours, ends = frames[sample], colours[sample], ends[sample]
    alike = np.array(
        [_resemble(ends, ends[i]) & (colours == colours[i]) for i in range(len(ends))[:_SAMPLE]]
    )
    support = np.array([len(np.unique(frames[row])) for row in alike])
    least = max(_FEWEST_FRAMES, _LEAST_SHARE * len(np.unique(frames)), support.max() / 2)
    spacings, best = abs(ends[:, 1] - ends[:, 0]), None
    while support.max() >= least:
        kind = np.flatnonzero(alike[support.argmax()])
        places = np.column_stack([ends[kind].mean(1).real, ends[kind].mean(1).imag, spacings[kind]])
        typical = kind[KDTree(places).query(np.median(places, axis=0))[1]]
        if best is None or spacings[typical] > spacings[best]:
            best = typical
        support[alike[:, kind].sum(1) > alike.sum(1) / 4] = 0
    return None if best is None else int(sample[best])


def _are_regular(ends: Floats) -> Bools:
    """Within the survey's own scatter, which is mostly far less than what `_resemble` allows."""
    spans, middles = ends[:, 1] - ends[:, 0], ends.mean(1)
    spacings, some = abs(spans), slice(None, None, len(ends) // _SAMPLE + 1)
    errors = [np.angle(spans / spans[0])]
    for place in (middles.real, middles.imag):
        slope = siegelslopes(place[some], spacings[some])[0] if np.ptp(spacings[some]) else 0
        trend = slope * spacings
        errors.append((place - trend - np.median(place - trend)) / spacings)
    offsets = abs(np.array(errors) - np.median(errors, axis=1, keepdims=True))
    limits = np.maximum(0.015, 5 * median_abs_deviation(errors, axis=1, scale="normal"))
    is_regular: Bools = (offsets < limits[:, None]).all(0)
    return is_regular
