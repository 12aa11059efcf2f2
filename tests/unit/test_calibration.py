import hashlib

import numpy as np
import pytest

from benthoscope_training.calibration import calibrate, threshold
from benthoscope_training.samples import Window, hold_out

DISC = (np.hypot(*(np.indices((28, 28)) - 13.5)) <= 14).astype(np.float32)


@pytest.mark.parametrize(("odds", "expected"), [(1, 0.1), (9, 0.012), (0.25, 0.31)])
def test_the_threshold_is_where_one_candidate_in_ten_is_accepted(odds, expected):
    """Only high scores were reviewed, as in a first round, yet a low threshold can be told."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.15, 0.95, 20_000)
    accepted = rng.random(len(scores)) < odds * scores / (odds * scores + 1 - scores)
    assert threshold(scores, accepted) == pytest.approx(expected, rel=0.25)


def test_without_samples_the_score_is_taken_as_the_chance():
    nothing = calibrate([], detect=None)
    assert (nothing.min_score, nothing.size_factor) == (0.1, 1)


def test_circles_that_come_out_too_large_are_shrunk():
    def detect(crop):
        y, x, _ = np.argwhere(crop)[0]
        return {
            "boxes": np.array([[x - 25, y - 25, x + 25, y + 25]]),
            "scores": [0.9],
            "masks": [DISC],
        }

    pixels = np.zeros((352, 352, 3), np.uint8)
    pixels[176, 150] = 255
    samples = [(Window(np.array([150, 176, 20.0]), 0, None), pixels)] * 300
    assert calibrate(samples, detect).size_factor == pytest.approx(0.8, abs=0.02)


def test_no_image_that_one_round_learnt_from_is_held_out_later():
    hashes = [hashlib.sha256(bytes([n])).hexdigest() for n in range(200)]
    first, later = hold_out(hashes, [3] * 200), hold_out(hashes, [40] * 200)
    assert 10 <= len(first) <= 30
    assert set() < later < first
    assert hold_out(hashes[:20], [3] * 20) == set()
