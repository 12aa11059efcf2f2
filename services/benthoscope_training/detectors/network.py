"""What every detector's network offers to training and to the detection service."""

import math

import keras
import numpy as np
import tensorflow as tf

# The signature of a stored detector. The detection service feeds these inputs by name.
DETECTOR_INPUTS = [
    tf.TensorSpec([1, None, None, 3], tf.uint8, "image"),
    tf.TensorSpec([], tf.float32, "min_score"),
]
MASK_SIZE = 28
# Added to the logits, so that an untrained network takes nearly every anchor for background.
PRIOR_LOGIT = math.log(0.01 / 0.99)
_DISC = np.hypot(*(np.indices((MASK_SIZE, MASK_SIZE)) + 0.5 - MASK_SIZE / 2)) <= MASK_SIZE / 2


class Network(keras.Model):
    def __init__(self) -> None:
        super().__init__()
        # Corrects the bias in the size of detections. Calibration sets it after training.
        self.size_factor = 1.0

    def call(self, image: tf.Tensor, min_score: tf.Tensor) -> dict[str, tf.Tensor]:
        """Detect animals in one (1, height, width, 3) tile whose sides are multiples of 32.

        The outputs have a row for each detection, best first: `boxes` (left, top, right and
        bottom, in pixels), `scores` (0 to 1), `classes` (from 0) and `masks` (a square of
        probabilities that is stretched over the box).
        """
        raise NotImplementedError

    def class_variables(self) -> list[keras.Variable]:
        """Return the weights whose last axis ends in one entry for each class.

        A warm start rearranges them when labels have been added or reordered.
        """
        return []

    def prepare_for_outlines(self) -> None:
        """Add the layers that outlines need. Call it before the weights are created."""

    def lasting_variables(self) -> list[keras.Variable]:
        """Return the weights that the next round starts from, with or without outlines."""
        return list(self.trainable_variables)

    def adapt(self, images: tf.Tensor) -> None:
        """Fit the untrained network to a sample of the crops. Only its weights may keep the fit."""

    def create_weights(self) -> None:
        """Run the network once, since Keras creates a layer's weights at its first call."""
        self(tf.zeros([1, 64, 64, 3], tf.uint8), tf.constant(0.0))


def disc_masks(boxes: tf.Tensor) -> tf.Tensor:
    """Return a disc for each box, as the masks of a network that has no mask head."""
    return tf.tile(_DISC[None].astype(np.float32), [tf.shape(boxes)[0], 1, 1])
