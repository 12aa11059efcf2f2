"""Stills of a tilted camera along a transect, whose animals' density and lengths are known."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from benthoscope.arrays import Floats, Pixels
from benthoscope.geometry.homographies import carry_points
from benthoscope.synthetic.films import STEADY, Film, Flight, Strip, generated_strip

METRES_PER_STRIP_PX = 0.004
ANIMAL_LENGTH_M = 0.12
# In metres to the right of the lens and above it. The first two are the widest pair.
TWO_LASERS = ((-0.15, -0.1), (0.15, -0.1))
THREE_LASERS = (*TWO_LASERS, (0, 0.15))
FOUR_LASERS = (*TWO_LASERS, (0.15, 0.15), (-0.15, 0.15))
LASER_SPACING_M = 0.3

_PX_AN_ANIMAL = 2500
_GOLDEN = (math.sqrt(5) - 1) / 2
_DOT_SIGMA_PX = 2.5


class ObliqueShot(NamedTuple):
    filename: str
    height_m: float
    bodies: Floats  # (n, 4): the ends of the animals that it shows, as x, y, x, y
    centres: Floats  # (n, 2)


class ObliqueTransect(NamedTuple):
    shots: list[ObliqueShot]
    field_of_view_deg: float
    density: float  # animals a square metre

    def heights_csv(self) -> bytes:
        rows = (f"{shot.filename},{shot.height_m:.4f}\n" for shot in self.shots)
        return f"filename,distance_to_ground\n{''.join(rows)}".encode()

    def animals_csv(self) -> bytes:
        rows = (f"{s.filename},{x:.2f},{y:.2f},3,worm\n" for s in self.shots for x, y in s.centres)
        return f"filename,x,y,r,label\n{''.join(rows)}".encode()


def write_oblique_transect(
    folder: Path,
    tilt_deg: float,
    frames: int,
    lasers: Sequence[tuple[float, float]] = TWO_LASERS,
    seabed: Pixels | None = None,
    seed: int = 0,
) -> ObliqueTransect:
    """Write up to so many frames, over mud or over a strip of real seabed.

    The animals are known but not drawn. They lie evenly, so that any part has the true density.
    """
    flight = Flight(tilt_deg=tilt_deg, legs=STEADY, magnification=1, seed=seed, longest_s=frames)
    length = 1600 + round(frames * flight.speed * flight.size_hw[0])
    strip = generated_strip(length, 1100, 0, seed) if seabed is None else Strip(seabed, [])
    film, rng = Film(strip, flight), np.random.default_rng(seed)
    centres, ends = _animals(strip.pixels.shape[:2], rng)
    folder.mkdir(parents=True, exist_ok=True)
    shots: list[ObliqueShot] = []
    for seconds in film.times[:: flight.frames_a_second]:
        matrix, name = film.matrix(seconds), f"{len(shots):04}.jpg"
        distance_m = film.distance(seconds) * METRES_PER_STRIP_PX
        pixels = _with_dots(film.picture(seconds), _dots(flight, distance_m, lasers), rng)
        Image.fromarray(pixels).save(folder / name, quality=90)
        seen = carry_points(matrix, centres)
        is_shown = ((seen > 0) & (seen < flight.size_hw[::-1])).all(axis=1)
        bodies = carry_points(matrix, ends[is_shown].reshape(-1, 2)).reshape(-1, 4)
        height_m = distance_m * math.cos(math.radians(tilt_deg))
        shots.append(ObliqueShot(name, height_m, bodies, seen[is_shown]))
    density = len(centres) / math.prod(strip.pixels.shape[:2]) / METRES_PER_STRIP_PX**2
    return ObliqueTransect(shots, flight.field_of_view_deg, density)


def _animals(size_hw: Sequence[int], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return their centres, shaped (n, 2), and their ends, shaped (n, 4)."""
    length, width = size_hw
    numbers = np.arange(length * width // _PX_AN_ANIMAL)
    centres = np.column_stack([numbers * _GOLDEN % 1 * width, numbers / len(numbers) * length])
    angles = rng.uniform(0, np.pi, len(numbers))
    half = np.column_stack([np.cos(angles), np.sin(angles)]) * ANIMAL_LENGTH_M / 2
    half /= METRES_PER_STRIP_PX
    return centres, np.hstack([centres - half, centres + half])


def _dots(flight: Flight, distance_m: float, lasers: Sequence[tuple[float, float]]) -> Floats:
    """Return where beams that are parallel to the line of sight meet the seabed, in pixels."""
    (height, width), (right, up) = flight.size_hw, np.reshape(lasers, (-1, 2)).T
    focal_px = width / 2 / math.tan(math.radians(flight.field_of_view_deg / 2))
    ranges_m = distance_m + up * math.tan(math.radians(flight.tilt_deg))
    from_centre = np.column_stack([right, -up]) * focal_px / ranges_m[:, None]
    return np.asarray(from_centre + np.array([width, height]) / 2)


def _with_dots(pixels: Pixels, dots: Floats, rng: np.random.Generator) -> Pixels:
    picture = cv2.GaussianBlur(pixels, (0, 0), 0.5).astype(np.float32)
    ys, xs = (np.arange(side) + 0.5 for side in pixels.shape[:2])
    for x, y in dots.tolist():
        across, down = (np.exp(-((d / _DOT_SIGMA_PX) ** 2) / 2) for d in (xs - x, ys - y))
        picture += np.outer(down, across)[..., None] * (150, -40, -40)
    picture += 1.5 * rng.standard_normal(picture.shape, dtype=np.float32)
    return np.asarray(np.clip(picture, 0, 255).astype(np.uint8))
