"""A network's learnt weights, kept so that the next round can go on from them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats
from benthoscope_training.maskrcnn.network import MaskRCNN

# Beside the model folder's own files. It names the network's layout, so a new layout starts anew.
WEIGHTS = "maskrcnn-1.npz"


@dataclass(frozen=True)
class Learnt:
    labels: list[str]
    images: list[str]  # the hashes of all that it has been trained on
    contrast_gain: float
    weights: list[Floats]


def pack(model: MaskRCNN, labels: Sequence[str], images: Sequence[str]) -> bytes:
    data = io.BytesIO()
    weights = [variable.numpy() for variable in model.trainable_variables]
    np.savez(data, np.array(labels), np.array(images), model.contrast_gain, *weights)
    return data.getvalue()


def unpack(data: bytes) -> Learnt:
    labels, images, contrast_gain, *weights = np.load(io.BytesIO(data)).values()
    return Learnt(labels.tolist(), images.tolist(), float(contrast_gain), weights)


def take_over(model: MaskRCNN, labels: Sequence[str], learnt: Learnt) -> None:
    """Classes are matched by name. A new one starts as the mean of the old ones."""
    by_class = [id(variable) for variable in model.box_head.classes.trainable_variables]
    for variable, value in zip(model.trainable_variables, learnt.weights, strict=True):
        if id(variable) in by_class:
            background, *classes = value.T
            mean: Floats = np.mean(classes, axis=0)
            columns = dict.fromkeys(labels, mean)
            columns.update(zip(learnt.labels, classes, strict=True))
            value = np.stack([background, *(columns[label] for label in labels)], axis=-1)
        variable.assign(value)
