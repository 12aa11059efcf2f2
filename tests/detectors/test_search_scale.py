"""The scale at which a survey is searched, with a stand-in detector that boxes bright blobs."""

import cv2
import numpy as np
import pytest

from benthoscope_training.detectors.calibration.first_look import safe_first_look
from benthoscope_training.detectors.calibration.search_scale import safe_shrinking
from benthoscope_training.detectors.mobile.recipe import MobileRecipe
from benthoscope_training.detectors.samples import Marks, Window

NONE = np.empty((0, 3))


def blobs_wider_than(least_px):
    def detect(pixels):
        stats = cv2.connectedComponentsWithStats((pixels[..., 0] > 127).astype(np.uint8))[2][1:]
        stats = stats[stats[:, 2] > least_px]
        boxes = np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        return {"boxes": boxes, "scores": np.ones(len(boxes))}

    return detect


def held_out(radii):
    """One image for each radius, with one animal."""
    for number, r in enumerate(radii):
        pixels = cv2.circle(np.zeros((200, 200, 3), np.uint8), (90, 90), r, (255,) * 3, cv2.FILLED)
        circles = np.array([(90, 90, r)], float)
        yield Window(circles[0], 0, Marks(circles, [0], NONE, NONE), image=number), pixels


@pytest.mark.parametrize(
    ("radii", "expected"),
    [
        ([30] * 20, 0.64),
        ([30] * 16 + [14] * 4, 0.8),
        ([30] * 19 + [11], 1),  # one animal in twenty is too many to lose
        ([30] * 4, 1),  # too few to tell
    ],
)
def test_images_are_shrunk_only_as_far_as_the_animals_are_still_found(radii, expected):
    assert safe_shrinking(list(held_out(radii)), blobs_wider_than(20), (0.8, 0.64)) == expected


@pytest.mark.parametrize(
    ("radii", "scales"),
    [
        ([10, 15, 20], [1]),
        ([30, 42, 60], [0.5]),
        ([10, 84, 84], [0.8]),
        ([42, 42, 300], [0.5, 1 / 6]),
    ],
)
def test_training_starts_from_a_scale_that_keeps_the_small_animals(radii, scales):
    assert MobileRecipe(None, True).scales(np.repeat(radii, 50)) == pytest.approx(scales)


@pytest.mark.parametrize(
    ("radii", "stones", "is_taken"),
    [
        ([30] * 40, 0, True),
        ([30] * 39 + [15], 0, False),  # it would pass over an animal
        ([30] * 40, 20, False),  # it would stop everywhere
        ([30] * 20, 0, False),  # too few to tell
    ],
)
def test_a_first_look_must_keep_every_animal_and_spare_most_ground(radii, stones, is_taken):
    windows = list(held_out(radii))
    for _, pixels in windows[:stones]:
        cv2.circle(pixels, (165, 165), 30, (255,) * 3, cv2.FILLED)
    assert (safe_first_look(windows, blobs_wider_than(20)) is not None) == is_taken
