"""From reviewed images to the windows that training crops are cut from."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats, Ints, Pixels
from benthoscope.geometry.circles import overlapping
from benthoscope.images.resample import Rescaled

_SCALE_STEP = 3
# A training run does not get through more than these.
_MAX_ACCEPTS, _MAX_REJECTS = 4000, 1500
_HELD_OUT_SHARE, _MAX_HELD_OUT, _MIN_ACCEPTS_TO_HOLD_OUT = 0.1, 400, 150


Focus = tuple[Floats, int | None]  # a circle, and its class unless it is a reject


@dataclass(frozen=True)
class Marks:
    """What is known about one image, as (n, 3) circles."""

    accepted: Floats
    classes: Ints  # of the accepted circles, from 0
    rejected: Floats
    undecided: Floats  # may be animals, so they are taught neither way
    # (n, 2): each accept's box, as half its width and height in radii. None if all are circles.
    aspects: Floats | None = None

    def moved(self, scale: float, left: float, top: float, reach: float) -> "Marks":
        """Rescaled and shifted, without the circles that miss the square from 0 to `reach`."""

        def move(circles: Floats) -> tuple[Floats, Ints]:
            moved = circles * scale - (left, top, 0)
            inside = (np.abs(moved[:, :2] - reach / 2) < reach / 2 + moved[:, 2:]).all(axis=1)
            return moved[inside], np.flatnonzero(inside)

        accepted, kept = move(self.accepted)
        aspects = None if self.aspects is None else self.aspects[kept]
        return Marks(
            accepted, self.classes[kept], move(self.rejected)[0], move(self.undecided)[0], aspects
        )


@dataclass(frozen=True)
class Window:
    """The surroundings of one reviewed circle. Coordinates are the window's own."""

    focus: Floats  # x, y, r
    focus_class: int | None  # None for a reject
    marks: Marks


def hard_negatives(rejected: Floats, accepted: Floats) -> Floats:
    """A reject that touches an accept may show the same animal, so it teaches nothing."""
    apart: Floats = rejected[~overlapping(rejected, accepted).any(axis=1)]
    return apart


def search_scales(
    radii: Floats, max_radius_px: float, smallest: tuple[float, float] = (0.02, 16)
) -> list[float]:
    """The image scales, largest first, at which the network sees animals of these radii well.

    `smallest` is a quantile of the radii, and how many pixels must be left of it.
    """
    halvings = math.floor(math.log2(np.quantile(radii, smallest[0]) / smallest[1]))
    scales = [0.5 ** max(halvings, 0)]
    while radii.max() * scales[-1] > max_radius_px:
        scales.append(scales[-1] / _SCALE_STEP)
    return scales


def hold_out(hashes: Sequence[str], images: Sequence[Marks], learnt: Collection[str]) -> set[int]:
    """The images to calibrate on. They go by content, and none was `learnt` in an earlier round."""
    totals = np.bincount(np.concatenate([marks.classes for marks in images]))
    if totals.sum() < _MIN_ACCEPTS_TO_HOLD_OUT:
        return set()
    chosen, held = set(), np.zeros_like(totals)
    limit = min(_MAX_HELD_OUT, 1.5 * _HELD_OUT_SHARE * totals.sum())
    for index in sorted(range(len(hashes)), key=hashes.__getitem__):
        more = held + np.bincount(images[index].classes, minlength=len(totals))
        if int(hashes[index][:4], 16) >= _HELD_OUT_SHARE * 0x10000 or more.sum() > limit:
            break
        # A rare animal's few samples are needed for learning.
        if hashes[index] not in learnt and (more <= totals / 3).all():
            chosen.add(index)
            held = more
    return chosen


def sampling_rates(images: Sequence[Marks]) -> tuple[Floats, float]:
    """The share of each class's accepts, and of the rejects, that get a window."""
    counts = np.bincount(np.concatenate([marks.classes for marks in images]))
    rejects = sum(len(marks.rejected) for marks in images)
    fair_share = _MAX_ACCEPTS / np.count_nonzero(counts)
    return fair_share / np.maximum(counts, 1), _MAX_REJECTS / max(rejects, 1)


def choose_foci(marks: Marks, rates: tuple[Floats, float], rng: np.random.Generator) -> list[Focus]:
    accept_rates, reject_rate = rates
    accepts = zip(marks.accepted, marks.classes.tolist(), strict=True)
    return [
        *((circle, label) for circle, label in accepts if rng.random() < accept_rates[label]),
        *((circle, None) for circle in marks.rejected if rng.random() < reject_rate),
    ]


def cut_windows(
    pixels: Pixels,
    marks: Marks,
    foci: Sequence[Focus],
    scales: Sequence[float],
    max_radius_px: float,
    reach: int,
    zoom: float = 1,
) -> Iterator[tuple[Window, Pixels]]:
    """One window a focus, at the largest scale at which the network can find it.

    The circles are those of the image after `zoom`.
    """
    scaled: dict[float, Rescaled] = {}
    for circle, label in foci:
        scale = next((s for s in scales if circle[2] * s <= max_radius_px), scales[-1])
        if scale not in scaled:
            scaled[scale] = Rescaled(pixels, scale * zoom)
        left, top = (max(0, math.floor(v * scale) - reach) for v in circle[:2])
        side = 2 * reach
        window = Window(circle * scale - (left, top, 0), label, marks.moved(scale, left, top, side))
        yield window, scaled[scale].window(slice(top, top + side), slice(left, left + side))
