"""From what is known of an animal to its outline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.geometry.masks import joined
from benthoscope.geometry.shapes import Box, Geometry, Shape
from benthoscope.models.segmenter import Role
from benthoscope_detection.outlining.crops import Crop, Framing, Size, shared_crops, square, union
from benthoscope_detection.outlining.masks import Mask, blend, edge_contrasts, parts_of, vote

# A crop's least, best and greatest side, in lengths of the animal. A click needs more context.
_AROUND_A_BOX, _AROUND_A_CLICK = (2.5, 3.0, 5.5), (3.5, 4.5, 8.0)
# Without a size, the first look is at this share of the image's longer side, within these limits.
_FIRST_SHARE, _FIRST_SIDES_PX = 0.4, (320, 1344)
_WIDER = 3
# A rough size is tried as squares with these half sides, in radii.
_GUESSES = (0.57, 0.85, 1.27)
_LEAST_RADIUS_PX = 2.0
# How much a likeness to the first outline counts beside the score, after further clicks.
_STEADINESS = 2
# Around an animal that it cannot see, the segmenter draws a blob in the mud, which has no edge.
_LEAST_CONTRAST, _BEYOND_DOUBT = 4.0, 0.8
_CORNERS = [Role.TOP_LEFT, Role.BOTTOM_RIGHT]


class Click(NamedTuple):
    x: float
    y: float
    inside: bool = True


@dataclass(frozen=True)
class Prompt:
    """A box, or a click inside the animal, and any further clicks. All lie in the image."""

    clicks: Sequence[Click] = ()
    box: Box | None = None
    radius: float | None = None

    @classmethod
    def of_shape(cls, geometry: Geometry, usual_radius: float | None) -> "Prompt":
        if geometry.has_outline:
            return cls(box=geometry.box)
        x, y, radius = geometry.circle
        return cls([Click(x, y)], radius=radius if geometry.has_area else usual_radius)

    @property
    def inside(self) -> list[Click]:
        return [click for click in self.clicks if click.inside]

    @property
    def is_refining(self) -> bool:
        return len(self.clicks) > (0 if self.box else 1)


class Outline(NamedTuple):
    geometry: Geometry | None
    doubt: float


class View(Protocol):
    """A crop that the segmenter has encoded."""

    @property
    def pixels(self) -> Pixels: ...

    def masks(self, points: Floats, roles: Sequence[Role], prior: Mask | None = None) -> list[Mask]:
        """Return the four masks for these points, which are in the crop's own pixels."""


class Outliner:
    """Outlines animals in one image. It asks `look` for a crop many times, so that should cache."""

    def __init__(self, size: Size, look: Callable[[Crop], View]) -> None:
        self._size, self._look = size, look
        self._image = Box(0, 0, size[1], size[0])

    def outline_all(self, prompts: Sequence[Prompt]) -> list[Outline]:
        framings = {i: f for i, prompt in enumerate(prompts) if (f := self._framing(prompt))}
        crops = dict(zip(framings, shared_crops([*framings.values()], self._size), strict=True))
        in_turn = sorted(range(len(prompts)), key=lambda index: crops.get(index, ()))
        outlines = {index: self.outline(prompts[index], crops.get(index)) for index in in_turn}
        return [outlines[index] for index in range(len(prompts))]

    def outline(self, prompt: Prompt, crop: Crop | None = None) -> Outline:
        """The crop follows from the box or the first click, so that further clicks reuse it."""
        if framing := self._framing(prompt):
            crop, radius = crop or framing.crop(self._size), framing.box.width / 2
        else:
            crop, radius = self._find_size(prompt.inside[0])
        clicked = [square(x, y, 0) for x, y, _ in prompt.inside]
        known = union([prompt.box, *clicked] if prompt.box else clicked)
        while prompt.is_refining and not crop.holds(known, self._size, margin=0.02):
            crop = Crop.around(square(*crop.middle, 0), 2 * crop.side, self._size)
        mask = self._first_mask(prompt, crop, radius)
        if prompt.is_refining:
            mask = self._refined(prompt, crop, mask, known)
        # Her box bounds the animal, until she clicks on a part beyond it.
        return self._traced(prompt, crop, mask, known if known == prompt.box else self._image)

    def _framing(self, prompt: Prompt) -> Framing | None:
        if prompt.box:
            return Framing.of(prompt.box, _AROUND_A_BOX)
        if prompt.radius is None:
            return None
        (x, y, _), radius = prompt.inside[0], max(prompt.radius, _LEAST_RADIUS_PX)
        return Framing.of(square(x, y, radius), _AROUND_A_CLICK)

    def _find_size(self, click: Click) -> tuple[Crop, float]:
        """Return a crop for the clicked animal, and its radius. A large one takes a wider look."""
        place = square(click.x, click.y, 0)
        side = float(np.clip(_FIRST_SHARE * max(self._size), *_FIRST_SIDES_PX))
        first, wider = (Crop.around(place, each, self._size) for each in (side, _WIDER * side))
        for crop in (first, wider):
            masks = self._look(crop).masks(crop.inward([click[:2]]), [Role.INSIDE])
            boxes = [self._box_in_image(crop, m) for m in sorted(masks, key=lambda m: -m.score)]
            # A mask that fills the crop is the seabed, or an animal that the crop is too small for.
            whole = [box for box in boxes if 0 < max(box.width, box.height) < 0.8 * crop.side]
            if whole and crop.holds(whole[0], self._size, margin=0.01):
                break
        found = whole[0] if whole else square(click.x, click.y, first.side / 10)
        framing = Framing.of(found, _AROUND_A_CLICK)
        radius = max(found.width / 2, found.height / 2, _LEAST_RADIUS_PX)
        return (crop if crop.side <= framing.most else framing.crop(self._size)), radius

    @staticmethod
    def _box_in_image(crop: Crop, mask: Mask) -> Box:
        return Box(*crop.outward(np.reshape(mask.box, (2, 2))).ravel().tolist())

    def _first_mask(self, prompt: Prompt, crop: Crop, radius: float) -> Mask:
        view = self._look(crop)
        if prompt.box:
            masks = view.masks(crop.inward([prompt.box]), _CORNERS)
            return blend([masks[0], masks[-1]])
        # A click alone often gives a spot or a heap, and a guessed box alone is filled too readily.
        x, y, _ = prompt.inside[0]
        guided = []
        for share in _GUESSES:
            guess = square(x, y, share * radius).cut_to(*self._image[2:])
            guided += view.masks(
                crop.inward([guess[:2], guess[2:], (x, y)]), [*_CORNERS, Role.INSIDE]
            )
        unguided = view.masks(crop.inward([(x, y)]), [Role.INSIDE])
        return vote(unguided, guided, view.pixels, radius * crop.zoom)

    def _refined(self, prompt: Prompt, crop: Crop, first: Mask, known: Box) -> Mask:
        """Return the first mask, changed only where the clicks ask for it."""
        clicks = [c for c in prompt.clicks if crop.holds(square(c.x, c.y, 0), self._size, margin=0)]
        places = crop.inward([click[:2] for click in clicks])
        points, roles = places, [Role.INSIDE if click.inside else Role.OUTSIDE for click in clicks]
        if prompt.box:
            points, roles = np.vstack([crop.inward([known]), places]), _CORNERS + roles

        wanted = np.array([click.inside for click in clicks])

        def merit(mask: Mask) -> tuple[int, float]:
            obeyed = int((mask.covers(places) == wanted).sum())
            return obeyed, mask.score + _STEADINESS * mask.overlap(first)

        def best_with(prior: Mask | None) -> Mask:
            masks = self._look(crop).masks(points, roles, prior)
            return max((first.amended(mask, places) for mask in masks), key=merit)

        best = best_with(first)
        # The first mask keeps the outline steady, but can also outweigh a click.
        return best if merit(best)[0] == len(clicks) else max(best, best_with(None), key=merit)

    def _traced(self, prompt: Prompt, crop: Crop, mask: Mask, bounds: Box) -> Outline:
        within = Box(*crop.inward([bounds]).ravel().tolist())
        clicks = crop.inward([click[:2] for click in prompt.inside])
        parts = parts_of(mask, within, clicks, with_largest=prompt.box is not None)
        # Further clicks say that she sees an animal there, and she is looking at the result.
        is_believed = prompt.is_refining or mask.quality >= _BEYOND_DOUBT
        (contrast,) = edge_contrasts(self._look(crop).pixels, [mask])
        if not parts or (contrast < _LEAST_CONTRAST and not is_believed):
            return Outline(None, 1.0)
        vertices = crop.outward(joined(parts)).clip(bounds[:2], bounds[2:]).round(2)
        geometry = Geometry.checked(Shape.POLYGON, vertices.ravel().tolist())
        if geometry.shape != Shape.POLYGON:
            return Outline(None, 1.0)
        is_whole = crop.holds(geometry.box, self._size, margin=0.005)
        return Outline(geometry, round(1 - mask.quality, 4) if is_whole else 1.0)
