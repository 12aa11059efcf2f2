from fastapi import APIRouter, Response
from sqlalchemy import select

from benthoscope.api import cover as api
from benthoscope.api.fields import Page
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.cover.learning.starting import keep_up
from benthoscope_gateway.cover.points import answers, pages, patches, showing, surveys, teachers
from benthoscope_gateway.cover.points.progress import progress_of
from benthoscope_gateway.cover.points.tasks import REMOVE, SurveyParameters, start_placing
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import AllowLoss, BackendsDep, Paged, PathId, QueryLevel
from benthoscope_gateway.http.paging import page_by_id, rows_by_id
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep
from benthoscope_gateway.tasks.starting import start_task

router = APIRouter(tags=["cover"])


@router.get("/volumes/{volume_id}/cover-surveys")
def list_cover_surveys(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.CoverSurvey]:
    with backends.db.reading() as session:
        own = surveys.surveys_of(get(session, caller, t.Volume, volume_id).id)
        return page_by_id(session, own, paging, lambda each: surveys.show_survey(session, each))


@router.get("/volumes/{volume_id}/cover-teachers")
def list_cover_teachers(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.CoverSurvey]:
    """The surveys that one of this volume can learn from, which are those of other images."""
    with backends.db.reading() as session:
        others = teachers.teachers_for(get(session, caller, t.Volume, volume_id))
        return page_by_id(session, others, paging, lambda each: surveys.show_survey(session, each))


@router.post(
    "/volumes/{volume_id}/cover-surveys", response_model=api.CoverSurvey, responses=ACCEPTED
)
def create_cover_survey(
    volume_id: PathId, new: api.NewCoverSurvey, runner: RunnerDep, caller: Annotator, work: WorkDep
) -> Response:
    """Create a survey and place its points. Images that have not been measured are read first."""
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        task = start_placing(session, caller, surveys.create_survey(session, caller, volume, new))
    return work.reply(task)


@router.get("/cover-surveys/{survey_id}")
def get_cover_survey(survey_id: PathId, backends: BackendsDep, caller: Viewer) -> api.CoverSurvey:
    with backends.db.reading() as session:
        return surveys.show_survey(session, get(session, caller, t.CoverSurvey, survey_id))


@router.patch("/cover-surveys/{survey_id}")
def change_cover_survey(
    survey_id: PathId, change: api.CoverSurveyChange, runner: RunnerDep, caller: Annotator
) -> api.CoverSurvey:
    with runner.queueing() as session:
        survey = surveys.lock_survey(session, get(session, caller, t.CoverSurvey, survey_id).id)
        teacher_id = survey.learns_from_id
        surveys.change_survey(session, caller, survey, change)
        if survey.learns_from_id != teacher_id:
            keep_up(session, caller, survey, has_new_points=True)
        return surveys.show_survey(session, survey)


@router.delete("/cover-surveys/{survey_id}", status_code=204, responses=ACCEPTED)
def delete_cover_survey(
    survey_id: PathId, runner: RunnerDep, caller: Admin, work: WorkDep, allow_loss: AllowLoss = 0
) -> Response:
    """Delete a survey with its points and answers. `allow_loss` counts its labelled points."""
    with runner.queueing() as session:
        survey = surveys.lock_survey(session, get(session, caller, t.CoverSurvey, survey_id).id)
        surveys.mark_deleted(session, survey, allow_loss)
        asked = SurveyParameters(survey_id=survey.id, agent_id=caller.agent_id)
        task = start_task(session, REMOVE, caller, asked, volume=survey.volume)
    return work.reply(task)


@router.post("/cover-surveys/{survey_id}/place", response_model=api.CoverSurvey, responses=ACCEPTED)
def place_missing_points(
    survey_id: PathId, runner: RunnerDep, caller: Annotator, work: WorkDep
) -> Response:
    """Place points on the images that have come, or become usable, since the last time."""
    with runner.queueing() as session:
        survey = surveys.lock_survey(session, get(session, caller, t.CoverSurvey, survey_id).id)
        if survey.points_per_image is None:
            raise InvalidInputError(f"The points of {survey.name} were imported. Import more")
        surveys.require_room(session, survey.volume_id, survey.points_per_image)
        task = start_placing(session, caller, survey)
    return work.reply(task)


@router.get("/cover-surveys/{survey_id}/progress")
def get_cover_progress(
    survey_id: PathId, backends: BackendsDep, caller: Viewer
) -> api.CoverProgress:
    with backends.db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        return progress_of(session, survey, taxonomy_of(session, caller.project_id))


@router.get("/cover-surveys/{survey_id}/points")
def list_sample_points(
    survey_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.SamplePoint]:
    """All of the survey's points, without suggestions."""
    with backends.db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        # With `+ 0` the database walks along the ids, and does not sort the survey for each page.
        own = select(t.SamplePoint).where(t.SamplePoint.survey_id + 0 == survey.id)
        points, cursor = rows_by_id(session, own.where(showing.is_listed()), paging)
        items = showing.show_points(session, caller, survey, [point.id for point in points])
        return Page(items=items, next_cursor=cursor)


@router.get("/cover-surveys/{survey_id}/images/{image_id}/points")
def list_image_points(
    survey_id: PathId,
    image_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
) -> api.ImagePoints:
    with backends.db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        image = answers.image_in(session, survey, image_id)
        return showing.points_on(session, caller, survey, image, level)


@router.post("/cover-surveys/{survey_id}/page")
def next_point_page(
    survey_id: PathId, request: api.PointPageRequest, runner: RunnerDep, caller: Annotator
) -> api.PointPage:
    """Points to label. Those of the sample come again until they are answered."""
    db, agent_id, batches = runner.backends.db, caller.agent_id, None
    is_sample = request.kind == api.PageKind.SAMPLE
    # Choosing by confidence and relearning take a while, and must not hold up other writers.
    with db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        taxonomy = taxonomy_of(session, caller.project_id)
        ids = [] if is_sample else pages.chosen_page(session, survey, agent_id, request, taxonomy)
    with runner.queueing() as session:
        survey = surveys.lock_survey(session, survey_id)
        if is_sample:
            batches = pages.lease_sample(session, survey, agent_id, request)
            ids = [*batches.begun, *batches.fresh]
        else:
            pages.lease(session, survey, agent_id, ids, request)
        if survey.task_id is None:  # It has come from a file or an archive.
            keep_up(session, caller, survey)
    with db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        suggestions = showing.suggestions_for(session, caller, survey, ids, request.level)
        if batches:
            ids = pages.sample_page(batches, request, suggestions)
        return api.PointPage(
            items=showing.show_points(session, caller, survey, ids, suggestions),
            held_by_others=pages.held_by_others(session, survey, agent_id),
        )


@router.post("/cover-surveys/{survey_id}/patches")
def get_point_patches(
    survey_id: PathId, request: api.PointPatchRequest, backends: BackendsDep, caller: Viewer
) -> api.PointPatches:
    """The seabed around each point. No crosshair is drawn on it."""
    with backends.db.reading() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        items = patches.patches_of(backends, session, survey.id, request.point_ids, request.boost)
        return api.PointPatches(items=items)


@router.post("/cover-surveys/{survey_id}/answers")
def answer_points(
    survey_id: PathId, batch: api.PointAnswerBatch, runner: RunnerDep, caller: Annotator
) -> api.AnsweredPoints:
    """Label points, or take labels back. A program's or a model's answer is a machine's label."""
    with runner.queueing() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        point_ids = answers.submit(session, caller, survey, batch.answers)
        keep_up(session, caller, survey)
        return api.AnsweredPoints(items=showing.show_points(session, caller, survey, point_ids))
