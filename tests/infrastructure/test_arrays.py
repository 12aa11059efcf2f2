import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benthoscope.arrays import from_npz, to_npz


def test_a_thread_reads_arrays_though_another_does_so_whenever_the_collector_interrupts_it():
    data, done = to_npz(np.eye(3)), threading.Event()

    def keep_reading():
        while not done.wait(1e-4):
            from_npz(data)

    def let_the_other_run(phase, _):
        if phase == "start" and threading.current_thread() is threading.main_thread():
            time.sleep(1e-3)

    threshold = gc.get_threshold()
    with ThreadPoolExecutor(1) as threads:
        other = threads.submit(keep_reading)
        gc.callbacks.append(let_the_other_run)
        gc.set_threshold(2, 10**6, 10**6)
        try:
            results = [from_npz(data)["arr_0"] for _ in range(5)]
        finally:
            gc.set_threshold(*threshold)
            gc.callbacks.remove(let_the_other_run)
            done.set()
    other.result()
    assert (np.array(results) == np.eye(3)).all()
