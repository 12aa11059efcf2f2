"""From novelty maps to ranked circles."""

import cv2
import numpy as np

from benthoscope.arrays import Floats, Ints
from benthoscope.geometry.circles import suppress
from benthoscope.geometry.same_animal import REPEATED_PROPOSAL
from benthoscope_novelty.default.maps import CELL, OCTAVE_RADIUS, SizeRange

# A video frame gets the fewest. A large image gets as many as it would if cut into small frames.
_MIN_PROPOSALS, _FRAME_MEGAPIXELS, _PROPOSALS_PER_MEGAPIXEL = 40, 0.9, 100
_RADIUS_CELLS = OCTAVE_RADIUS / CELL
_CENTRE_SIGMA, _SURROUND_SIGMA = 0.45 * _RADIUS_CELLS, 2.4 * _RADIUS_CELLS
_MIN_RESPONSE = 0.02
_OCTAVE_DISCOUNT = 0.9
# The highest score of something that is tied to the edge, however strongly it stands out.
_EDGE_CEILING = 1.5
_EDGE_LEVELS = (0.5, 0.8, 1.2, 1.7, 2.3, 3.0, 4.0, 5.0)
# Arms and mounds reach beyond the part of an animal that stands out.
_RADIUS_GROWTH = 1.1


def proposal_budget(height: int, width: int) -> int:
    further = max(height * width / 1e6 - _FRAME_MEGAPIXELS, 0)
    return _MIN_PROPOSALS + round(further * _PROPOSALS_PER_MEGAPIXEL)


def propose(
    maps: list[Floats], size_hw: tuple[int, int], sizes: SizeRange, lasers: Floats
) -> Floats:
    """Return rows of x, y, r and score, best first."""
    budget = proposal_budget(*size_hw)
    octaves = [
        _blobs(novelty, 3 * budget) * (*[CELL / scale] * 3, _OCTAVE_DISCOUNT**octave)
        for octave, (novelty, scale) in enumerate(zip(maps, sizes.octave_scales, strict=True))
    ]
    found = np.vstack(octaves)
    # What was erased as a laser might be an animal after all, so it is offered, but low down.
    modest = np.sort(found[:, 3])[::-1][: 2 * budget // 3].min(initial=1.0)
    found = np.vstack([found, np.column_stack([lasers, np.full(len(lasers), modest)])])
    found[:, :2] = np.minimum(found[:, :2], np.subtract(size_hw[::-1], 0.5))
    found[:, 2] = np.clip(found[:, 2], sizes.smallest_px / 2, sizes.largest_px / 2)
    ranked: Floats = found[suppress(found[:, :3], found[:, 3], REPEATED_PROPOSAL, budget)]
    return ranked


def _blobs(novelty: Floats, most: int) -> Floats:
    """Return the strongest centre-minus-surround peaks as x, y, r (in cells) and score."""
    centre, surround = (
        cv2.GaussianBlur(novelty, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
        for sigma in (_CENTRE_SIGMA, _SURROUND_SIGMA)
    )
    response = centre - surround
    peaks = (response == cv2.dilate(response, np.ones((3, 3), np.uint8))) & (
        response > _MIN_RESPONSE
    )
    rows, columns = np.nonzero(peaks)
    # Vehicle parts and text reach in from the frame's edge; animals mostly lie free.
    tied = _edge_level(centre)[peaks] / np.maximum(centre[peaks], _EDGE_LEVELS[0])
    scores = 1 / (1 / response[peaks] + np.clip(tied / 0.7, 0, 1) ** 2 / _EDGE_CEILING)
    best = np.argsort(-scores, kind="stable")[:most]
    circles = _fit_circles(novelty, rows[best], columns[best], surround[peaks][best])
    return np.column_stack([circles, scores[best]])


def _edge_level(novelty: Floats) -> Floats:
    """Return, for each cell, the highest level at which novelty connects it to the frame's edge."""
    reached = np.zeros_like(novelty)
    for level in _EDGE_LEVELS:
        framed = np.pad((novelty > level).astype(np.uint8), 1, constant_values=1)
        cv2.floodFill(framed, np.zeros(np.add(framed.shape, 2), np.uint8), (0, 0), (2,))
        reached[framed[1:-1, 1:-1] == 2] = level
    return reached


def _fit_circles(novelty: Floats, rows: Ints, columns: Ints, surrounds: Floats) -> Floats:
    """Return circles with the centre and spread of the novelty above each peak's surround."""
    reach = round(1.6 * _RADIUS_CELLS)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    within = down**2 + across**2 <= reach**2
    down, across = down[within], across[within]
    padded = np.pad(novelty, reach, constant_values=-np.inf)
    around = padded[rows[:, None] + reach + down, columns[:, None] + reach + across]
    mass = np.maximum(around - surrounds[:, None], 0) + 1e-9
    dx, dy, squared = (
        np.average(np.broadcast_to(values, mass.shape), axis=1, weights=mass)
        for values in (across, down, across**2 + down**2)
    )
    radii = np.sqrt(2 * np.maximum(squared - dx**2 - dy**2, 0))
    return np.column_stack([columns + 0.5 + dx, rows + 0.5 + dy, radii * _RADIUS_GROWTH])
