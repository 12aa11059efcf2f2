"""The camera's steps from earlier frames to each frame, measured or guessed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.arrays import Floats
from benthoscope.geometry.homographies import carry_points
from benthoscope.tracking.records import Frame

# After a longer time, neither the camera nor a swimmer can be expected to have kept its course.
MAX_GAP_S = 2.1
# How far a motion is off at a given place, in frame lengths: at rest, and for each length moved.
_ERROR_AT_REST, _ERROR_UNDER_WAY = 0.003, 0.04
# The same for a guess: for each second, and for each length that it has the camera move.
_GUESS_ERROR_A_SECOND, _GUESS_ERROR_UNDER_WAY = 0.06, 0.25
_CORNERS = np.array([[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]])


class Step(NamedTuple):
    earlier: int  # an index among the frames
    matrix: Floats
    error_px: float
    travel: float  # in frame lengths
    is_guess: bool = False


def length_of(frame: Frame) -> float:
    """Return the side of a square of the frame's area."""
    return float(np.sqrt(frame.size[0] * frame.size[1]))


def seconds_between(earlier: Frame, later: Frame) -> float | None:
    """Return the time between two frames of one video, if it is short enough to predict across."""
    if earlier.seconds is None or later.seconds is None or earlier.video != later.video:
        return None
    seconds = later.seconds - earlier.seconds
    return seconds if 0 < seconds <= MAX_GAP_S else None


def steps_along(frames: Sequence[Frame]) -> list[list[Step]]:
    """Return each frame's steps, the most exact first.

    Where the motion from the previous frame of a video is unknown, the camera is taken to have kept
    its velocity. Links from frames that are not given are left out.
    """
    indices: dict[int, int] = {}
    steps: list[list[Step]] = []
    velocity = np.zeros(2)
    for index, frame in enumerate(frames):
        length = length_of(frame)
        own = []
        for key, matrix in frame.links:
            if key in indices and np.isfinite(matrix).all() and np.linalg.det(matrix):
                travel = _travel(matrix, frames[indices[key]], frame)
                error = np.hypot(_ERROR_AT_REST, _ERROR_UNDER_WAY * travel)
                own.append(Step(indices[key], matrix, length * error, travel))
        seconds = seconds_between(frames[index - 1], frame) if index else None
        measured = next((step for step in own if step.earlier == index - 1), None)
        if seconds is None:
            velocity = np.zeros(2)
        elif measured:
            middle = np.array([frame.size]) / 2
            velocity = np.nan_to_num(carry_points(measured.matrix, middle) - middle)[0] / seconds
        else:
            own.append(_guess(index - 1, velocity * seconds, seconds, length))
        steps.append(sorted(own, key=lambda step: (step.is_guess, step.error_px)))
        indices[frame.key] = index
    return steps


def _travel(matrix: Floats, earlier: Frame, later: Frame) -> float:
    moves = carry_points(matrix, _CORNERS * earlier.size) - _CORNERS * later.size
    lengths = np.hypot(*moves.T) / length_of(later)
    return float(np.fmin(lengths, 2).mean())


def _guess(earlier: int, shift: Floats, seconds: float, length: float) -> Step:
    matrix = np.eye(3)
    matrix[:2, 2] = shift
    travel = float(np.hypot(*shift)) / length
    error = np.hypot(_GUESS_ERROR_A_SECOND * seconds, _GUESS_ERROR_UNDER_WAY * travel)
    return Step(earlier, matrix, length * (_ERROR_AT_REST + error), travel + error, is_guess=True)
