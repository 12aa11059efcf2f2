"""Augmented training crops. A batch depends only on the seed and the step, so runs can resume."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from benthoscope.arrays import Bools, Floats, Ints, Pixels
from benthoscope_training.detectors.samples import Window

BACKGROUND_STRIDE = 4
_MAX_BOXES = 32
_MIN_RADIUS_PX = 3.0
_MAX_TILT = 0.2
# A mask ends at its box, so a box that is predicted a little small would cut the animal off.
_OUTLINE_MARGIN = 1.15
_MASK_SIDE = 40
# As in MAIA, the mask of a circle is its disc. That of a box is the ellipse that fills it.
_FROM_CENTRE = np.hypot(*(np.indices((_MASK_SIDE, _MASK_SIDE)) + 0.5 - _MASK_SIDE / 2))
_DISC = (255 * np.clip(_MASK_SIDE / 2 + 0.5 - _FROM_CENTRE, 0, 1)).astype(np.uint8)


@dataclass(frozen=True)
class CropStyle:
    size: int
    accepts: int  # how many of a batch's crops are cut around an accepted region
    # The network finds radii up to this. Larger animals are found in a shrunk copy of the image.
    max_radius_px: float
    blur_odds: float
    blur_sigmas: tuple[float, float]
    rejects: int = 0
    centred: bool = True
    upright_odds: float = 0.75  # of a crop with boxes; the others get a random quarter turn
    # The range of the zoom and the largest change of contrast, as logarithms.
    zoom: tuple[float, float] = (0, 0)
    contrast: float = 0

    @property
    def reach(self) -> int:
        """How far around a sample its crops may reach."""
        return round(self.size * (0.71 if self.centred else 1.1))


COMPACT_CROPS = CropStyle(
    size=160,
    accepts=4,
    rejects=1,
    max_radius_px=88,
    blur_odds=0.2,
    blur_sigmas=(0.4, 1.2),
    centred=False,
    zoom=(-0.35, 0.35),
    contrast=0.4,
)


class Batch(NamedTuple):
    images: Pixels
    contrast: Floats  # (batch, 1, 1, 3): the trunk multiplies the crop by it
    boxes: Floats  # (batch, n, 4): centre x, centre y, width, height
    classes: Ints  # (batch, n): from 1, with 0 for padding
    is_guessed: Bools  # (batch, n): whether a box's size is only a guess
    masks: Pixels  # (batch, n, side, side): each animal within its box, from 0 to 255
    background: Bools  # (batch, rows, columns): where there is known to be no other animal
    jitter: Floats  # (batch, n, 3): standard normal noise for the loss


class CropSampler:
    def __init__(
        self, windows: Sequence[Window], load: Callable[[int], Pixels], style: CropStyle, seed: int
    ) -> None:
        self._windows, self._load, self._style, self._seed = windows, load, style, seed
        self._accepts = [i for i, w in enumerate(windows) if w.focus_class is not None]
        self._rejects = [i for i, w in enumerate(windows) if w.focus_class is None]
        # Rare classes are drawn more often, but not so often that they are learnt by heart.
        counts = Counter(window.focus_class for window in windows)
        weights = np.array([counts[windows[i].focus_class] ** -0.5 for i in self._accepts])
        self._accept_odds = weights / weights.sum()

    def batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self._seed, step])
        chosen = [
            *rng.choice(self._accepts, self._style.accepts, p=self._accept_odds),
            *rng.choice(self._rejects or self._accepts, self._style.rejects),
        ]
        crops = [augmented_crop(self._windows[i], self._load(i), self._style, rng) for i in chosen]
        return Batch(*(np.stack(field) for field in zip(*crops, strict=True)))


def augmented_crop(
    window: Window, pixels: Pixels, style: CropStyle, rng: np.random.Generator
) -> Batch:
    """Return a turned, mirrored, zoomed and maybe blurred crop, as a `Batch` without that axis."""
    side, max_radius = style.size, style.max_radius_px
    zoom = min(np.exp(rng.uniform(*style.zoom)), 1.1 * max_radius / window.focus[2])
    angle, mirror = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
    if window.marks.aspects is not None:
        # A box does not say where it would lie at other angles. Cameras that look ahead see
        # animals upright, so most crops stay that way.
        quarters = 0 if rng.random() < style.upright_odds else rng.integers(4)
        angle = quarters * np.pi / 2 + rng.uniform(-_MAX_TILT, _MAX_TILT)
    elif window.marks.outlines and rng.random() < style.upright_odds:
        angle = rng.uniform(-_MAX_TILT, _MAX_TILT)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = zoom * np.array([[cos * mirror, -sin], [sin * mirror, cos]])
    slack = 0 if style.centred else max(side / 2 - 8 - window.focus[2] * zoom, 8)
    shift = side / 2 + rng.uniform(-slack, slack, 2) - linear @ window.focus[:2]

    def move(circles: Floats) -> Floats:
        return np.column_stack([circles[:, :2] @ linear.T + shift, circles[:, 2] * zoom])

    # OpenCV puts pixel centres on whole numbers; our coordinates put them on halves.
    matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    size = (side, side)
    image = cv2.warpAffine(
        pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    if rng.random() < style.blur_odds and (sigma := rng.uniform(*style.blur_sigmas)):
        image = cv2.GaussianBlur(image, (0, 0), sigma)

    marks = window.marks
    accepted = move(marks.accepted)
    centred = ((accepted[:, :2] >= 0) & (accepted[:, :2] < side)).all(axis=1)
    findable = (accepted[:, 2] >= _MIN_RADIUS_PX) & (accepted[:, 2] <= 1.2 * max_radius)
    targets = np.flatnonzero(centred & findable)[:_MAX_BOXES]
    boxes = np.tile(np.array([side / 2, side / 2, 48, 48], np.float32), (_MAX_BOXES, 1))
    boxes[: len(targets)] = accepted[targets][:, [0, 1, 2, 2]] * (1, 1, 2, 2)
    if marks.aspects is not None:  # the box around the turned ellipse
        boxes[: len(targets), 2:] *= np.sqrt(marks.aspects[targets] ** 2 @ (linear.T / zoom) ** 2)
    masks = np.tile(_DISC, (_MAX_BOXES, 1, 1))
    for row, index in enumerate(targets):
        if index in marks.outlines:
            offsets = marks.outlines[index] @ linear.T * marks.accepted[index, 2]
            boxes[row], masks[row] = _box_and_mask(accepted[index, :2] + offsets)
    classes = np.zeros(_MAX_BOXES, np.int32)
    classes[: len(targets)] = marks.classes[targets] + 1
    is_guessed = np.zeros(_MAX_BOXES, bool)
    if marks.is_guessed is not None:
        is_guessed[: len(targets)] = marks.is_guessed[targets]

    # The mirrored surround may hold mirrored animals, so it is not background.
    real = cv2.warpAffine(
        np.ones(pixels.shape[:2], np.uint8), matrix, size, flags=cv2.INTER_NEAREST
    )
    _paint(real, move(marks.undecided), 0)
    _paint(real, move(marks.rejected) * (1, 1, 0.7), 1)
    _paint(real, accepted[targets], 1)
    _paint(real, np.delete(accepted, targets, axis=0), 0)
    middle = BACKGROUND_STRIDE // 2
    background = real[middle::BACKGROUND_STRIDE, middle::BACKGROUND_STRIDE] > 0

    contrast = np.exp(style.contrast * (rng.uniform(-1, 1) + rng.uniform(-0.2, 0.2, (1, 1, 3))))
    jitter = rng.standard_normal((_MAX_BOXES, 3), dtype=np.float32)
    contrast = contrast.astype(np.float32)
    return Batch(image, contrast, boxes, classes, is_guessed, masks, background, jitter)


def _box_and_mask(outline: Floats) -> tuple[Floats, Pixels]:
    """Return a box around an outline, and the outline's mask within that box."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    centre = (low + high) / 2
    sides = high - low + (_OUTLINE_MARGIN - 1) * max(high - low)
    sides = np.maximum(sides, 2 * _MIN_RADIUS_PX)
    # OpenCV fills every pixel that an edge touches, so a finer drawing is averaged down.
    fine = np.zeros((4 * _MASK_SIDE, 4 * _MASK_SIDE), np.uint8)
    corners = ((outline - centre) / sides + 0.5) * len(fine)
    cv2.fillPoly(fine, [corners.astype(np.int32)], (255,))
    mask = cv2.resize(fine, (_MASK_SIDE, _MASK_SIDE), interpolation=cv2.INTER_AREA)
    return np.array([*centre, *sides]), np.asarray(mask, np.uint8)


def _paint(canvas: Pixels, circles: Floats, value: int) -> None:
    for x, y, r in np.rint(circles).astype(int).tolist():
        cv2.circle(canvas, (x, y), r, value, cv2.FILLED)
