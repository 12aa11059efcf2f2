"""Frames cut from long stretches of seabed, so that their overlap, scale and density are known."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from benthoscope.arrays import Floats
from benthoscope.ecology.path import Motion
from benthoscope.formats.marks import Mark
from benthoscope.synthetic.survey import LABELS, draw_animal, photograph, sediment, write_truth

LASER_SPACING_M = 0.2
FIELD_OF_VIEW_DEG = 60
_FOOTPRINT_M = 1.6  # across, at the usual height
_TRANSECTS, _LONGEST = 3, 40  # frames; a transect's seabed is held in memory
_WIDER = 1.3  # the seabed, than a frame
_LEAD = 0.6  # from the seabed's end to the nearest frame's centre, in frame heights
_GOLDEN = 0.618
_RICHER = 2.5  # a transect's second half, than its first
_START, _INTERVAL = datetime(2024, 6, 3, 9), timedelta(seconds=5)
_LATITUDE, _LONGITUDE, _METRES_A_DEGREE = 54.2, -12.4, 111_200


@dataclass(frozen=True)
class Shot:
    filename: str
    transect: int
    pose: Motion  # from its pixels to those of its transect's seabed
    metres_per_px: float
    marks: list[Mark]  # the animals whose centres it shows


@dataclass
class GeneratedSurvey:
    shots: list[Shot] = field(default_factory=list)
    animals: int = 0
    area_m2: float = 0  # of the seabed that they were planted on

    @property
    def density(self) -> float:
        return self.animals / self.area_m2


def write_transects(
    folder: Path,
    images: int,
    size_hw: tuple[int, int] = (480, 640),
    seed: int = 0,
    steps: tuple[float, float] = (1.4, 1.0),
    animals: float = 4,
) -> GeneratedSurvey:
    """Write `folder`/images with a subfolder for each transect, and truth.json as COCO.

    The camera moves on by about `steps` frame heights over the poor and the rich half of a
    transect. A frame shows so many `animals` on average.
    """
    rng, survey = np.random.default_rng(seed), GeneratedSurvey()
    (height, width), transects = size_hw, max(_TRANSECTS, math.ceil(images / _LONGEST))
    metres_per_px = _FOOTPRINT_M / width
    for transect, numbers in enumerate(np.array_split(range(images), min(images, transects))):
        length = height * len(numbers) * 2 / (1 / steps[0] + 1 / steps[1])
        poses = list(_poses(len(numbers), size_hw, steps, length, rng))
        last = poses[-1].turn * complex(width, height) / 2 + poses[-1].shift
        scene = sediment(round(last.imag + _LEAD * height), round(_WIDER * width), rng)
        planted = _plant(scene, animals / (height * width), rng)
        survey.animals += len(planted)
        survey.area_m2 += scene.shape[0] * scene.shape[1] * metres_per_px**2
        for number, pose in zip(numbers.tolist(), poses, strict=True):
            name = f"transect-{transect + 1}/frame-{number + 1:04}.jpg"
            marks = list(_seen(planted, name, pose, size_hw))
            shot = Shot(name, transect, pose, metres_per_px * abs(pose.turn), marks)
            _save(folder / "images" / name, scene, shot, number, size_hw, rng)
            survey.shots.append(shot)
    write_truth(folder, {shot.filename: shot.marks for shot in survey.shots}, size_hw)
    return survey


def _poses(
    count: int,
    size_hw: tuple[int, int],
    steps: tuple[float, float],
    length: float,
    rng: np.random.Generator,
) -> Iterator[Motion]:
    (height, width), phases = size_hw, rng.uniform(0, 2 * np.pi, 3)
    along = 0.0
    for number in range(count):
        rise, yaw, sway = np.sin(phases + number * np.array([0.5, 0.7, 0.3])).tolist()
        turn = (1 + 0.06 * rise) * complex(np.exp(0.04j * yaw))
        centre = complex(width * (_WIDER / 2 + 0.06 * sway), _LEAD * height + along)
        yield Motion(turn, centre - turn * complex(width, height) / 2)
        step = steps[1] if along > length / 2 else steps[0]
        along += height * step * rng.uniform(0.8, 1.2)


def _plant(scene: Floats, per_px: float, rng: np.random.Generator) -> list[Mark]:
    """Draw animals more evenly than chance would, so that the frames have the seabed's density."""
    length, width = scene.shape[:2]
    shares = np.linspace(0, 1, round(per_px * length * width) + 2)[1:-1]
    marks: list[Mark] = []
    for y in np.interp(shares, [0, 1 / (1 + _RICHER), 1], [0, length / 2, length]).tolist():
        r, label = round(rng.uniform(13, 30), 1), LABELS[int(rng.random() < 0.4)]
        across = len(marks) * _GOLDEN + rng.uniform(-1, 1, 20) * np.linspace(0.03, 0.5, 20)
        for x in (across % 1 * width).tolist():
            if all(math.hypot(x - m.x, y - m.y) > r + m.r + 4 for m in marks[-20:]):
                break
        marks.append(Mark("", x, y, r, label=label))
        draw_animal(scene, marks[-1], rng)
    return marks


def _seen(planted: list[Mark], name: str, pose: Motion, size_hw: tuple[int, int]) -> Iterator[Mark]:
    for mark in planted:
        centre = (complex(mark.x, mark.y) - pose.shift) / pose.turn
        x, y, r = (round(n, 1) for n in (centre.real, centre.imag, mark.r / abs(pose.turn)))
        if 0 < x < size_hw[1] and 0 < y < size_hw[0]:
            yield replace(mark, filename=name, x=x, y=y, r=r)


def _save(
    path: Path,
    scene: Floats,
    shot: Shot,
    number: int,
    size_hw: tuple[int, int],
    rng: np.random.Generator,
) -> None:
    turn, shift = shot.pose
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(scene, matrix, size_hw[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)
    caption = f"DIVE 7  FRAME {number + 1:04}"
    pixels = photograph(view, caption, rng, LASER_SPACING_M / shot.metres_per_px)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=90, exif=_exif(shot, number, size_hw[1]))


def _exif(shot: Shot, number: int, width: int) -> Image.Exif:
    """Transects run north side by side, down a slope."""
    position_m = shot.pose.shift * _FOOTPRINT_M / width + 8 * shot.transect
    latitude = _LATITUDE + position_m.imag / _METRES_A_DEGREE
    longitude = _LONGITUDE + position_m.real / _METRES_A_DEGREE / math.cos(math.radians(_LATITUDE))
    taken_at = _START + (number + 60 * shot.transect) * _INTERVAL
    altitude_m = width * shot.metres_per_px / 2 / math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))
    exif, base, gps = Image.Exif(), ExifTags.Base, ExifTags.GPS
    exif[ExifTags.IFD.Exif] = {
        base.DateTimeOriginal: f"{taken_at:%Y:%m:%d %H:%M:%S}",
        base.SubjectDistance: round(altitude_m, 3),
    }
    exif[ExifTags.IFD.GPSInfo] = {
        gps.GPSLatitudeRef: "N",
        gps.GPSLatitude: _sexagesimal(latitude),
        gps.GPSLongitudeRef: "W",
        gps.GPSLongitude: _sexagesimal(-longitude),
        gps.GPSAltitudeRef: b"\1",
        gps.GPSAltitude: round(840 + 0.2 * position_m.imag + 0.1 * position_m.real, 1),
    }
    return exif


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(3600 * degrees, 60)
    return *divmod(minutes, 60), round(seconds, 4)
