"""On SQLite, a task that commits batch after batch does not keep other writers waiting."""

import threading
import time

import pytest

from benthoscope.errors import UnavailableError
from benthoscope_gateway.db.locks import WriterQueue


def test_a_waiting_writer_goes_before_the_next_batch():
    queue, order = WriterQueue(10), []

    def review():
        with queue.turn():
            order.append("verdict")

    reviewer = threading.Thread(target=review)
    with queue.turn():
        reviewer.start()
        time.sleep(0.3)
        order.append("batch 1")
    with queue.turn():
        order.append("batch 2")
    reviewer.join()
    assert order == ["batch 1", "verdict", "batch 2"]


def test_a_writer_that_gives_up_leaves_the_queue_in_order():
    queue = WriterQueue(0.01)
    with queue.turn(), pytest.raises(UnavailableError, match="too busy"), queue.turn():
        pass
    with queue.turn():
        pass
