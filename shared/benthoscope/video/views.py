"""Follows the seabed through one piece of a video, outward from its middle picture."""

import io
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from benthoscope.arrays import Floats, Pixels
from benthoscope.ecology.overlap import reduced
from benthoscope.video.pieces import Piece
from benthoscope.video.travel import CELLS, SIDE_PX, glimpse_of, matrix_of, shifts

_MOST_PICTURES = 11


class Followed(NamedTuple):
    middle: Pixels  # RGB
    # By the time of a picture, the matrix from the middle one to it, in shares of their sides.
    # It ends on either side where the seabed is lost.
    motions: dict[float, Floats]


def follow(piece: Piece, side_px: int) -> Followed:
    """`side_px` is the longer side that the middle picture is reduced to."""
    times, pictures = zip(*_pictures(piece, side_px).items(), strict=True)
    glimpses = [
        glimpse_of(reduced(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), SIDE_PX)) for each in pictures
    ]
    middle = len(times) // 2
    motions = {times[middle]: np.eye(3)}
    for by, end in ((1, len(times)), (-1, -1)):
        expected = np.zeros((CELLS, 2))
        for at in range(middle + by, end, by):
            moved = shifts(glimpses[at - by], glimpses[at], expected)
            if moved is None or (step := matrix_of(moved)) is None:
                break
            motions[times[at]], expected = step @ motions[times[at - by]], moved
    return Followed(pictures[middle], dict(sorted(motions.items())))


def _pictures(piece: Piece, side_px: int) -> dict[float, Pixels]:
    """Return the first, the last and some evenly between, by their times."""
    wanted = {*np.linspace(0, len(piece.times) - 1, _MOST_PICTURES).round().tolist()}
    pictures, reformatter = {}, VideoReformatter()
    with av.open(io.BytesIO(piece.data), "r") as file:
        for slot, frame in enumerate(file.decode(video=0)):
            if slot in wanted:
                zoom = min(side_px / max(frame.width, frame.height), 1)
                width, height = (max(round(zoom * side), 1) for side in (frame.width, frame.height))
                small = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA")
                pictures[piece.times[slot]] = small.to_ndarray()
    return pictures
