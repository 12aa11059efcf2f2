"""The one place where a training request is turned into a recipe."""

from importlib import import_module
from typing import Any

from benthoscope.errors import InvalidInputError
from benthoscope.models.detectors import Detector
from benthoscope.v1.training_pb2 import TrainRequest
from benthoscope_training.detectors.maskrcnn.recipe import MaskRCNNRecipe
from benthoscope_training.detectors.paper.recipe import PaperRecipe
from benthoscope_training.detectors.recipe import Recipe


def recipe_of(request: TrainRequest) -> Recipe[Any]:
    """Return `RECIPE` from the folder named after the detector, or the paper's variant of it."""
    if request.detector not in list(Detector):
        raise InvalidInputError(f"The training service has no detector {request.detector!r}")
    recipe: Recipe[Any] = import_module(f"{__package__}.{request.detector}.recipe").RECIPE
    if not request.HasField("paper"):
        return recipe
    if not isinstance(recipe, MaskRCNNRecipe):
        raise InvalidInputError(f"The paper's method has no detector {request.detector!r}")
    return PaperRecipe(recipe.with_heads, request.paper)
