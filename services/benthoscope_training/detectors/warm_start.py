"""A network's trained weights, stored so that the next round can start from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benthoscope.arrays import Floats, from_npz, to_npz
from benthoscope_training.detectors.network import Network


@dataclass(frozen=True)
class TrainedWeights:
    labels: list[str]
    images: list[str]  # the hashes of all the images that it was trained on, in any round
    contrast_gain: float
    weights: list[Floats]


def pack(
    network: Network, labels: Sequence[str], images: Sequence[str], contrast_gain: float
) -> bytes:
    weights = [variable.numpy() for variable in network.lasting_variables()]
    return to_npz(np.array(labels), np.array(images), contrast_gain, *weights)


def unpack(data: bytes) -> TrainedWeights:
    labels, images, contrast_gain, *weights = from_npz(data).values()
    return TrainedWeights(labels.tolist(), images.tolist(), float(contrast_gain), weights)


def load_into(network: Network, labels: Sequence[str], earlier: TrainedWeights) -> None:
    """Give the network the earlier weights, with its classes in the order of `labels`."""
    class_variables = {id(variable) for variable in network.class_variables()}
    # Model folders that release 0.1.0 wrote lack the first layers, which stayed as pretrained.
    variables = network.lasting_variables()[-len(earlier.weights) :]
    for variable, value in zip(variables, earlier.weights, strict=True):
        if id(variable) in class_variables:
            value = _rearranged(value, earlier.labels, labels)
        variable.assign(value)


def _rearranged(weights: Floats, old_labels: Sequence[str], new_labels: Sequence[str]) -> Floats:
    """Match the classes on the last axis by name. A new one starts as the mean of the old ones."""
    entries = np.moveaxis(weights, -1, 0)
    background, classes = np.split(entries, [len(entries) - len(old_labels)])
    by_label = dict(zip(old_labels, classes, strict=True))
    mean: Floats = np.mean(classes, axis=0)
    return np.stack([*background, *(by_label.get(label, mean) for label in new_labels)], axis=-1)
