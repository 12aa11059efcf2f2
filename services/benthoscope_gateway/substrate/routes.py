"""Substrate maps, and the animals on each substrate."""

import json
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api import substrate as api
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.fields import Name
from benthoscope.api.jobs import Task
from benthoscope.formats.tables import table_lines
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import count_volume
from benthoscope_gateway.ecology.summary import summarise
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId, QueryLevel, file_reply
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.substrate.densities import densities_by_substrate
from benthoscope_gateway.substrate.table import HEADER, substrate_rows
from benthoscope_gateway.substrate.tasks import MAP, MapParameters
from benthoscope_gateway.substrate.viewing import map_of_image
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.starting import start_task

router = APIRouter(prefix="/cover-surveys/{survey_id}", tags=["cover"])

_SubstrateLevel = Annotated[
    Name | None, Query(description="Of the map's labels, while `level` is that of the animals'.")
]


@router.get("/images/{image_id}/map", dependencies=LONG)
def get_substrate_map(
    survey_id: PathId,
    image_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
) -> api.SubstrateMap:
    """An image's first map takes a few seconds. To correct a cell, place an extra point in it."""
    return map_of_image(backends, caller, survey_id, image_id, level)


@router.post("/maps", status_code=202)
def map_substrates(survey_id: PathId, caller: Annotator, runner: RunnerDep) -> Task:
    """Start mapping every counted frame. Only the first time takes long."""
    with runner.queueing() as session:
        volume = get(session, caller, t.CoverSurvey, survey_id).volume
        task = start_task(session, MAP, caller, MapParameters(survey_id=survey_id), volume=volume)
        return Task.model_validate(task)


@router.get("/substrates", dependencies=LONG)
def get_substrates(
    survey_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
    substrate_level: _SubstrateLevel = None,
) -> api.SubstrateDensities:
    """The volume's counts and densities, divided among the substrates of the stored maps."""
    with backends.db.snapshot() as session:
        survey = get(session, caller, t.CoverSurvey, survey_id)
        counts = count_volume(session, survey.volume, level)
        summary = summarise(session, survey.volume, counts)
        return densities_by_substrate(session, survey, counts, summary, substrate_level)


@router.get(
    "/substrates/table",
    response_class=Response,
    responses=file_reply("text/csv"),
    dependencies=LONG,
)
def download_substrates(
    survey_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    level: QueryLevel = None,
    substrate_level: _SubstrateLevel = None,
) -> Response:
    """The same as a CSV table, with a row for each substrate and label."""
    densities = get_substrates(survey_id, backends, caller, level, substrate_level)
    lines = table_lines(chain([HEADER], substrate_rows(densities)))
    reply = download((line.encode() for line in lines), f"substrates-{survey_id}.csv")
    held = [f"There are no densities. {densities.no_density}"] if densities.no_density else []
    reply.headers[NOTES_HEADER] = json.dumps([*held, *densities.notes])
    return reply
