"""A network's learnt weights, kept so that the next round can go on from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats, from_npz, to_npz
from benthoscope_training.detectors.recipe import Network


@dataclass(frozen=True)
class Learnt:
    labels: list[str]
    images: list[str]  # the hashes of all that it has been trained on
    contrast_gain: float
    weights: list[Floats]


def pack(
    model: Network, labels: Sequence[str], images: Sequence[str], contrast_gain: float
) -> bytes:
    weights = [variable.numpy() for variable in model.trainable_variables]
    return to_npz(np.array(labels), np.array(images), contrast_gain, *weights)


def unpack(data: bytes) -> Learnt:
    labels, images, contrast_gain, *weights = from_npz(data).values()
    return Learnt(labels.tolist(), images.tolist(), float(contrast_gain), weights)


def take_over(model: Network, labels: Sequence[str], learnt: Learnt) -> None:
    """Classes are matched by name. A new one starts as the mean of the old ones."""
    by_class = [id(variable) for variable in model.naming_variables()]
    # Release 0.1.0 kept the first layers as pretrained, and did not store them.
    variables = model.trainable_variables[-len(learnt.weights) :]
    for variable, value in zip(variables, learnt.weights, strict=True):
        if id(variable) in by_class:
            entries = np.moveaxis(value, -1, 0)
            background, classes = np.split(entries, [len(entries) - len(learnt.labels)])
            mean: Floats = np.mean(classes, axis=0)
            columns = dict.fromkeys(labels, mean)
            columns.update(zip(learnt.labels, classes, strict=True))
            value = np.stack([*background, *(columns[label] for label in labels)], axis=-1)
        variable.assign(value)
