"""Describing sample points."""

from fastapi import APIRouter

from benthoscope.api.cover_learning import PlaceEmbeddings, Places
from benthoscope.api.jobs import Task
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.cover.learning import places, starting
from benthoscope_gateway.cover.points.answers import check_on_image
from benthoscope_gateway.cover.points.surveys import lock_survey
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.volumes.images import image_ref

router = APIRouter(tags=["cover"])


@router.post("/cover-surveys/{survey_id}/describe", status_code=202)
def describe_points(survey_id: PathId, caller: Annotator, runner: RunnerDep) -> Task:
    """Have the classifier look at the survey's new points, and label all its points anew.

    That happens unasked as people answer, unless its last task has failed or was cancelled.
    If such a task is active already, it is returned.
    """
    with runner.queueing() as session:
        survey = lock_survey(session, get(session, caller, t.CoverSurvey, survey_id).id)
        return Task.model_validate(starting.start(session, caller, survey))


@router.post("/images/{image_id}/point-embeddings", dependencies=LONG)
def embed_places(
    image_id: PathId, body: Places, backends: BackendsDep, caller: Annotator
) -> PlaceEmbeddings:
    """Return what the classifier of sample points sees at places on an image. Nothing is stored."""
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
        for each in body.places:
            check_on_image(image, each.x, each.y)
        reference = image_ref(image)
    vectors = places.embed_places(backends, reference, [(each.x, each.y) for each in body.places])
    return PlaceEmbeddings(embedder=Embedder.POINTS, vectors=vectors.tolist())
