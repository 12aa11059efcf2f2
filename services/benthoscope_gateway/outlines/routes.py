"""Outlining animals with the segmenter."""

from fastapi import APIRouter

from benthoscope.api.jobs import Task
from benthoscope.api.outlines import Outline, OutlinePrompt
from benthoscope.errors import UnavailableError
from benthoscope_gateway.http.callers import Annotator
from benthoscope_gateway.http.dependencies import PathId

router = APIRouter(tags=["outlines"])


@router.post("/segmenter/prepare", status_code=204)
def prepare_segmenter(_: Annotator) -> None:
    """Load the segmenter, so that the first outline takes no longer than others."""


@router.post("/images/{image_id}/outline")
def outline_animal(image_id: PathId, prompt: OutlinePrompt, caller: Annotator) -> Outline:
    """Return the outline of the animal that is clicked or boxed. Nothing is stored."""
    raise UnavailableError("The segmenter is not available")


@router.post("/volumes/{volume_id}/outlines", status_code=202)
def outline_all(volume_id: PathId, caller: Annotator) -> Task:
    """Start turning the points, circles and boxes of the annotations into automatic outlines."""
    raise UnavailableError("The segmenter is not available")
