"""From reviewed images to the windows that training crops are cut from."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints, Pixels
from benthoscope.evaluation.stretches import blocks_of, touching
from benthoscope.geometry.circles import overlapping
from benthoscope.geometry.shapes import MIN_RADIUS_PX
from benthoscope.images.resample import Rescaled

_SCALE_STEP = 3
# A training run does not get through more than these.
_MAX_ACCEPTS, _MAX_REJECTS = 4000, 1500
_HELD_OUT_SHARE, _MAX_HELD_OUT, _MIN_ACCEPTS_TO_HOLD_OUT = 0.1, 400, 150
# A long chain of overlapping images is cut so that this many blocks could be held out.
_BLOCKS_IN_LIMIT = 3


# A circle that training crops are cut around, with its class, or with None if it is a reject.
Focus = tuple[Floats, int | None]


@dataclass(frozen=True)
class Marks:
    """What is known about one image, as (n, 3) circles."""

    accepted: Floats
    classes: Ints  # of the accepted circles, from 0
    rejected: Floats
    undecided: Floats  # may be animals, so they count neither as animals nor as background
    # (n, 2): each accept's box, as half its width and height in radii. None if all are circles.
    aspects: Floats | None = None
    # Which accepts have a guessed radius, as points do. None if none has.
    is_guessed: Bools | None = None
    # The vertices of the accepts that are outlined, by their index: in radii, from the centre.
    outlines: Mapping[int, Floats] = field(default_factory=dict)

    def outlining(self, classes: Collection[int]) -> "Marks":
        """Keep the outlines of these classes. Any other accept then counts as its circle."""
        kept = {key: each for key, each in self.outlines.items() if self.classes[key] in classes}
        return replace(self, outlines=kept)

    def moved(self, scale: float, left: float, top: float, reach: float) -> "Marks":
        """Rescale and shift the circles, and drop those that miss the square from 0 to `reach`."""

        def move(circles: Floats) -> tuple[Floats, Ints]:
            moved = circles * scale - (left, top, 0)
            inside = (np.abs(moved[:, :2] - reach / 2) < reach / 2 + moved[:, 2:]).all(axis=1)
            return moved[inside], np.flatnonzero(inside)

        accepted, kept = move(self.accepted)
        return Marks(
            accepted,
            self.classes[kept],
            move(self.rejected)[0],
            move(self.undecided)[0],
            None if self.aspects is None else self.aspects[kept],
            None if self.is_guessed is None else self.is_guessed[kept],
            {new: self.outlines[old] for new, old in enumerate(kept) if old in self.outlines},
        )


@dataclass(frozen=True)
class Window:
    """The surroundings of one reviewed circle. Coordinates are the window's own."""

    focus: Floats  # x, y, r
    focus_class: int | None  # None for a reject
    marks: Marks
    scale: float = 1
    image: int = 0  # its index in the training set
    is_guessed: bool = False  # whether the focus has a guessed radius


def hard_negatives(rejected: Floats, accepted: Floats) -> Floats:
    """Return the rejects that touch no accept. One that does may show the same animal."""
    apart: Floats = rejected[~overlapping(rejected, accepted).any(axis=1)]
    return apart


def search_scales(
    radii: Floats, max_radius_px: float, smallest: tuple[float, float] = (0.02, 16)
) -> list[float]:
    """Return the image scales, largest first, at which animals of these radii are seen well.

    `smallest` is a quantile of the radii, and how many pixels must be left of it.
    """
    halvings = math.floor(math.log2(np.quantile(radii, smallest[0]) / smallest[1]))
    return scales_from(0.5 ** max(halvings, 0), radii, max_radius_px)


def scales_from(first: float, radii: Floats, max_radius_px: float) -> list[float]:
    """Return `first`, and as many smaller scales as it takes to find the largest of the radii."""
    scales = [first]
    while radii.max() * scales[-1] > max_radius_px:
        scales.append(scales[-1] / _SCALE_STEP)
    return scales


def hold_out(
    hashes: Sequence[str], images: Sequence[Marks], trained: Collection[str], stretches: Ints
) -> Bools:
    """Return which images to calibrate on. Overlapping images must not be trained on either.

    They are chosen by content, so that each round chooses the same. None of them overlaps an image
    that was `trained` on in an earlier round.
    """
    totals = np.bincount(np.concatenate([marks.classes for marks in images]))
    chosen = np.zeros(len(images), bool)
    free = np.flatnonzero(~touching(stretches, np.array([sha in trained for sha in hashes])))
    if totals.sum() < _MIN_ACCEPTS_TO_HOLD_OUT or not len(free):
        return chosen
    counts = np.array([np.bincount(marks.classes, minlength=len(totals)) for marks in images])
    limit = min(_MAX_HELD_OUT, 1.5 * _HELD_OUT_SHARE * totals.sum())
    size = max(round(limit / _BLOCKS_IN_LIMIT * len(images) / totals.sum()), 1)
    free = free[np.argsort(stretches[free, 1], kind="stable")]
    blocks = np.split(free, np.flatnonzero(np.diff(blocks_of(stretches[free], size))) + 1)
    for block in sorted(blocks, key=lambda block: hashes[block[0]]):
        is_drawn = int(hashes[block[0]][:4], 16) < _HELD_OUT_SHARE * 0x10000
        # There are few long blocks, so it may be that none is drawn.
        if not is_drawn and (chosen.any() or len(block) == 1):
            continue
        more = chosen.copy()
        more[block] = True
        if counts[more].sum() > limit:
            if chosen.any():
                break
        # A rare animal's few samples are needed for learning.
        elif (counts[touching(stretches, more)].sum(axis=0) <= totals / 3).all():
            chosen = more
    return chosen


def sampling_rates(images: Sequence[Marks]) -> tuple[Floats, float]:
    """Return the share of each class's accepts, and of the rejects, that get a window."""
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


def random_places(width: float, height: float, count: int, rng: np.random.Generator) -> list[Focus]:
    """Return foci anywhere in an image, which show the network its corners and its bare ground."""
    places = rng.uniform((0, 0), (width, height), (count, 2))
    return [(np.array([x, y, MIN_RADIUS_PX]), None) for x, y in places]


def cut_windows(
    pixels: Pixels,
    marks: Marks,
    foci: Sequence[Focus],
    scales: Sequence[float],
    max_radius_px: float,
    reach: int,
    zoom: float = 1,
) -> Iterator[tuple[Window, Pixels]]:
    """Yield a window for each focus, at the largest scale at which the network can find it.

    The circles are those of the image after `zoom`.
    """
    scaled: dict[float, Rescaled] = {}
    guessed = marks.accepted[marks.is_guessed if marks.is_guessed is not None else slice(0)]
    for circle, label in foci:
        scale = next((s for s in scales if circle[2] * s <= max_radius_px), scales[-1])
        if scale not in scaled:
            scaled[scale] = Rescaled(pixels, scale * zoom)
        left, top = (max(0, math.floor(v * scale) - reach) for v in circle[:2])
        side = 2 * reach
        around = marks.moved(scale, left, top, side)
        is_guessed = bool((guessed == circle).all(axis=1).any())
        window = Window(
            circle * scale - (left, top, 0), label, around, scale, is_guessed=is_guessed
        )
        yield window, scaled[scale].window(slice(top, top + side), slice(left, left + side))
