"""The camera's steps from earlier frames to each frame, measured or guessed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.geometry.homographies import carry_points
from benthoscope.tracking.records import Frame
from benthoscope.tracking.refining import common_shift

# After a longer time, neither the camera nor a swimmer can be expected to have kept its course.
MAX_GAP_S = 2.1
# How far a motion is off at a given place, in frame lengths: at rest, and for each length moved.
_ERROR_AT_REST, _ERROR_UNDER_WAY = 0.003, 0.04
# The same for a guess: for each second, and for each length that it has the camera move.
_GUESS_ERROR_A_SECOND, _GUESS_ERROR_UNDER_WAY = 0.06, 0.25
_ERROR_OF_PATTERN = 0.02  # of a guess that the animals' places confirm
_CORNERS = np.array([[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]])


class Step(NamedTuple):
    earlier: int  # an index among the frames
    matrix: Floats
    error_px: float
    travel: float  # in frame lengths
    blind_s: float = 0  # its time, if it is a guess that nothing supports


def length_of(frame: Frame) -> float:
    """Return the side of a square of the frame's area."""
    return float(np.sqrt(frame.size[0] * frame.size[1]))


def seconds_between(earlier: Frame, later: Frame) -> float | None:
    """Return the time between two frames of one video, if it is short enough to predict across."""
    if earlier.seconds is None or later.seconds is None or earlier.video != later.video:
        return None
    seconds = later.seconds - earlier.seconds
    return seconds if 0 < seconds <= MAX_GAP_S else None


def steps_along(frames: Sequence[Frame], circles: Sequence[Floats] = ()) -> list[list[Step]]:
    """Return each frame's steps, the most exact first.

    Where the motion from the previous frame of a video is unknown, it is guessed from the camera's
    velocity before and after, and from each frame's `circles`, which come with the strongest first.
    """
    steps = _measured_steps(frames)
    gaps_s = [None, *map(seconds_between, frames, frames[1:]), None]
    velocities: list[Floats | None] = [None] * (len(frames) + 1)
    for index, own in enumerate(steps):
        for step in own:
            if step.earlier == index - 1 and (seconds := gaps_s[index]):
                middle = np.array([frames[index].size]) / 2
                shift = carry_points(step.matrix, middle)[0] - middle[0]
                velocities[index] = np.nan_to_num(shift) / seconds
    is_founded = [each is not None for each in velocities]
    for index, own in enumerate(steps):
        if velocities[index] is None and (seconds := gaps_s[index]):
            around = [each for each in velocities[index - 1 : index + 2] if each is not None]
            shifts = np.array(around or [np.zeros(2)]) * seconds
            pair = circles[index - 1 : index + 1]
            step = _guess(index - 1, shifts, seconds, length_of(frames[index]), pair)
            is_founded[index] = not step.blind_s or is_founded[index - 1] or is_founded[index + 1]
            own.append(step._replace(blind_s=0) if is_founded[index] else step)
            velocities[index] = own[-1].matrix[:2, 2] / seconds
    return steps


def _measured_steps(frames: Sequence[Frame]) -> list[list[Step]]:
    """Links from frames that are not given, or come later, are left out."""
    indices: dict[int, int] = {}
    steps = []
    for index, frame in enumerate(frames):
        own = []
        for key, matrix in frame.links:
            if key in indices and np.isfinite(matrix).all() and np.linalg.det(matrix):
                travel = _travel(matrix, frames[indices[key]], frame)
                error = np.hypot(_ERROR_AT_REST, _ERROR_UNDER_WAY * travel)
                own.append(Step(indices[key], matrix, length_of(frame) * error, travel))
        steps.append(sorted(own, key=lambda step: step.error_px))
        indices[frame.key] = index
    return steps


def _travel(matrix: Floats, earlier: Frame, later: Frame) -> float:
    moves = carry_points(matrix, _CORNERS * earlier.size) - _CORNERS * later.size
    lengths = np.hypot(*moves.T) / length_of(later)
    return float(np.fmin(lengths, 2).mean())


def _guess(
    earlier: int, shifts: Floats, seconds: float, length: float, circles: Sequence[Floats]
) -> Step:
    """`shifts` are those that the neighbouring steps suggest."""
    shift, spread = shifts.mean(axis=0), np.hypot(*shifts.std(axis=0))
    drift = (_ERROR_AT_REST + _GUESS_ERROR_A_SECOND * seconds) * length
    error_px = math.hypot(drift, spread, _GUESS_ERROR_UNDER_WAY * np.hypot(*shift))
    blind_s = seconds
    if circles:
        before, after = circles
        correction = common_shift(before + np.append(shift, 0), after, length, 2 * error_px)
        if correction is not None:
            shift, error_px = shift + correction, min(error_px, _ERROR_OF_PATTERN * length)
            blind_s = 0
    matrix = np.eye(3)
    matrix[:2, 2] = shift
    return Step(earlier, matrix, error_px, float(np.hypot(*shift) + error_px) / length, blind_s)
