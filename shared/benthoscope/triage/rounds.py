"""The slides' policies, in rounds: everything to everyone, or by the assignment problem."""

from collections.abc import Iterator

import numpy as np

from benthoscope.arrays import Bools, Floats
from benthoscope.triage.assignment import assign
from benthoscope.triage.board import UNASKED, Board

# The slides leave these open. One answer already passes for sure, and nobody's skill is known yet.
_FIRST_ITEMS, _MIN_ANSWERS = 10, 3
# The first interval and the longest, as shares of the time that the slowest agent needs for all.
_FIRST_INTERVAL, _LONGEST_INTERVAL, _GROWTH = 0.14, 0.2, 1.1

# Each is (agents, items): who is asked what. Record its answers before taking the next.
Rounds = Iterator[Bools]


def naive(board: Board) -> Rounds:
    yield board.cells == UNASKED


def gap(board: Board, threshold: float) -> Rounds:
    """An item is done when twice its log-odds reach the threshold."""
    item_count = board.cells.shape[1]
    yield (board.cells == UNASKED) & (np.arange(item_count) < _FIRST_ITEMS)
    interval = 0.0
    while True:
        board.estimate()
        sureness, whole = _sureness(board.fusion.confidence), item_count * board.paces.max()
        is_short = board.item_answers < _MIN_ANSWERS
        is_open = (board.known < 0) & (is_short | (sureness < threshold))
        values = board.fusion.reliability[:, None] - sureness + sureness.max()
        values *= is_open & (board.cells == UNASKED)
        if not values.any():
            return
        interval = max(interval, _FIRST_INTERVAL * whole)
        budgets = np.maximum(np.floor(interval / board.paces), 1)
        solution = assign(values, np.ones_like(values), budgets)
        yield solution == np.arange(len(values))[:, None]
        if (values.any(axis=0) & (solution < 0)).any():
            interval = max(interval, min(interval * _GROWTH, _LONGEST_INTERVAL * whole))


def _sureness(confidence: Floats) -> Floats:
    return np.asarray(2 * np.log(confidence / np.maximum(1 - confidence, 1e-9)))
