"""Overlapping stills of white spots, and a detector that finds them without any training."""

from functools import cache

import cv2
import numpy as np
import tensorflow as tf

from benthoscope import synthetic
from benthoscope.images.decoding import encode_jpeg
from benthoscope.serving.saved_model import export
from support.scenes.spot_detector import _archive

HEIGHT, WIDTH, STEP, FRAMES, RADIUS = 240, 320, 80, 7, 8
# The places on the seabed. Everything lies on the lattice that the detector looks at.
ANIMALS = [(20 + 40 * n, 20 + 40 * (2 * n % 5)) for n in range(3, 17)]
SPECK = (3, 140, 220)  # in one frame only, at these pixels


def frame_name(number):
    return f"{number:02}.jpg"


def sightings_of(animal):
    """By frame: where the animal is seen."""
    x, y = animal
    return {n: (x - n * STEP, y) for n in range(FRAMES) if 0 < x - n * STEP < WIDTH}


def animal_of(region):
    return round(region.x + int(region.filename[-6:-4]) * STEP), round(region.y)


def write_stills(folder):
    rng, length = np.random.default_rng(0), WIDTH + FRAMES * STEP
    grain = cv2.GaussianBlur(rng.standard_normal((HEIGHT, length)), (0, 0), 1.5)
    ground = np.atleast_3d(synthetic.survey.sediment(HEIGHT, length, rng))[..., 0]
    ground = 30 * (ground - ground.min()) / np.ptp(ground) + 25 * grain / grain.std()
    seabed = np.repeat(np.clip(85 + ground, 0, 180).astype(np.uint8)[..., None], 3, axis=2)
    for place in ANIMALS:
        cv2.circle(seabed, place, RADIUS, (255, 255, 255), -1)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(FRAMES):
        pixels = seabed[:, number * STEP :][:, :WIDTH].copy()
        if number == SPECK[0]:
            cv2.circle(pixels, SPECK[1:], RADIUS, (255, 255, 255), -1)
        (folder / frame_name(number)).write_bytes(encode_jpeg(pixels))
    return folder


@cache
def white_spot_detector(score=0.8):
    def detect(image, min_score):
        rows, columns = (tf.range(20, tf.shape(image)[axis] - 9, 40) for axis in (1, 2))
        at = tf.reshape(tf.stack(tf.meshgrid(rows, columns), -1), [-1, 2])
        centres = tf.cast(at[:, ::-1], tf.float32)
        boxes = tf.concat([centres - RADIUS, centres + RADIUS], 1)
        red = tf.reshape(tf.transpose(image[0, 20:-9:40, 20:-9:40, 0]), [-1])
        brightness = tf.cast(red, tf.float32) / 255
        kept = tf.image.non_max_suppression(boxes, brightness, 100, score_threshold=0.9)
        outputs = {
            "boxes": boxes,
            "scores": 0 * brightness + score + 0 * min_score,
            "classes": 0 * brightness,
            "masks": tf.ones([tf.size(brightness), 8, 8]),
        }
        return {name: tf.gather(values, kept) for name, values in outputs.items()}

    inputs = [tf.TensorSpec([1, None, None, 3], tf.uint8, "image")]
    return _archive(export(detect, [*inputs, tf.TensorSpec([], tf.float32, "min_score")]), ["spot"])
