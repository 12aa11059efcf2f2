"""The registry of detectors. The API, the CLI, the app and reports all take their lists from it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self


@dataclass(frozen=True)
class DetectorTraits:
    """What the gateway needs to know of a detector. It never imports the network itself."""

    title: str  # as it is written in a sentence of a report
    learns_labels: bool = True
    in_paper: bool = False  # whether the paper's method can train it


class Detector(StrEnum):
    """A kind of detector."""

    # Each is trained by `RECIPE` in benthoscope_training/detectors/<its name>/recipe.py.
    MASKRCNN = "maskrcnn", DetectorTraits("Mask R-CNN", in_paper=True)
    RPN = "rpn", DetectorTraits("region proposal network", learns_labels=False, in_paper=True)
    RETINANET = "retinanet", DetectorTraits("RetinaNet")

    traits: DetectorTraits

    def __new__(cls, name: str, traits: DetectorTraits) -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.traits = traits
        return member
