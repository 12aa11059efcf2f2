"""Scoring models on a test set, and reading its leaderboard."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import FiniteFloat

from benthoscope.api import leaderboard as api
from benthoscope.api.fields import MAX_PATCHES, Name
from benthoscope.api.test_sets import Learnt
from benthoscope.errors import NotFoundError
from benthoscope.formats.questions import Reading
from benthoscope.formats.registry import readers_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    Paged,
    PathId,
    QueryAnswers,
    QueryFrom,
    QueryId,
    QueryLevel,
    QueryWithin,
    RawBody,
)
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.leaderboard import entries, mistakes
from benthoscope_gateway.leaderboard.judges import Judges
from benthoscope_gateway.leaderboard.scoring_tasks import (
    READ_PREDICTIONS,
    SCORE,
    PredictionParameters,
    ScoreParameters,
)
from benthoscope_gateway.leaderboard.standings import leaderboard_of
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep

router = APIRouter(prefix="/test-sets/{test_set_id}", tags=["leaderboard"])


@router.get("/leaderboard", dependencies=LONG)
def get_leaderboard(
    test_set_id: PathId, backends: BackendsDep, caller: Viewer, level: QueryLevel = None
) -> api.Leaderboard:
    """Every entry's figures with their intervals, curves and ranks."""
    with backends.db.snapshot() as session:
        return leaderboard_of(session, get(session, caller, t.TestSet, test_set_id), level)


@router.post("/entries", response_model=api.Entered, responses=ACCEPTED)
def score_model(
    test_set_id: PathId, new: api.NewEntry, backends: BackendsDep, work: WorkDep, caller: Annotator
) -> Response:
    """Run a detector or a classifier on the test set. This replaces its earlier entry."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.TestSet, test_set_id).volume
        model = get(session, caller, t.Model, new.model_id)
        if model.is_discarded:
            raise NotFoundError(f"There is no model {model.id}")
        title = f"Scoring {entries.entry_for(model).name}"
    parameters = ScoreParameters(test_set_id=test_set_id, model_id=model.id)
    return work.run(SCORE, caller, parameters, volume=volume, title=title)


@router.post(
    "/predictions", openapi_extra=BINARY_BODY, response_model=api.Entered, responses=ACCEPTED
)
def score_predictions(
    test_set_id: PathId,
    data: RawBody,
    backends: BackendsDep,
    work: WorkDep,
    caller: Admin,
    name: Annotated[Name, Query(description="What the leaderboard calls the program.")],
    only_names: Annotated[
        bool, Query(description="It is a classifier, which was given the animals' true places.")
    ] = False,
    threshold: Annotated[
        FiniteFloat | None, Query(description="The score from which a prediction counts.")
    ] = None,
    learnt: Annotated[
        Learnt, Query(description="Whether it has learnt from the test set's images.")
    ] = Learnt.UNKNOWN,
    seconds_an_image: Annotated[float | None, Query(gt=0, le=api.MAX_SECONDS)] = None,
    within: QueryWithin = None,
    file_format: QueryFrom = None,
    answer: QueryAnswers = None,
) -> Response:
    """The body is another program's predictions, in any format that can be imported.

    They become an entry, and never annotations.
    """
    with backends.db.reading() as session:
        volume = get(session, caller, t.TestSet, test_set_id).volume
    reading = Reading.of(file_format, answer)
    readers_of(reading.file_format)  # An unknown format is refused before the file is stored.
    entry = api.OutsideEntry(
        name=name,
        only_names=only_names,
        threshold=threshold,
        learnt=learnt,
        seconds_an_image=seconds_an_image,
    )
    parameters = PredictionParameters(
        test_set_id=test_set_id, entry=entry, within=within or "", reading=reading
    )
    title = f"Reading the predictions of {name}"
    return work.run(READ_PREDICTIONS, caller, parameters, volume=volume, upload=data, title=title)


@router.get("/entries/{entry_id}/mistakes", dependencies=LONG)
def list_mistakes(
    test_set_id: PathId,
    entry_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    kind: api.MistakeKind = api.MistakeKind.MISSED,
    label_id: QueryId = None,
    level: QueryLevel = None,
    pictures: Annotated[
        bool, Query(description=f"Add a JPEG to each. A page then has {MAX_PATCHES} at most.")
    ] = False,
) -> api.MistakePage:
    """The mistakes of one kind at the entry's threshold, with the highest scores first."""
    if pictures:
        paging = Paging(min(paging.limit, MAX_PATCHES), paging.cursor)
    with backends.db.reading() as session:
        test_set = get(session, caller, t.TestSet, test_set_id)
        entry = entries.get_entry(session, test_set, entry_id)
        judges = Judges(session, test_set, level)
        page = mistakes.mistake_page(judges, entry, kind, label_id, paging)
        if pictures:
            mistakes.add_pictures(session, backends.store, page.items)
    return page


@router.delete("/entries/{entry_id}", status_code=204)
def delete_entry(
    test_set_id: PathId, entry_id: PathId, backends: BackendsDep, caller: Admin
) -> None:
    """Take an entry off the leaderboard. Its model stays."""
    with backends.db.writing() as session:
        test_set = get(session, caller, t.TestSet, test_set_id)
        session.delete(entries.get_entry(session, test_set, entry_id))
