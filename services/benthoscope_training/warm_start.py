"""A network's learnt weights, kept so that the next round can go on from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats, from_npz, to_npz
from benthoscope_training.maskrcnn.network import MaskRCNN, MaskRPN

# Beside the model folder's own files. It names the network's layout, so a new layout starts anew.
WEIGHTS = "maskrcnn-1.npz"


@dataclass(frozen=True)
class Learnt:
    labels: list[str]
    images: list[str]  # the hashes of all that it has been trained on
    contrast_gain: float
    weights: list[Floats]


def pack(model: MaskRPN, labels: Sequence[str], images: Sequence[str]) -> bytes:
    weights = [variable.numpy() for variable in model.trainable_variables]
    return to_npz(np.array(labels), np.array(images), model.trunk.contrast_gain, *weights)


def unpack(data: bytes) -> Learnt:
    labels, images, contrast_gain, *weights = from_npz(data).values()
    return Learnt(labels.tolist(), images.tolist(), float(contrast_gain), weights)


def take_over(model: MaskRPN, labels: Sequence[str], learnt: Learnt) -> None:
    """Classes are matched by name. A new one starts as the mean of the old ones."""
    naming = model.box_head.classes.trainable_variables if isinstance(model, MaskRCNN) else []
    by_class = [id(variable) for variable in naming]
    # Release 0.1.0 kept the first layers as pretrained, and did not store them.
    variables = model.trainable_variables[-len(learnt.weights) :]
    for variable, value in zip(variables, learnt.weights, strict=True):
        if id(variable) in by_class:
            background, *classes = value.T
            mean: Floats = np.mean(classes, axis=0)
            columns = dict.fromkeys(labels, mean)
            columns.update(zip(learnt.labels, classes, strict=True))
            value = np.stack([background, *(columns[label] for label in labels)], axis=-1)
        variable.assign(value)
