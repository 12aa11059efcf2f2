"""Outlining animals with the segmenter."""

from fastapi import APIRouter

from benthoscope.api.jobs import Task
from benthoscope.api.outlines import Outline, OutlinePrompt
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.outlines import segmenter
from benthoscope_gateway.outlines.tasks import start_outlining
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.volumes.images import image_ref

router = APIRouter(tags=["outlines"])


@router.post("/segmenter/prepare", status_code=204, dependencies=LONG)
def prepare_segmenter(backends: BackendsDep, _: Annotator) -> None:
    """Load the segmenter, so that the first outline takes no longer than others."""
    segmenter.prepare(backends)


@router.post("/images/{image_id}/outline", dependencies=LONG)
def outline_animal(
    image_id: PathId, prompt: OutlinePrompt, backends: BackendsDep, caller: Annotator
) -> Outline:
    """Return the outline of the animal that is clicked or boxed. Nothing is stored."""
    with backends.db.reading() as session:
        image = image_ref(get(session, caller, t.Image, image_id))
    return segmenter.outline(backends, image, prompt)


@router.post("/volumes/{volume_id}/outlines", status_code=202)
def outline_all(volume_id: PathId, caller: Annotator, runner: RunnerDep) -> Task:
    """Start turning the points, circles and boxes of the annotations into automatic outlines."""
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return Task.model_validate(start_outlining(session, caller, volume))
