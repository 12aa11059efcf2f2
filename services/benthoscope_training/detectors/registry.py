"""The one place where a training request is turned into a recipe."""

from importlib import import_module
from typing import Any

from benthoscope.errors import InvalidInputError
from benthoscope.models.detectors import Detector, is_mobilenet
from benthoscope.v1.training_pb2 import TrainRequest
from benthoscope_training.detectors.maskrcnn.recipe import MaskRCNNRecipe
from benthoscope_training.detectors.mobile.recipe import MobileRecipe
from benthoscope_training.detectors.paper.recipe import PaperRecipe
from benthoscope_training.detectors.recipe import Recipe


def recipe_of(request: TrainRequest) -> Recipe[Any]:
    """Return `RECIPE` from the folder named after the detector, or the variant asked for."""
    if request.detector not in list(Detector):
        raise InvalidInputError(f"The training service has no detector {request.detector!r}")
    recipe: Recipe[Any] = import_module(f"{__package__}.{request.detector}.recipe").RECIPE
    follows_paper = request.HasField("paper")
    if not follows_paper and not is_mobilenet(request.backbone):
        return recipe
    if not isinstance(recipe, MaskRCNNRecipe):
        variant = "The paper's method" if follows_paper else "MobileNetV3"
        raise InvalidInputError(f"{variant} has no detector {request.detector!r}")
    if follows_paper:
        return PaperRecipe(recipe.with_heads, request.paper)
    return MobileRecipe(recipe.with_heads, recipe.learns_outlines)
