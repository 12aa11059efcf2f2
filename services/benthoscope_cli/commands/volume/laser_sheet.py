"""One picture on which a person can judge the laser dots that were found."""

from collections.abc import Sequence

import cv2
import numpy as np

from benthoscope.arrays import Pixels
from benthoscope.ecology.scale import length_px

_WIDTH, _HEIGHT, _CAPTION_PX, _GAP_PX = 640, 400, 28, 6
_RING_PX = 14
_MARK, _TEXT = (0, 230, 255), (255, 255, 255)
_COLUMNS = 2


def panel(pixels: Pixels, dots: Sequence[float] | None, caption: str) -> Pixels:
    """Return the whole frame beside a close-up of its dots, which are ringed and joined."""
    height, width = pixels.shape[:2]
    views = [_view(pixels, dots, (width / 2, height / 2), min(_WIDTH / width, _HEIGHT / height))]
    if dots:
        middle = (dots[0] + dots[2]) / 2, (dots[1] + dots[3]) / 2
        spacing_px = length_px(dots)
        zoom = _HEIGHT / (spacing_px + min(1.5 * spacing_px, width / 4))
        views.append(_view(pixels, dots, middle, zoom, _HEIGHT))
    else:
        views.append(np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8))
    margins = (_CAPTION_PX, _GAP_PX), (_GAP_PX, _GAP_PX), (0, 0)
    picture = np.hstack([np.pad(view, margins) for view in views])
    # OpenCV's font has only ASCII.
    text = caption.encode("ascii", "replace").decode()
    cv2.putText(picture, text, (_GAP_PX, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _TEXT, 1, cv2.LINE_AA)
    return picture


def _view(
    pixels: Pixels,
    dots: Sequence[float] | None,
    centre: tuple[float, float],
    zoom: float,
    width: int = _WIDTH,
) -> Pixels:
    shift = np.array([width, _HEIGHT]) / 2 - zoom * np.array(centre)
    if zoom < 1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    matrix = np.column_stack([max(zoom, 1) * np.eye(2), shift])
    view = cv2.warpAffine(pixels, matrix, (width, _HEIGHT))
    if dots:
        ends = zoom * np.reshape(dots, (2, 2)) + shift
        # The line stops at the rings, so that it hides nothing of the dots.
        inwards = _RING_PX * (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
        for end in ends:
            cv2.circle(view, np.rint(end).astype(int).tolist(), _RING_PX, _MARK, 1, cv2.LINE_AA)
        if zoom * length_px(dots) > 2 * _RING_PX:
            start, stop = np.rint([ends[0] + inwards, ends[1] - inwards]).astype(int).tolist()
            cv2.line(view, start, stop, _MARK, 1, cv2.LINE_AA)
    return view


def sheet(panels: Sequence[Pixels]) -> Pixels:
    """Arrange the panels in a grid."""
    blanks = [np.zeros_like(panels[0])] * (-len(panels) % _COLUMNS)
    cells = [*panels, *blanks]
    return np.vstack(
        [np.hstack(cells[at : at + _COLUMNS]) for at in range(0, len(cells), _COLUMNS)]
    )
