"""Bohannon's (2016) policies in rounds: everything to everyone, or by the assignment problem."""

from collections.abc import Iterator

import numpy as np

from benthoscope.api.triage import Policy
from benthoscope.arrays import Bools, Floats
from benthoscope.triage.assignment import assign
from benthoscope.triage.board import UNASKED, Board

# Bohannon leaves these open. One answer already passes for sure, and nobody's skill is known yet.
FIRST_ITEMS, MIN_ANSWERS = 10, 3
# An item is done when its sureness reaches this.
THRESHOLDS = {Policy.GAP_2: 2, Policy.GAP_3: 3, Policy.GAP_4: 4}
# The first interval and the longest, as shares of the time that the slowest agent needs for all.
_FIRST_INTERVAL, _LONGEST_INTERVAL, _GROWTH = 0.14, 0.2, 1.1

# Each is (agents, items): who is asked what. Record its answers before taking the next.
Rounds = Iterator[Bools]


def naive(board: Board) -> Rounds:
    yield board.cells == UNASKED


def gap(board: Board, threshold: float) -> Rounds:
    yield (board.cells == UNASKED) & (np.arange(board.cells.shape[1]) < FIRST_ITEMS)
    interval = 0.0
    while True:
        board.estimate()
        asked, interval = gap_round(board, threshold, interval)
        if not asked.any():
            return
        yield asked


def gap_round(board: Board, threshold: float, interval: float) -> tuple[Bools, float]:
    """Return who is asked what, and the next interval. An agent needs a known pace."""
    takes_part = board.is_present & (board.answer_counts > 0)
    sureness = sureness_of(board.fusion.confidence)
    is_open = (board.known < 0) & ((board.item_answers < MIN_ANSWERS) | (sureness < threshold))
    values = board.fusion.reliability[:, None] - sureness + sureness.max()
    values *= is_open & (board.cells == UNASKED) & takes_part[:, None]
    if not values.any():
        return values > 0, interval
    whole = board.cells.shape[1] * board.paces[takes_part].max()
    interval = max(interval, _FIRST_INTERVAL * whole)
    budgets = np.maximum(np.floor(interval / board.paces), 1)
    solution = assign(values, np.ones_like(values), budgets)
    if (values.any(axis=0) & (solution < 0)).any():
        interval = max(interval, min(interval * _GROWTH, _LONGEST_INTERVAL * whole))
    return solution == np.arange(len(values))[:, None], float(interval)


def sureness_of(confidence: Floats) -> Floats:
    """Return twice the log-odds of the confidence."""
    return np.asarray(2 * np.log(confidence / np.maximum(1 - confidence, 1e-9)))
