import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from benthoscope.errors import CrashingImageError, SidecarCrashedError, UnavailableError
from benthoscope.images.quarantine import Quarantine


@pytest.fixture
def restart(tmp_path):
    """A new process's quarantine. What `crash` leaves in hand is never finished."""
    unfinished = []

    def started(*crashing_on):
        quarantine = Quarantine()
        quarantine.keep_in(tmp_path)
        for image in crashing_on:
            unfinished.append(quarantine.handling(image))
            unfinished[-1].__enter__()
        return quarantine

    return started


def handle(quarantine, image, error=None):
    with quarantine.handling(image):
        if error:
            raise error


def test_the_third_crash_sets_an_image_aside_and_its_neighbour_is_cleared(restart, tmp_path):
    restart("culprit", "neighbour")
    handle(restart(), "neighbour")
    restart("culprit")
    with pytest.raises(SidecarCrashedError):
        handle(restart(), "culprit", SidecarCrashedError())
    with pytest.raises(CrashingImageError, match="3 times"):
        handle(restart(), "culprit")
    assert len(list(tmp_path.iterdir())) == 1


def test_outages_and_planned_stops_count_against_no_image(restart, tmp_path):
    restart("image", "image").unmark_all()
    with pytest.raises(UnavailableError):
        handle(restart(), "image", UnavailableError())
    assert not list(tmp_path.iterdir())


def test_a_suspect_is_worked_on_alone(restart):
    restart("suspect")
    quarantine, events, began = restart(), [], threading.Event()

    def work(image):
        began.set()
        with quarantine.handling(image):
            events.append(image)

    with ThreadPoolExecutor() as threads, quarantine.handling("first"):
        suspect = threads.submit(work, "suspect")
        began.wait()
        assert not wait([suspect], timeout=0.2).done
        assert not wait([threads.submit(work, "last")], timeout=0.2).done
        events.append("first")
    assert events == ["first", "suspect", "last"]
