"""Films of a camera that moves over a strip of seabed, so that all its motions are known.

Places are pixels from a picture's top left corner. The camera starts at the bottom of the strip and
heads for its top, so the seabed moves down the frame.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import shapely

from benthoscope.arrays import Floats, Ints, Pixels
from benthoscope.formats.marks import Mark
from benthoscope.geometry.homographies import carry_circles, carry_points
from benthoscope.synthetic.survey import draw_animal, place_animals, sediment

_SPEEDING_UP_S = 0.4
_PERIODS_S = np.array([7.0, 11.0, 13.0])  # of roll, zoom and sway
_DRIFT_IN_A_HALT = 0.1  # how fast those go on while the camera halts
_SNOW_LIFE_S, _SNOW_SPEED = 1.2, 0.25  # frame heights a second, besides the camera's own
_SPARE_NOISE_PX = 256


class Strip(NamedTuple):
    """A stretch of seabed. Each of its animals has a `track` of its own."""

    pixels: Pixels
    marks: list[Mark]


def strip_of(images: Sequence[Pixels], marks: Sequence[Sequence[Mark]] = ()) -> Strip:
    """Lay images edge to edge from top to bottom, cut to the narrowest. `marks` are each one's."""
    width = min(image.shape[1] for image in images)
    tops = np.cumsum([0, *(len(image) for image in images)]).tolist()
    placed = [
        Mark("", mark.x, mark.y + top, mark.r, label=mark.label)
        for top, own in zip(tops, marks, strict=False)
        for mark in own
        if mark.x < width
    ]
    numbered = [mark.but(track=str(number)) for number, mark in enumerate(placed, start=1)]
    return Strip(np.vstack([image[:, :width] for image in images]), numbered)


def generated_strip(length: int, width: int, animals: int, seed: int = 0) -> Strip:
    """Return mud with up to so many sea stars and sea cucumbers."""
    rng = np.random.default_rng(seed)
    scene, marks = sediment(length, width, rng), place_animals("", (length, width), animals, rng)
    for mark in marks:
        draw_animal(scene, mark, rng)
    return strip_of([np.clip(scene, 0, 255).astype(np.uint8)], [marks])


class Leg(NamedTuple):
    seconds: float
    pace: float  # as a share of the speed: 0 is a halt, and below that a reversal


STEADY = (Leg(1, 1),)
HALTING = (Leg(5, 1), Leg(2, 0), Leg(4, 1), Leg(0.5, 0), Leg(1.5, -0.8), Leg(0.5, 0))


@dataclass(frozen=True)
class Flight:
    """How the camera moves and what it adds. The legs repeat until the strip ends."""

    size_hw: tuple[int, int] = (360, 480)
    frames_a_second: int = 25
    speed: float = 0.3  # frame heights a second, at the scale of the frame's centre
    legs: Sequence[Leg] = HALTING
    roll_deg: float = 5  # to each side, about the vertical
    zoom: float = 0.08  # how far the camera rises and sinks, as a share of its height
    sway: float = 0.02  # to each side, in frame widths
    snow: int = 30  # specks in a frame
    noise: float = 0  # of the sensor, as a standard deviation in grey levels
    tilt_deg: float = 0  # forward from straight down
    field_of_view_deg: float = 60  # across
    # Frame pixels to one of the strip, at the centre. By default the view just fits the strip.
    magnification: float | None = None
    # Two parallel lasers beside the line of sight, this many of the strip's pixels apart.
    lasers_apart: float | None = None
    longest_s: float = 3600
    seed: int = 0


class Film:
    """A flight over a strip. Any moment of it can be asked for, in any order."""

    def __init__(self, strip: Strip, flight: Flight | None = None) -> None:
        self.strip, self.flight = strip, flight or Flight()
        self._phases = np.random.default_rng(self.flight.seed).uniform(0, 2 * np.pi, 3)
        (length, width), flight = strip.pixels.shape[:2], self.flight
        side, ahead, behind = self._reach()
        self.magnification = flight.magnification or 2 * side / width
        self._start_y = length - behind / self.magnification
        self._travelled, self._under_way_s = _course(
            flight, self._start_y * self.magnification - ahead
        )
        self.times: list[float] = (
            np.arange(len(self._travelled)) / flight.frames_a_second
        ).tolist()

    def matrix(self, seconds: float) -> Floats:
        """Return the matrix that carries the strip's pixels to those of the frame at that time."""
        flight = self.flight
        roll, rise, sway = self._swings(seconds)
        travelled = np.interp(seconds, self.times, self._travelled)
        x = self.strip.pixels.shape[1] / 2 * self.magnification
        x += sway * flight.sway * flight.size_hw[1]
        y = self._start_y * self.magnification - travelled
        centred = np.array([[self.magnification, 0, -x], [0, self.magnification, -y], [0, 0, 1]])
        return np.asarray(self._camera(roll, rise) @ centred)

    def motion(self, from_s: float, to_s: float) -> Floats:
        """Return the matrix that carries one frame's pixels to another's."""
        return np.asarray(self.matrix(to_s) @ np.linalg.inv(self.matrix(from_s)))

    def distance(self, seconds: float) -> float:
        """Return how far the camera is from the seabed at the frame's centre, in strip pixels."""
        rise = self._swings(seconds)[1]
        return self._focal_px * (1 + self.flight.zoom * rise) / self.magnification

    def outline(self, seconds: float) -> Floats:
        """Return the frame's corners on the strip."""
        return carry_points(np.linalg.inv(self.matrix(seconds)), self._corners)

    def swept_area(self, times: Iterable[float] | None = None) -> float:
        """Return the seabed that these frames show, or all frames, in the strip's square pixels."""
        outlines = [self.outline(seconds) for seconds in (self.times if times is None else times)]
        return float(shapely.union_all(shapely.polygons(outlines)).area)

    def marks(self, seconds: float, filename: str = "") -> list[Mark]:
        """Return the animals whose centres the frame shows."""
        (height, width), marks = self.flight.size_hw, self.strip.marks
        circles = np.reshape([(mark.x, mark.y, mark.r) for mark in marks], (-1, 3))
        carried = carry_circles(self.matrix(seconds), circles).tolist()
        return [
            mark.but(filename=filename, x=x, y=y, r=r)
            for mark, (x, y, r) in zip(marks, carried, strict=True)
            if 0 < x < width and 0 < y < height
        ]

    def laser_dots(self, seconds: float) -> Floats:
        """Return the dots' places, shaped (2, 2), or (0, 2) without lasers."""
        if self.flight.lasers_apart is None:
            return np.zeros((0, 2))
        half = self.flight.lasers_apart / 2 * self._focal_px / self.distance(seconds)
        return np.asarray(self._corners[2] / 2 + [[-half, 0], [half, 0]])

    def picture(self, seconds: float) -> Pixels:
        # OpenCV counts from the centre of the first pixel.
        half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        ys = self.outline(seconds)[:, 1]
        top = max(0, math.floor(ys.min()) - 2)  # OpenCV takes no strip of over 32,767 rows.
        from_part = self.matrix(seconds) @ np.array([[1, 0, 0], [0, 1, top], [0, 0, 1]])
        pixels = cv2.warpPerspective(
            self.strip.pixels[top : math.ceil(ys.max()) + 2],
            np.linalg.inv(half) @ from_part @ half,
            self.flight.size_hw[::-1],
            borderMode=cv2.BORDER_REFLECT,
        )
        for x, y in self.laser_dots(seconds).tolist():
            _draw_dot(pixels, x, y, max(3, len(pixels) / 120), (255, 40, 40))
        for x, y, r in self.specks(seconds).tolist():
            _draw_dot(pixels, x, y, r, (215, 220, 215))
        if self.flight.noise:
            rng = np.random.default_rng([self.flight.seed, round(1000 * seconds)])
            (y, x), (height, width) = rng.integers(_SPARE_NOISE_PX, size=2), self.flight.size_hw
            return cv2.add(pixels, self._noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
        return pixels

    def specks(self, seconds: float) -> Floats:
        """Return the marine snow as circles. It is nearer than the seabed, and drifts."""
        flight, (height, width) = self.flight, self.flight.size_hw
        specks = []
        for number in range(flight.snow):
            life, age = divmod(seconds / _SNOW_LIFE_S + number / flight.snow, 1)
            rng = np.random.default_rng([flight.seed, number, int(life)])
            age_s, nearness = age * _SNOW_LIFE_S, rng.uniform(1.5, 3)
            then, now = np.interp([seconds - age_s, seconds], self.times, self._travelled)
            x, y = rng.uniform((0, -0.3 * height), (width, height))
            dx, dy = rng.uniform(-1, 1, 2) * _SNOW_SPEED * height * age_s
            specks.append((x + dx, y + dy + nearness * (now - then), nearness * height / 300))
        return np.reshape(specks, (-1, 3))

    def write(self, path: Path, codec: str = "libx264", **options: str) -> None:
        """Write the film as a video. The options are the encoder's."""
        path.parent.mkdir(parents=True, exist_ok=True)
        rate = self.flight.frames_a_second
        with av.open(path, "w") as container:
            settings = {"preset": "superfast", "crf": "20", "g": str(2 * rate)} | options
            stream = container.add_stream(codec, rate, settings)
            assert isinstance(stream, av.VideoStream)
            stream.height, stream.width = self.flight.size_hw
            for number, seconds in enumerate(self.times):
                planes = cv2.cvtColor(self.picture(seconds), cv2.COLOR_RGB2YUV_I420)
                frame = av.VideoFrame.from_ndarray(planes.astype(np.uint8), "yuv420p")
                frame.pts, frame.time_base = number, Fraction(1, rate)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    @cached_property
    def _noise(self) -> Ints:
        """Each frame takes another part of it, which is much quicker than drawing it anew."""
        size_hw = np.add(self.flight.size_hw, _SPARE_NOISE_PX)
        levels = np.random.default_rng(self.flight.seed).normal(0, self.flight.noise, size_hw)
        return np.dstack([levels.round().astype(np.int8)] * 3)

    @property
    def _focal_px(self) -> float:
        half_angle = math.radians(self.flight.field_of_view_deg / 2)
        return self.flight.size_hw[1] / 2 / math.tan(half_angle)

    @property
    def _corners(self) -> Floats:
        height, width = self.flight.size_hw
        return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)

    def _swings(self, seconds: float) -> list[float]:
        """Return the roll, rise and sway, each between -1 and 1."""
        clock_s = np.interp(seconds, self.times, self._under_way_s)
        swings: list[float] = np.sin(self._phases + 2 * np.pi * clock_s / _PERIODS_S).tolist()
        return swings

    def _camera(self, roll: float, rise: float) -> Floats:
        """Return the matrix to the frame from the seabed, whose origin the frame's centre shows."""
        flight, focal = self.flight, self._focal_px
        (height, width), tilt = flight.size_hw, math.radians(flight.tilt_deg)
        turn = np.exp(1j * roll * math.radians(flight.roll_deg))
        turning = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
        distance = focal * (1 + flight.zoom * rise)
        placing = np.array([[1, 0, 0], [0, math.cos(tilt), 0], [0, -math.sin(tilt), distance]])
        lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        return np.asarray(lens @ placing @ turning / distance)

    def _reach(self) -> tuple[float, float, float]:
        """Return how far any frame sees to the side, ahead and behind, at a magnification of 1."""
        cameras = [self._camera(roll, 1) for roll in (-1, 0, 1)]
        seen = np.vstack([carry_points(np.linalg.inv(each), self._corners) for each in cameras])
        if np.isnan(seen).any():
            raise ValueError("The camera is tilted so far that it sees the horizon")
        side = abs(seen[:, 0]).max() + self.flight.sway * self.flight.size_hw[1]
        return side, -seen[:, 1].min(), seen[:, 1].max()


def _course(flight: Flight, length: float) -> tuple[Floats, Floats]:
    """Return, for each frame, how far the camera has come and how long it has been under way."""
    rate = flight.frames_a_second
    paces: list[float] = []
    legs = cycle(flight.legs)
    while len(paces) < flight.longest_s * rate:
        leg = next(legs)
        paces += [leg.pace] * max(1, round(leg.seconds * rate))
    ramp = max(1, round(_SPEEDING_UP_S * rate))
    padded = np.pad(paces[: round(flight.longest_s * rate)], (ramp - 1, 0), mode="edge")
    smooth = np.convolve(padded, np.ones(ramp) / ramp, "valid")
    travelled = (np.cumsum(smooth) - smooth[0]) * flight.speed * flight.size_hw[0] / rate
    count = max(1, (np.maximum.accumulate(travelled) <= length).sum())
    return travelled[:count], np.cumsum(np.maximum(abs(smooth), _DRIFT_IN_A_HALT))[:count] / rate


def _draw_dot(pixels: Pixels, x: float, y: float, r: float, colour: tuple[int, ...]) -> None:
    centre = round(16 * (x - 0.5)), round(16 * (y - 0.5))
    cv2.circle(pixels, centre, round(16 * r), colour, cv2.FILLED, cv2.LINE_AA, shift=4)
